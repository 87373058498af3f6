//! Finds the C# that BizTalk generated for standard functoids, which need not be interpreted.
//!
//! A member is known by the checksum of its text, and not by its name, so one that a person has
//! written or changed runs as it stands. So does one that another release words differently.

/// CRC-32 of [`Member::outline`].
const GENERATED: &[u32] = &[
    0x076a9b63, 0x0e0aabaa, 0x1044c770, 0x1ca634f8, 0x24f8e433, 0x251cb0bf, 0x2530fddc, 0x2e16aa52,
    0x2fe49af8, 0x310f1a9c, 0x3346df3d, 0x3b050812, 0x3e105b19, 0x411545a8, 0x45958064, 0x4a394f97,
    0x4b3a7825, 0x4cadf015, 0x4e515aa1, 0x606e88ca, 0x61b572c9, 0x628074be, 0x6b2f0448, 0x7848add9,
    0x7a95f6d9, 0x7cb23825, 0x7ed9cb09, 0x80c80713, 0x810531a4, 0x811c487c, 0x88b99117, 0x8d1467e6,
    0x8dc28a67, 0x940f0019, 0x9506aae0, 0x95f5f2ad, 0x96ccaad5, 0x96eaa7f1, 0x987923dd, 0x9cdcc57b,
    0xa2be7d85, 0xaee05bd2, 0xb2822148, 0xb777440f, 0xb817b8d3, 0xba21e0df, 0xc8a11504, 0xcf548f91,
    0xd19039dc, 0xd7a677ce, 0xd844cf7f, 0xdcf54164, 0xf0b5fa3d, 0xf5cde4f0, 0xfb9bb062, 0xfc6fb805,
    0xfd9fe273, 0xff423483,
];

/// What a functoid with any number of inputs has for each after the first.
const REPEATED: [&str; 5] = [
    ",stringparam#",
    "+param#",
    "&&ValToBool(param#)",
    "||ValToBool(param#)",
    "listValues.Add(param#);",
];

struct Member<'a> {
    /// With the comments and white space before it.
    text: &'a str,
    tokens: Vec<&'a str>,
}

impl<'a> Member<'a> {
    /// Its name, and whether it is a field.
    fn declared(&self) -> (&'a str, bool) {
        let pair = self.tokens.windows(2).find(|pair| matches!(pair[1], "(" | "=" | ";" | "{"));
        pair.map_or(("", false), |pair| (pair[0], pair[1] != "("))
    }

    /// Its text without layout, the same for two inputs as for more.
    fn outline(&self) -> String {
        let inputs = (1..).take_while(|n| self.tokens.contains(&&*format!("param{n}"))).count();
        REPEATED.iter().filter(|_| inputs > 0).fold(self.tokens.concat(), |text, each| {
            let all: String = (1..=inputs).map(|n| each.replace('#', &n.to_string())).collect();
            text.replace(&all, each)
        })
    }

    fn is_generated(&self) -> bool {
        GENERATED.contains(&crc32fast::hash(self.outline().as_bytes()))
    }
}

/// The length of the token or comment that `text` starts with.
fn token_length(text: &str) -> usize {
    let through = |skip: usize, end: &str| {
        text[skip..].find(end).map_or(text.len(), |at| skip + at + end.len())
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    match text.as_bytes() {
        [b'/', b'/', ..] => through(2, "\n"),
        [b'/', b'*', ..] => through(2, "*/"),
        [b'@', b'"', ..] => {
            let mut end = through(2, "\"");
            while text[end..].starts_with('"') {
                end = through(end + 1, "\"");
            }
            end
        }
        [quote @ (b'"' | b'\''), rest @ ..] => {
            let mut is_escaped = false;
            let end = rest.iter().position(|byte| {
                let closes = !is_escaped && byte == quote;
                is_escaped = !is_escaped && *byte == b'\\';
                closes
            });
            end.map_or(text.len(), |at| at + 2)
        }
        _ if text.starts_with(is_word) => text.find(|c| !is_word(c)).unwrap_or(text.len()),
        _ => text.chars().next().map_or(0, char::len_utf8),
    }
}

fn members(source: &str) -> Vec<Member<'_>> {
    let (mut members, mut tokens) = (Vec::new(), Vec::new());
    let (mut start, mut at, mut depth) = (0, 0, 0);
    while at < source.len() {
        let token = &source[at..at + token_length(&source[at..])];
        at += token.len();
        if !(token.trim().is_empty() || token.starts_with("//") || token.starts_with("/*")) {
            tokens.push(token);
        }
        depth += i32::from(token == "{") - i32::from(token == "}");
        if depth == 0 && matches!(token, "}" | ";") || at == source.len() {
            members.push(Member { text: &source[start..at], tokens: std::mem::take(&mut tokens) });
            start = at;
        }
    }
    members.retain(|member| !member.text.is_empty());
    members
}

/// What must be interpreted of a script, on the same lines, and the names that this declares.
pub(super) fn without_functoids(source: &str) -> (String, Vec<&str>) {
    let members = members(source);
    // Those that native code cannot stand in for, and those that these call.
    let mut is_own: Vec<_> = members.iter().map(|member| !member.is_generated()).collect();
    let mut is_kept = is_own.clone();
    let declared: Vec<_> = members.iter().map(Member::declared).collect();
    let mentions = |user: usize, used: usize| members[user].tokens.contains(&declared[used].0);
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for at in 0..members.len() {
            let is_needed = || (0..members.len()).any(|user| is_kept[user] && mentions(user, at));
            let is_affected = || (0..members.len()).any(|used| is_own[used] && mentions(at, used));
            let kept = is_kept[at] || is_needed();
            // A field that the interpreter holds takes all of its methods with it.
            let own = is_own[at] || kept && declared[at].1 || is_affected();
            has_grown |= (is_kept[at], is_own[at]) != (kept || own, own);
            (is_kept[at], is_own[at]) = (kept || own, own);
        }
    }
    let (mut text, mut names) = (String::new(), Vec::new());
    for (member, is_kept) in members.iter().zip(is_kept) {
        if is_kept && !member.tokens.is_empty() {
            text.push_str(member.text);
            names.push(member.declared().0);
        } else {
            text.extend(member.text.matches('\n'));
        }
    }
    (text, names)
}
