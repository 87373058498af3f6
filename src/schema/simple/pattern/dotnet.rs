//! What .NET adds to the syntax. It gives a schema's patterns to its own engine, with only `\d`,
//! `\w`, `\i` and `\c` rewritten, so BizTalk's schemas use that engine's syntax.

use regex_syntax::hir::ClassUnicode;

use super::classes::known;
use super::syntax::{Escaped, Node, Parser};
use super::{LARGEST, around};

const START: &str = r"\A";
const END: &str = r"\z";
const END_OR_LAST_LINE_END: &str = r"(?=\n?\z)";
const WORD: &str = r"[\p{L}\p{Mn}\p{Nd}\p{Pc}\x{200C}\x{200D}]";

/// What `(?i)` and `(?s)` set, until their group ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    ignores_case: bool,
    dot_takes_all: bool,
}

impl Options {
    pub(super) fn cased(self, mut class: ClassUnicode) -> ClassUnicode {
        if self.ignores_case {
            class.case_fold_simple();
        }
        class
    }
}

impl Parser<'_> {
    /// Reads an atom, if it is one that XML Schema lacks or reads otherwise.
    pub(super) fn dotnet_atom(&mut self, depth: usize) -> Result<Option<Node>, String> {
        let assertion = |text: &str| Node::Assertion(text.into());
        Ok(Some(if self.eat("^") || self.eat(r"\A") {
            assertion(START)
        } else if self.eat("$") || self.eat(r"\Z") {
            assertion(END_OR_LAST_LINE_END)
        } else if self.eat(r"\z") {
            assertion(END)
        } else if self.eat(r"\b") {
            assertion(&format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"))
        } else if self.eat(r"\B") {
            assertion(&format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"))
        } else if self.eat(".") {
            Node::Class(known(if self.options.dot_takes_all { "(?s)." } else { "." }))
        } else if self.eat("]") {
            Node::Class(known(r"\]"))
        } else if self.eat("(?") {
            self.special_group(depth)?
        } else if self.is_at_count() {
            return Err("a count has nothing to repeat".into());
        } else if self.is_at_back_reference() {
            return Err("back-references are not supported".into());
        } else {
            return Ok(None);
        }))
    }

    /// Any other brace stands for itself.
    pub(super) fn is_at_count(&self) -> bool {
        let is_digit = |c: char| c.is_ascii_digit();
        let count = self.rest.strip_prefix('{').filter(|rest| rest.starts_with(is_digit));
        count.map(|rest| rest.trim_start_matches(is_digit)).is_some_and(|rest| {
            rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(is_digit).starts_with('}')
        })
    }

    /// A number of several digits is octal if there is no such group.
    fn is_at_back_reference(&self) -> bool {
        let Some(rest) = self.rest.strip_prefix('\\') else { return false };
        let digits = &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
        let is_group = |number: usize| number < 10 || number <= self.source.matches('(').count();
        rest.starts_with('k') || !digits.starts_with('0') && digits.parse().is_ok_and(is_group)
    }

    /// Reads what follows a `(?`.
    fn special_group(&mut self, depth: usize) -> Result<Node, String> {
        if let Some(kind) = ["=", "!", "<=", "<!"].into_iter().find(|kind| self.eat(kind)) {
            let inner = self.group(depth)?;
            if inner.size() > LARGEST {
                return Err(format!("written out, a look-around has over {LARGEST} characters"));
            }
            let inner = around::written(&inner);
            return Ok(Node::Assertion(format!("(?{kind}{inner})").into()));
        }
        if self.eat("#") {
            (_, self.rest) = self.rest.split_once(')').ok_or("a `)` is missing")?;
            return self.setting();
        }
        if let Some((_, end)) = [("<", ">"), ("'", "'")].into_iter().find(|it| self.eat(it.0)) {
            self.rest = self.rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            if !self.eat(end) {
                return Err(format!("a group's name must be a word, and end with `{end}`"));
            }
            return self.group(depth);
        }
        let (outer, mut is_on) = (self.options, true);
        loop {
            match self.take().ok_or("a `)` is missing")? {
                '-' => is_on = false,
                'i' => self.options.ignores_case = is_on,
                's' => self.options.dot_takes_all = is_on,
                // It only says which groups capture.
                'n' => {}
                ')' => return self.setting(),
                ':' => return self.group(depth).inspect(|_| self.options = outer),
                c => return Err(format!("`(?{c}` is not supported")),
            }
        }
    }

    /// What a comment or a change of options matches.
    fn setting(&self) -> Result<Node, String> {
        if self.rest.starts_with(['?', '*', '+']) || self.is_at_count() {
            return Err("a comment or an option cannot be repeated".into());
        }
        Ok(Node::Sequence(Vec::new()))
    }

    /// Reads what follows a backslash, if XML Schema lacks it or reads it otherwise.
    pub(super) fn dotnet_escape(&mut self) -> Result<Option<Escaped>, String> {
        let octal = self.rest.bytes().take(3).take_while(|b| matches!(b, b'0'..=b'7')).count();
        let code = if octal > 0 {
            self.code(octal, 8)? & 0xFF
        } else if self.eat("x") {
            self.code(2, 16)?
        } else if self.eat("u") {
            self.code(4, 16)?
        } else if self.eat("s") {
            return Ok(Some(Escaped::Many(known(r"[\t-\r\x85\p{Z}]"))));
        } else if self.eat("S") {
            return Ok(Some(Escaped::Many(known(r"[^\t-\r\x85\p{Z}]"))));
        } else {
            let controls = [("a", 7), ("b", 8), ("v", 11), ("f", 12), ("e", 27)];
            let Some((_, code)) = controls.into_iter().find(|it| self.eat(it.0)) else {
                return Ok(None);
            };
            code
        };
        let c = char::from_u32(code).ok_or("half of a surrogate pair is no character")?;
        Ok(Some(Escaped::One(c)))
    }

    fn code(&mut self, length: usize, radix: u32) -> Result<u32, String> {
        let digit = |code, _| Some(code * radix + self.take()?.to_digit(radix)?);
        (0..length).try_fold(0, digit).ok_or_else(|| format!("the escape needs {length} digits"))
    }
}

/// Removes the anchors that hold anyway, since the whole value must match. Most patterns are then
/// left with no assertion, and run on the automaton.
pub(super) fn drop_outer_anchors(node: &mut Node, is_first: bool, is_last: bool) {
    match node {
        Node::Assertion(text) => {
            if is_first && **text == *START
                || is_last && [END, END_OR_LAST_LINE_END].contains(&&**text)
            {
                *node = Node::Sequence(Vec::new());
            }
        }
        Node::Sequence(nodes) => {
            let count = nodes.len();
            for (index, node) in nodes.iter_mut().enumerate() {
                drop_outer_anchors(node, is_first && index == 0, is_last && index + 1 == count);
            }
        }
        Node::Choice(nodes) => {
            nodes.iter_mut().for_each(|node| drop_outer_anchors(node, is_first, is_last));
        }
        Node::Repeat { node, max: Some(1), .. } => drop_outer_anchors(node, is_first, is_last),
        Node::Class(_) | Node::Repeat { .. } => {}
    }
}
