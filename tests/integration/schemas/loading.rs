//! Finding a schema's files, and refusing a broken one.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use xsluice::{ErrorKind, Schema};

use super::faults;

fn document(attributes: &str, body: &str) -> String {
    format!(
        "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema' {attributes}>\n{body}</xs:schema>"
    )
}

fn of_namespace(uri: &str, body: &str) -> String {
    document(&format!("targetNamespace='{uri}' xmlns='{uri}' xmlns:p='urn:p'"), body)
}

fn folder(files: &[(&str, &dyn AsRef<[u8]>)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn simple(name: &str, base: &str) -> String {
    format!("<xs:simpleType name='{name}'><xs:restriction base='{base}'/></xs:simpleType>")
}

#[track_caller]
fn takes_only(schema: &Schema, valid: &str, invalid: &str) {
    assert_eq!(faults(schema, valid), [""; 0]);
    assert_ne!(faults(schema, invalid), [""; 0]);
}

/// In `body`, tags have no prefix.
fn compiled(body: &str) -> xsluice::Result<Schema> {
    let body = body.replace('<', "<xs:").replace("<xs:/", "</xs:");
    Schema::from_bytes("s.xsd", document("", &body).as_bytes())
}

#[track_caller]
fn refusal(body: &str) -> String {
    let error = compiled(body).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert!(error.place().is_some(), "{error}");
    error.to_string()
}

#[test]
fn a_fault_has_its_file_line_excerpt_and_nearest_name() {
    assert_eq!(
        refusal("<complexType name='Order'/>\r\n  <element name='a' type='Ordre'/>\n"),
        "s.xsd:3:3: there is no type `Ordre`\n  | <xs:element name='a' type='Ordre'/>\n  | ^\n  \
         help: did you mean `Order`?"
    );
}

#[test]
fn each_kind_of_fault_says_its_cause() {
    // What must be said, and then the declarations. `[…]` is the content of a complex type.
    let cases = "
        did you mean `sequence`? | [<sequnce/>]
        did you mean `minOccurs`? | [<sequence minoccurs='0'/>]
        `xs:sequence` cannot follow `xs:attribute` | [<attribute name='a'/><sequence/>]
        XML Schema 1.1 | [<assert test='a'/>]
        text is not allowed | [words]
        top-level `xs:element` cannot have the attribute `maxOccurs` | <element name='a' maxOccurs='2'/>
        with `ref` cannot have the attribute `name` | [<all><element ref='a' name='a'/></all>]
        needs the attribute `name` | <element/>
        `a b` is not an XML name | <element name='a b'/>
        prefix `q` is not declared | <element name='a' type='q:b'/>
        there is one with the namespace `http://www.w3.org/2001/XMLSchema` | <element name='a' type='int'/>
        the other is at s.xsd:2 | <element name='a'/><element name='a'/>
        the attribute `a` is declared twice | [<attribute name='a'/><attribute name='a'/>]
        both the attribute `type` and | <element name='a' type='xs:int'><complexType/></element>
        the type `t` is defined in terms of itself | [<complexContent><extension base='t'/></complexContent>]
        the type `u` is defined in terms of itself | <simpleType name='u'><union memberTypes='u'/></simpleType>
        the group `g` is defined in terms of itself | <group name='g'><choice><group ref='g'/></choice></group>
        the attribute group `g` is defined in | <attributeGroup name='g'><attributeGroup ref='g'/></attributeGroup>
        the element `a` is defined in | <element name='a' substitutionGroup='a'/>
        `minOccurs` is 2, which is above `maxOccurs`, 1 | [<sequence minOccurs='2'/>]
        must be a count or `unbounded`, not `*` | [<sequence maxOccurs='*'/>]
        the default value `x` of the element `a` is not | <element name='a' type='xs:int' default='x'/>
        the fixed value `x` of the attribute `a` is not | <attribute name='a' type='xs:date' fixed='x'/>
        takes no text | []<element name='a' type='t' fixed='x'/>
        is required, so it has no default | [<attribute name='a' use='required' default='x'/>]
        `use` takes `optional` | [<attribute name='a' use='needed'/>]
        is complex, and the attribute `a` needs a simple one | []<attribute name='a' type='t'/>
        is simple, and needs `simpleContent` | [<complexContent><extension base='xs:int'/></complexContent>]
        `f` is final, and allows no extension | <complexType name='f' final='#all'/>[<complexContent><extension base='f'/></complexContent>]
        cannot be added in a restriction | <complexType name='f'/>[<complexContent><restriction base='f'><attribute name='a'/></restriction></complexContent>]
        whose type its own is not derived from | <element name='a' type='xs:int'/><element name='b' type='xs:date' substitutionGroup='a'/>
        which is final | <element name='a' type='xs:int' final='#all'/><element name='b' type='xs:byte' substitutionGroup='a'/>
        `xs:all` is not allowed in `xs:sequence` | [<sequence><all/></sequence>]
        is an `all`, which cannot be in a choice | <group name='g'><all/></group>[<choice><group ref='g'/></choice>]
        cannot occur more than once | [<all><element name='a' maxOccurs='2'/></all>]
        `##others` cannot be in a list | [<anyAttribute namespace='##others'/>]
        `a//b` is not a path that a selector can have | <element name='a'><key name='k'><selector xpath='a//b'/><field xpath='.'/></key></element>
        there is no key `j` | <element name='a'><keyref name='k' refer='j'><selector xpath='b'/><field xpath='.'/></keyref></element>
        is malformed | <simpleType name='u'><restriction base='xs:string'><pattern value='('/></restriction></simpleType>";
    for case in cases.trim().lines() {
        let (cause, body) = case.trim().split_once(" | ").unwrap();
        let said =
            refusal(&body.replace('[', "<complexType name='t'>").replace(']', "</complexType>"));
        assert!(said.contains(cause), "{case}\n{said}");
    }
}

#[test]
fn what_is_not_a_schema_is_the_callers_fault() {
    for text in ["<order/>", "<xs:schema", ""] {
        let error = Schema::from_bytes("s.xsd", text.as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
    }
    let error = Schema::from_file(folder(&[("a.xml", &"<a/>")]).path()).unwrap_err();
    assert!(error.message().contains("has no .xsd file"));
}

#[test]
fn chains_and_doublings_stop_at_the_limits() {
    let first = "<group name='g0'><sequence><element name='e'/></sequence></group>\
        <simpleType name='g0'><list itemType='xs:int'/></simpleType>\
        <attributeGroup name='g0'/><element name='g0'/><complexType name='c0'/>";
    let chain = |link: &str, length: usize, is_backwards: bool| {
        let link =
            |n: usize| link.replace("NEW", &n.to_string()).replace("OLD", &(n - 1).to_string());
        let mut links: Vec<_> = (1..length).map(link).collect();
        if is_backwards {
            links.reverse();
        }
        format!("{first}{}", links.concat())
    };
    for link in [
        "<group name='gNEW'><sequence><group ref='gOLD'/></sequence></group>",
        "<simpleType name='gNEW'><restriction base='gOLD'/></simpleType>",
        "<complexType name='cNEW'><complexContent><extension base='cOLD'/></complexContent></complexType>",
        "<element name='gNEW' substitutionGroup='gOLD'/>",
    ] {
        for is_backwards in [false, true] {
            compiled(&chain(link, 250, is_backwards)).unwrap();
            assert!(refusal(&chain(link, 5000, is_backwards)).contains("limit of 256"), "{link}");
        }
    }
    let groups =
        "<group name='gNEW'><choice><group ref='gOLD'/><group ref='gOLD'/></choice></group>";
    assert!(refusal(&chain(groups, 64, false)).contains("limit of 100000 elements"));
    let unions = "<simpleType name='gNEW'><union memberTypes='gOLD gOLD'/></simpleType>";
    assert!(refusal(&chain(unions, 64, false)).contains("limit of 4096"));
    let attributes = "<attributeGroup name='gNEW'><attribute name='aNEW'/>\
        <attributeGroup ref='gOLD'/><attributeGroup ref='gOLD'/></attributeGroup>";
    compiled(&chain(attributes, 64, false)).unwrap();
    assert!(refusal(&chain(attributes, 5000, false)).contains("limit of 2000000"));
    // Types that only hold one another are no chain.
    let holding =
        "<complexType name='cNEW'><all><element name='e' type='cOLD'/></all></complexType>";
    compiled(&chain(holding, 5000, true)).unwrap();
}

fn importing(location: &str) -> String {
    let import = format!("<xs:import namespace='urn:p' schemaLocation='{location}'/>");
    of_namespace("urn:m", &format!("{import}<xs:element name='m' type='p:t'/>"))
}

const FIVE: &str = "<m xmlns='urn:m'>5</m>";
const TRUE: &str = "<m xmlns='urn:m'>true</m>";

#[test]
fn reads_utf_16_and_locations_as_windows_does() {
    let text = format!("\u{FEFF}{}", importing(r".\common\BASE types.xsd"));
    let main: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let types = of_namespace("urn:p", &simple("t", "xs:int"));
    let files = folder(&[("Main.XSD", &main), ("Common/Base Types.xsd", &types)]);
    takes_only(&Schema::from_file(files.path().join("Main.XSD")).unwrap(), FIVE, TRUE);
    takes_only(&Schema::from_file(files.path()).unwrap(), FIVE, TRUE);
}

#[test]
fn type_names_and_urls_resolve_among_the_schemas_given() {
    let [numbers, truths] =
        ["xs:int", "xs:boolean"].map(|it| of_namespace("urn:p", &simple("t", it)));
    for (location, valid, invalid) in [
        ("Acme.Schemas.Whole_Numbers", FIVE, TRUE),
        ("Acme.Schemas.Truths", TRUE, FIVE),
        ("https://example.org/2020/truths.xsd", TRUE, FIVE),
    ] {
        let main = importing(location);
        let files = folder(&[
            ("m.xsd", &main),
            ("a/Whole Numbers.xsd", &numbers),
            ("b/Truths.xsd", &truths),
        ]);
        takes_only(&Schema::from_file(files.path()).unwrap(), valid, invalid);
        let given = ["m.xsd", "a"].map(|name| files.path().join(name));
        takes_only(&Schema::from_files(given).unwrap(), FIVE, TRUE);
    }
}

#[test]
fn a_missing_schema_matters_only_if_a_name_is_needed_from_it() {
    for (location, why) in [("https://example.org/p.xsd", "never fetched"), ("p.xsd", "not found")]
    {
        let unused = importing(location).replace("p:t", "xs:int");
        let files = folder(&[("needs.xsd", &importing(location)), ("unused.xsd", &unused)]);
        Schema::from_file(files.path().join("unused.xsd")).unwrap();
        let error = Schema::from_file(files.path().join("needs.xsd")).unwrap_err();
        let help = error.help().unwrap();
        assert!(help.contains("the schema for the namespace `urn:p`") && help.contains(why));
    }
}

#[test]
fn a_schema_from_bytes_opens_no_file() {
    let files = folder(&[("p.xsd", &of_namespace("urn:p", &simple("t", "xs:int")))]);
    let main = importing(files.path().join("p.xsd").to_str().unwrap());
    assert!(Schema::from_bytes("m.xsd", main.as_bytes()).is_err());
    fs::write(files.path().join("m.xsd"), main).unwrap();
    Schema::from_file(files.path().join("m.xsd")).unwrap();
}

#[test]
fn an_import_of_the_wrong_namespace_is_refused() {
    let files = folder(&[("m.xsd", &importing("p.xsd")), ("p.xsd", &of_namespace("urn:q", ""))]);
    let error = Schema::from_file(files.path()).unwrap_err();
    assert!(error.message().contains("has the namespace `urn:q`"), "{error}");
}

#[test]
fn strangers_may_share_a_name_and_each_gets_its_own() {
    let user = |name: &str| {
        let body =
            format!("<xs:include schemaLocation='types.xsd'/><xs:element name='{name}' type='t'/>");
        document("", &body)
    };
    let files = folder(&[
        ("a/main.xsd", &user("a")),
        ("a/types.xsd", &document("", &simple("t", "xs:int"))),
        ("b/main.xsd", &user("b")),
        ("b/types.xsd", &document("", &simple("t", "xs:boolean"))),
    ]);
    let schema = Schema::from_files([files.path(), &files.path().join("b/../a/main.xsd")]).unwrap();
    takes_only(&schema, "<a>5</a>", "<a>true</a>");
    takes_only(&schema, "<b>true</b>", "<b>5</b>");

    fs::write(files.path().join("c.xsd"), document("", "<xs:element name='c' type='t'/>")).unwrap();
    let error = Schema::from_file(files.path()).unwrap_err();
    assert_eq!(error.help(), Some("include or import the schema that is meant"));
}

#[test]
fn a_file_without_a_namespace_takes_that_of_each_includer() {
    let includer = |uri, base| {
        of_namespace(uri, &format!("<xs:include schemaLocation='part.xsd'/>{}", simple("t", base)))
    };
    let files = folder(&[
        ("m.xsd", &includer("urn:m", "xs:int")),
        ("n.xsd", &includer("urn:n", "xs:boolean")),
        ("part.xsd", &document("", "<xs:element name='m' type='t'/>")),
    ]);
    let schema = Schema::from_file(files.path()).unwrap();
    takes_only(&schema, FIVE, TRUE);
    takes_only(&schema, &TRUE.replace("urn:m", "urn:n"), &FIVE.replace("urn:m", "urn:n"));
}

#[test]
fn a_redefinition_builds_on_the_original_and_spares_strangers() {
    let narrower = |file, facet| {
        let body = format!(
            "<xs:redefine schemaLocation='{file}'><xs:simpleType name='t'>\
             <xs:restriction base='t'><xs:{facet}/></xs:restriction></xs:simpleType></xs:redefine>"
        );
        document("", &body)
    };
    let stranger = "<xs:include schemaLocation='a.xsd'/><xs:element name='s' type='t'/>";
    let files = folder(&[
        ("a.xsd", &document("", &(simple("t", "xs:int") + "<xs:element name='a' type='t'/>"))),
        ("b.xsd", &narrower("a.xsd", "minInclusive value='1'")),
        ("c.xsd", &narrower("b.xsd", "maxInclusive value='9'")),
        ("s.xsd", &document("", stranger)),
    ]);
    let schema = Schema::from_file(files.path()).unwrap();
    takes_only(&schema, "<a>1</a>", "<a>0</a>");
    takes_only(&schema, "<a>9</a>", "<a>10</a>");
    takes_only(&schema, "<s>10</s>", "<s>x</s>");
}

#[test]
fn the_attributes_of_xml_need_no_file() {
    let body =
        "<element name='a'><complexType><attribute ref='xml:space'/></complexType></element>";
    takes_only(&compiled(body).unwrap(), "<a xml:space='preserve'/>", "<a xml:space='keep'/>");
}

#[test]
#[ignore = "needs the samples"]
fn every_sample_loads_alone_and_with_all_the_others() {
    let samples = PathBuf::from(std::env::var_os("XSLUICE_SAMPLES").expect("XSLUICE_SAMPLES"));
    Schema::from_file(&samples).unwrap();
    for entry in walkdir::WalkDir::new(samples).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|extension| extension == "xsd") {
            Schema::from_file(entry.path()).unwrap();
        }
    }
}
