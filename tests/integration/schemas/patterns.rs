//! .NET's syntax in the patterns of BizTalk's schemas.

use xsluice::Schema;

use super::faults;

const BIZTALK: &str = "xmlns:b='http://schemas.microsoft.com/BizTalk/2003'";

fn compiled(attributes: &str, notes: &str, patterns: &[&str]) -> xsluice::Result<Schema> {
    let facet = |it: &&str| format!("<pattern value=\"{}\"/>", it.replace('<', "&lt;"));
    let facets: String = patterns.iter().map(facet).collect();
    let text = format!(
        "<schema xmlns='http://www.w3.org/2001/XMLSchema' {attributes}><element name='a'>\
         <annotation><appinfo>{notes}</appinfo></annotation>\
         <simpleType><restriction base='string'>{facets}</restriction></simpleType>\
         </element></schema>"
    );
    Schema::from_bytes("s.xsd", text.as_bytes())
}

fn takes(schema: &Schema, value: &str) -> bool {
    faults(schema, &format!("<a>{value}</a>")).is_empty()
}

#[test]
fn patterns_have_the_meaning_that_dotnet_gives_them() {
    for (pattern, valid, invalid) in [
        (r"^[A-Z]{3}\d{3}$", "ABC123", "^ABC123$"),
        (r"(^a|^b$)|\Ac\z", "b", "ab"),
        (r"a?^b", "b", "ab"),
        (r"(^a)+", "a", "aa"),
        (r"a$\s*", "a\n", "a "),
        (r"\^[$^]\$", "^$$", ""),
        (r"^[/]{1}?[A-Z]{3}?$", "/ABC", "ABC"),
        (r"\d+?,\d*?x??", "1,25", ",25"),
        (r"(?!^-)[a-z\-]+", "a-", "-a"),
        (r"(?=.*\d)\w{3}", "a1b", "abc"),
        (r"[a-z]+(?<!x)", "xa", "ax"),
        (r"[a-z]+(?<=ab+)c", "abbc", "bbc"),
        (r"(?=b)*(?!c)+()*[a-c]", "a", "c"),
        (r"(?=a)[a-[a]]?a", "a", "aa"),
        (r"a\b.\B.", "a--", "a-b"),
        (r"[a\040]\101\x42\u00e9", " ABé", "0ABé"),
        (r"(?:a|b)(?<n>c)(?'m'd)(?#note)", "bcd", "cd"),
        (r"((?i)a[^b])c(?i:d)e", "AxcDe", "ABcDe"),
        (r"((?i)a)c", "Ac", "AC"),
        (r"(?i:a)c", "Ac", "AC"),
        (r".(?s).", "&#13;\n", "\n\n"),
        (r"\s\S", "\u{A0}a", " \u{A0}"),
        (r"a{,2}b{x}][][]", "a{,2}b{x}][", "aab"),
    ] {
        let schema = compiled(BIZTALK, "", &[pattern, "(?:dotnet)"]).unwrap();
        assert!(takes(&schema, valid) && !takes(&schema, invalid), "{pattern}");
    }
    let either = compiled(BIZTALK, "", &["(?!a)[a-c]", "x+"]).unwrap();
    assert_eq!(["a", "b", "xx"].map(|value| takes(&either, value)), [false, true, true]);
}

#[test]
fn only_a_file_with_biztalks_namespace_is_read_that_way() {
    let ordinary = compiled("", "", &["^a$"]).unwrap();
    assert!(takes(&ordinary, "^a$") && !takes(&ordinary, "a"));
    for pattern in ["a*?", "(?!a)b", r"\040"] {
        assert!(compiled("", "", &[pattern]).is_err(), "{pattern}");
    }
    let annotated = compiled("", &format!("<b:fieldInfo {BIZTALK}/>"), &["^a+?$"]).unwrap();
    assert!(takes(&annotated, "a") && !takes(&annotated, "^a$"));
    let standard = compiled(BIZTALK, "", &["^a$"]).unwrap();
    assert!(
        takes(&standard, "^a$") && faults(&standard, "<a>a</a>")[0].contains("plain characters")
    );
}

#[test]
fn what_cannot_be_matched_is_refused_with_its_cause() {
    for (pattern, cause) in [
        (r"(a)\1", "back-references are not supported"),
        ("(?>a+)b", "`(?>` is not supported"),
        ("(?x)a", "`(?x` is not supported"),
        ("(?<a-b>c)", "a group's name must be a word"),
        ("a{2}{3}", "a count has nothing to repeat"),
        ("a(?#note)*", "cannot be repeated"),
        (r"\u12", "needs 4 digits"),
        (r"\uD800", "half of a surrogate pair"),
        ("(?!a", "a `)` is missing"),
        (r"(?!b)(\w\d?){1,4000}", "is too complex"),
        ("(?<=((ab?){9999}c){9999})a", "a look-around has over"),
    ] {
        let error = compiled(BIZTALK, "", &[pattern, "(?:dotnet)"]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_long_value_is_looked_around_too() {
    let schema = compiled(BIZTALK, "", &[r"(?!^-)[a\-]+"]).unwrap();
    let long = "a-".repeat(1_000_000);
    assert!(takes(&schema, &long) && !takes(&schema, &format!("-{long}")));
}

#[test]
fn a_match_that_backtracks_too_much_says_so() {
    let schema = compiled(BIZTALK, "", &["((?!b)a|(?!c)[ab])*[cd]"]).unwrap();
    let found = faults(&schema, &format!("<a>{}</a>", "a".repeat(60)));
    assert!(found[0].contains("too many steps"), "{found:?}");
}
