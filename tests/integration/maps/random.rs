//! Random stylesheets on random documents: every plan gives one result.

use fastrand::Rng;

const NAMES: [&str; 5] = ["a", "b", "c", "o", "o"];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn element(rng: &mut Rng, depth: u32) -> String {
    let name = pick(rng, &NAMES);
    let attributes = pick(
        rng,
        &["", "", " k='1'", " k='2' n='3'", " xmlns:p='u' p:k='1'", " xml:space='preserve'"],
    );
    let count = if depth == 0 { rng.usize(8..20) } else { rng.usize(..5) };
    let content: String = (0..count)
        .map(|_| match rng.u32(..10) {
            0..6 if depth < 3 => element(rng, depth + 1),
            _ => pick(
                rng,
                &[
                    "1",
                    "2",
                    "x",
                    " ",
                    "\n ",
                    "<!--c-->",
                    "<?p d?>",
                    "&amp;",
                    "<![CDATA[ ]]>",
                    "&e;",
                ],
            )
            .to_owned(),
        })
        .collect();
    format!("<{name}{attributes}>{content}</{name}>")
}

fn document(rng: &mut Rng) -> String {
    format!("<!DOCTYPE r [<!ENTITY e 'y<b k=\"2\">1</b><!--d-->'>]>{}", element(rng, 0))
}

fn step(rng: &mut Rng, depth: u32) -> String {
    let rare = [
        "following-sibling::",
        "preceding-sibling::",
        "ancestor::",
        "following::",
        "preceding::",
        "descendant-or-self::",
    ];
    let axis = if rng.u32(..7) == 0 {
        pick(rng, &rare)
    } else {
        pick(rng, &["", "", "", "", "descendant::", "self::"])
    };
    let step = match rng.u32(..14) {
        0 => return "..".into(),
        1 => pick(rng, &["@k", "@*", "@n"]).into(),
        2 => format!("{axis}{}", pick(rng, &["*", "node()", "text()", "comment()"])),
        _ => format!("{axis}{}", pick(rng, &NAMES)),
    };
    match rng.u32(..10) {
        0 => format!("{step}[{}]", pick(rng, &["1", "2", "last()", "position() mod 2 = 0"])),
        1 | 2 if depth > 0 => format!("{step}[{}]", value(rng, depth - 1)),
        _ => step,
    }
}

fn path(rng: &mut Rng, depth: u32) -> String {
    let start = pick(rng, &["", "", "", "", "/*/", "//", ".//", "$g/", "current()/"]);
    let steps: Vec<_> = (0..rng.usize(1..3)).map(|_| step(rng, depth)).collect();
    let own = format!("{start}{}", steps.join(pick(rng, &["/", "/", "/", "//"])));
    match rng.u32(..16) {
        0 | 1 if depth > 0 => format!("{own} | {}", path(rng, depth - 1)),
        2 => format!("({own})[{}]", pick(rng, &["1", "last()", "@k"])),
        3 if rng.bool() => format!("key('k', {own})"),
        _ => own,
    }
}

fn value(rng: &mut Rng, depth: u32) -> String {
    let own = path(rng, depth);
    match rng.u32(..10) {
        0 => format!("count({own})"),
        1 => format!("sum({own})"),
        2 => format!("name({own})"),
        3 => format!("({own}) {} {}", pick(rng, &["=", "!=", "&lt;"]), path(rng, 0)),
        4 => format!("({own}) = '1'"),
        5 => format!("generate-id({own}) = generate-id()"),
        _ => own,
    }
}

fn body(rng: &mut Rng, depth: u32) -> String {
    let instruction = |rng: &mut Rng| match rng.u32(..if depth == 0 { 6 } else { 12 }) {
        0 | 1 => format!("[<xsl:value-of select=\"{}\"/>]", value(rng, 1)),
        2 => format!("<xsl:copy-of select=\"({})[not(. = ../@*)]\"/>", path(rng, 1)),
        3 => format!(
            "<xsl:number {}/>",
            pick(rng, &["", "level='any'", "level='multiple' count='o|b' from='c'"])
        ),
        4 => format!("<xsl:value-of select='{}'/>", pick(rng, &["position()", "last()", "name()"])),
        5 => format!(
            "<xsl:apply-templates {}/>",
            pick(rng, &["", "select='o'", "select='*/@*|b'", "mode='m'"])
        ),
        6 => format!("<e v=\"{{{}}}\">{}</e>", value(rng, 1), body(rng, depth - 1)),
        7 => format!("<xsl:if test=\"{}\">{}</xsl:if>", value(rng, 1), body(rng, depth - 1)),
        8 => format!(
            "<xsl:if test='1'><xsl:variable name='v'>{}</xsl:variable><xsl:copy-of select='$v'/></xsl:if>",
            body(rng, depth - 1)
        ),
        _ => {
            let sort = pick(rng, &["", "", "", "<xsl:sort select='@k' order='descending'/>"]);
            // Applying templates to nodes above or beside would never end.
            format!(
                "<xsl:for-each select=\"{}\">{sort}{}</xsl:for-each>",
                path(rng, 1),
                body(rng, depth - 1).replace("<xsl:apply-templates", "<applied")
            )
        }
    };
    (0..rng.usize(1..3)).map(|_| instruction(rng)).collect()
}

fn declarations(rng: &mut Rng) -> String {
    let mut declarations = format!(
        "{}<xsl:key name='k' match='{}' use='{}'/><xsl:variable name='g' select='{}'/>",
        pick(rng, &["", "", "<xsl:strip-space elements='*'/>", "<xsl:strip-space elements='o'/>"]),
        pick(rng, &["o", "b/a", "@k", "*[2]"]),
        pick(rng, &["@k", ".", "b"]),
        pick(rng, &["/*", "/*/a[1]", "//b"]),
    );
    declarations +=
        &super::at_root(&format!("<r>{}<xsl:apply-templates select='*/o'/></r>", body(rng, 2)));
    for _ in 0..rng.usize(..4) {
        let pattern = pick(
            rng,
            &["o", "o", "a", "*", "text()", "o/b", "b[@k]", "o[2]", "a//b|@k", "/*/o[last()]"],
        );
        declarations += &format!(
            "<xsl:template match='{pattern}' {}>{}</xsl:template>",
            pick(rng, &["", "", "mode='m'"]),
            body(rng, 1)
        );
    }
    declarations
}

#[test]
fn every_plan_gives_one_result() {
    let cases = std::env::var("XSLUICE_CASES").map_or(400, |cases| cases.parse().unwrap());
    let mut succeeded = 0;
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let (declarations, document) = (declarations(rng), document(rng));
        let declarations = format!("<!-- seed {seed} -->{declarations}");
        succeeded += u64::from(super::run(&declarations, &document).is_ok());
    }
    assert!(succeeded > cases * 9 / 10, "only {succeeded} stylesheets ran");
}
