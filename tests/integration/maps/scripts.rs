//! `msxsl:script`, external assemblies, and the files that a BizTalk build leaves.

use xsluice::{Map, MapValue};

use super::functoids::{dialect, load, text, value_of};

fn script(language: &str, code: &str) -> String {
    format!(
        "<msxsl:script language='{language}' implements-prefix='u'><![CDATA[{code}]]></msxsl:script>"
    )
}

const CONCAT: &str = "public string StringConcat(string param0, string param1, string param2)
{ return param0 + param1 + param2; }\n";

#[test]
fn a_method_that_only_shares_a_standard_name_runs_as_written() {
    let body = value_of("u:StringConcat('a', 'b', 'c')");
    for (code, expected) in
        [(CONCAT.to_owned(), "abc"), (CONCAT.replace("param1 + param2", "param2 + param1"), "acb")]
    {
        let map = load(Map::builder(), &body, &script("C#", &code)).unwrap();
        assert_eq!(text(&map, "<a/>").unwrap(), expected);
    }
}

#[test]
fn a_method_calls_functoids_with_or_without_their_text() {
    let code =
        "public string Tag(string s) { return StringConcat(\"}\", StringLeft(s, \"2\"), \"]\"); }";
    for code in [code.to_owned(), format!("{CONCAT}{code}")] {
        let map = load(Map::builder(), &value_of("u:Tag(.)"), &script("C#", &code)).unwrap();
        assert!(!map.is_stateful());
        assert_eq!(text(&map, "<a>xyz</a>").unwrap(), "}xy]");
    }
}

#[test]
fn shared_fields_keep_their_order_and_start_afresh() {
    let body = format!("<xsl:for-each select='v'>{},</xsl:for-each>", value_of("u:Next()"));
    let code =
        script("C#", "int count = 0;") + &script("C#", "public int Next() { return ++count; }");
    let map = load(Map::builder(), &body, &code).unwrap();
    let expected: String = (1..=2000).map(|n| format!("{n},")).collect();
    assert_eq!(text(&map, &format!("<a>{}</a>", "<v/>".repeat(2000))).unwrap(), expected);
}

#[test]
fn the_clock_and_guids_can_be_fixed() {
    let code =
        "public string Id() { return DateTime.Now.Year + \" \" + Guid.NewGuid().ToString(); }";
    let (body, code) = (value_of("u:Id()"), script("C#", code));
    let fixed = load(Map::builder().fixed_clock("2001-02-03").unwrap(), &body, &code).unwrap();
    assert_eq!(text(&fixed, "<a/>").unwrap(), "2001 00000000-0000-0000-0000-000000000001");
    let real = load(Map::builder(), &body, &code).unwrap();
    assert_ne!(real.apply(b"<a/>").unwrap(), real.apply(b"<a/>").unwrap());
}

#[test]
fn what_cannot_run_is_refused_with_its_line() {
    let unknown = format!("\n{CONCAT}public string Read(string s) {{\nreturn s.Frobnicate(); }}");
    for (rest, line, expected) in [
        (script("VB", "Function F()"), 2, "a script in VB cannot run"),
        (format!("\n{}", script("JScript", "")), 3, "a script in JScript cannot run"),
        (script("C#", "\nint n;\n") + &script("C#", &unknown), 8, "Frobnicate"),
    ] {
        let error = load(Map::builder(), "", &rest).err().unwrap();
        assert!(error.message().contains(expected), "{error}");
        assert_eq!(error.place().unwrap().line, line, "{error}");
    }
}

#[test]
fn an_exception_names_its_line() {
    let code = script("C#", "\npublic string Cut(string s) {\nreturn s.Substring(9); }");
    let map = load(Map::builder(), &value_of("u:Cut(.)"), &code).unwrap();
    let error = text(&map, "<a>x</a>").unwrap_err();
    assert!(error.contains("the C# at map.xsl:4 failed"), "{error}");
}

#[test]
fn assemblies_are_bound_by_class_and_method() {
    let folder = tempfile::tempdir().unwrap();
    let objects = "<ExtensionObjects><ExtensionObject AssemblyName=\"Acme\" ClassName=\"Acme.Ids\" \
        Namespace=\"http://schemas.microsoft.com/BizTalk/2003/ScriptNS0\"/></ExtensionObjects>";
    let stylesheet = dialect(&value_of("concat(s:Next(), s:Next())"), "");
    let built = format!(
        "class M {{\n const string _strMap = @\"<?xml version=\"\"1.0\"\" encoding=\"\"UTF-16\"\"?>\n{}\";\n\
         const string _strArgList = @\"{}\";\n}}",
        stylesheet.replace('"', "\"\""),
        objects.replace('"', "\"\""),
    );
    for (name, content) in
        [("m.xsl", &*stylesheet), ("m_extxml.xml", objects), ("m.btm.cs", &built)]
    {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    for (name, line) in [("m.xsl", 2), ("m.btm.cs", 4)] {
        let path = folder.path().join(name);
        let error = Map::from_file(&path).err().unwrap();
        assert!(error.message().contains("the method `Next` of the class `Acme.Ids`"), "{error}");
        assert_eq!(error.place().unwrap().line, line);

        let next = |count: &mut u32, _: &[MapValue]| {
            *count += 1;
            Ok((*count).into())
        };
        let map = Map::builder().stateful_assembly_function("Acme.Ids", "Next", next).file(&path);
        assert_eq!(text(&map.unwrap(), "<a/>").unwrap(), "12");
    }
}

fn outcome_of(members: &str) -> Result<String, String> {
    let map = load(Map::builder(), &value_of("u:F(0)"), &script("C#", members)).unwrap();
    text(&map, "<a/>").map_err(|error| error.to_string())
}

#[test]
fn memory_is_limited_wherever_it_is_held() {
    const BUILDER: &str = "new StringBuilder(s)";
    for (body, cause) in [
        (format!("var all = new ArrayList(); while (true) all.Add({BUILDER});"), "256 MiB"),
        (
            format!("while (true) {{ var a = new ArrayList(); a.Add(a); a.Add({BUILDER}); }}"),
            "256 MiB",
        ),
        (format!("return {BUILDER}.Append(F(n + 1)).ToString();"), "256 MiB"),
        ("return s.Substring(1) + F(n + 1);".into(), "256 MiB"),
        ("return \"\" + new int[2000000000].Length;".into(), "256 MiB"),
        ("Regex.IsMatch(\"\", s);".into(), "65536 bytes"),
    ] {
        let members = format!("string s = new string('a', 1000000); string F(int n) {{ {body} }}");
        let error = outcome_of(&members).unwrap_err();
        assert!(error.contains(cause), "{body}: {error}");
    }
}

#[test]
fn memory_that_is_shared_or_given_back_is_counted_once() {
    let members = "string F(int n) {
        var all = new List<string>(); string s = new string('a', 1000000);
        for (; n < 300; n++) { all.Add(s); s.Substring(1); }
        return \"\" + all.Count; }";
    assert_eq!(outcome_of(members).as_deref(), Ok("300"));
}

#[test]
fn a_collection_may_be_as_long_as_memory_allows() {
    let members = "int F(int n) { return new string('a', 4300000).ToCharArray().Length; }";
    assert_eq!(outcome_of(members).as_deref(), Ok("4300000"));
}
