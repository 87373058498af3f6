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
fn generated_text_is_accepted_and_other_languages_are_not() {
    let body = value_of("u:StringConcat('a', 'b', 'c')");
    let map = load(Map::builder(), &body, &script("C#", CONCAT)).unwrap();
    assert_eq!(text(&map, "<a/>").unwrap(), "abc");
    for language in ["VB", "JScript"] {
        let error = load(Map::builder(), &body, &script(language, CONCAT)).err().unwrap();
        assert_eq!(error.message(), format!("a script in {language} cannot run"));
        assert_eq!(error.place().unwrap().line, 2);
    }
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
