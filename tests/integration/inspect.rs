//! `inspect`, and the command that it prints.
#![cfg(unix)]

use std::num::NonZero;

use xsluice::{Input, Router};

use crate::commands::sandbox::{ORDERS, Sandbox, many_orders};

/// The last line of `inspect`, and the rows that it gives.
#[track_caller]
fn suggested(dir: &Sandbox, arguments: &str) -> (String, String) {
    let shown = dir.shell(&format!("xsluice inspect {arguments}")).exits(0).stdout;
    let command = shown.lines().last().unwrap();
    assert!(command.starts_with("xsluice extract "), "{shown}");
    (command.to_owned(), dir.shell(command).exits(0).stdout)
}

#[track_caller]
fn rows(xml: &str) -> String {
    suggested(&Sandbox::with(xml), "in.xml").1.replace(['"', '\n'], "")
}

fn records(xml: &str) -> String {
    let router = Router::builder().build().unwrap();
    let inspection = router.job([Input::bytes("in", xml.as_bytes())]).inspect().unwrap();
    inspection.suggestion.unwrap().records
}

#[test]
fn shows_the_tree_the_records_and_a_command() {
    Sandbox::with(ORDERS).run("inspect in.xml").exits(0).prints(
        r#"PATH         COUNT  EACH  VALUES
Orders           1  1
  Header         1  1
    Sender       1  1     "ACME"
  Order          4  4
    @id          4  1     "1" "2" "3"
    Country      3  0..1  "US" "DE"
    Total        4  1     "10" "30000" "25000.50"

Likely records
  4  /Orders/Order

To make a table
xsluice extract in.xml --records /Orders/Order --field id=@id --field Country=Country --field Total=Total --field Header_Sender=../Header/Sender
"#,
    );
}

#[test]
fn tells_records_from_groups_lists_and_markup() {
    let groups = |groups, members| {
        format!(
            "<a>{}</a>",
            format!("<g><n>1</n>{}</g>", "<m>1</m>".repeat(members)).repeat(groups)
        )
    };
    assert_eq!(records(&groups(2, 100)), "/a/g/m");
    assert_eq!(records(&groups(100, 10)), "/a/g");
    assert_eq!(records(&groups(2, 3)), "/a/g");
    assert_eq!(records("<p>Some <b>bold</b> words and <b>more</b> of them</p>"), "/p");
    assert_eq!(records(&format!("<a><b/><b/><c>{}</c></a>", "x".repeat(99))), "/a");
}

#[test]
fn any_document_gives_a_table() {
    assert_eq!(rows("<a/>"), "{number:1}");
    assert_eq!(rows("<a><b>x</b><b>y</b></a>"), "{b:x}{b:y}");
    assert_eq!(rows("<a><b><c>1</c><c>2</c></b><b/></a>"), "{c:[1,2]}{c:[]}");
    assert_eq!(rows("<p>Some <b>bold</b> words</p>"), "{p:Some bold words}");
    assert_eq!(
        rows(
            "<div id='1'><Id>2</Id><text>3</text><or>4</or><a-b>5</a-b><a.b>6</a.b><é>7</é></div>"
        ),
        "{id:1,Id_2:2,text:3,or:4,a_b:5,a_b_2:6,é:7}"
    );
}

#[test]
fn prefixes_are_used_only_for_siblings_that_need_them() {
    let dir =
        Sandbox::with("<a xmlns='u'><r><v xmlns='v1'>1</v></r><r><v xmlns='v2'>2</v></r></a>");
    let (command, table) = suggested(&dir, "in.xml");
    assert_eq!(command, "xsluice extract in.xml --records /a/r --field v=v");
    assert_eq!(table, "{\"v\":\"1\"}\n{\"v\":\"2\"}\n");
    assert_eq!(
        rows(
            "<a xmlns:p=\"it's\" k='1' p:k='2' xml:lang='en'>\
             <v>3</v><p:v>4</p:v><p:v xmlns:p='line&#10;$end'>5</p:v></a>"
        ),
        "{k:1,k_2:2,lang:en,v:3,v_2:4,v_3:5}"
    );
}

#[test]
fn headers_that_may_follow_a_record_are_not_suggested() {
    let members = "<m>x</m>".repeat(20);
    let xml =
        format!("<a><g k='1'><h>2</h>{members}<t>3</t></g><g k='4'>{members}<h>5</h></g></a>");
    assert_eq!(rows(&xml), "{m:x,g_k:1}".repeat(20) + &"{m:x,g_k:4}".repeat(20));
}

#[test]
fn files_and_options_are_repeated_and_quoted() {
    let dir = Sandbox::new();
    dir.write("-it's a $file", "<a xmlns='v1'><b>1</b></a>");
    dir.write("two\nlines", "<a xmlns='v2'><b>2</b></a>");
    let (command, table) = suggested(&dir, "--max-depth 9 -- *lines *file");
    assert!(command.contains(" --max-depth 9 "), "{command}");
    assert_eq!(table.replace('"', ""), "{file:two\\nlines,b:2}\n{file:./-it's a $file,b:1}\n");
}

#[test]
fn reads_what_extract_reads() {
    let dir = Sandbox::with("\n<?xml version='1.0'?><a>&u;</a><a k='2'>x</a>");
    dir.write("a.dtd", "<!ENTITY u 'ü'><!ATTLIST a k CDATA '1'>");
    let (_, table) = suggested(&dir, "in.xml --dtd a.dtd --concatenated");
    assert_eq!(table.replace('"', ""), "{file:in.xml,a:ü,k:1}\n{file:in.xml,a:x,k:2}\n");
}

#[test]
fn reads_folders_archives_and_encodings_on_any_number_of_threads() {
    let dir = Sandbox::new();
    dir.write("in/large.dat", many_orders(50_000));
    dir.write("in/small.dat", b"<Orders><Order id='0'><Note>\xFC</Note></Order></Orders>");
    dir.write("in/notes.txt", "not XML");
    dir.shell("gzip -k in/large.dat").exits(0);
    let arguments = "in --glob '*.dat*' --encoding windows-1252";
    let shown = |threads| dir.run(&format!("inspect {arguments} --threads {threads}")).exits(0);
    let alone = shown(1).says("skipped: 1").stdout;
    assert!(alone.contains("100,001  /Orders/Order"), "{alone}");
    assert_eq!(shown(4).stdout.replace("--threads 4", "--threads 1"), alone);
    let (_, table) = suggested(&dir, arguments);
    assert_eq!(table.lines().count(), 100_001);
    assert!(table.ends_with("\"ü\"}\n"));
}

#[test]
fn endless_names_and_depth_are_counted_and_not_listed() {
    let names: String = (0..50_000).map(|n| format!("<n{n} a{n}='x'>v</n{n}>")).collect();
    let deep = "<d>".repeat(4000) + &"</d>".repeat(4000);
    let dir = Sandbox::with(format!("<a>{deep}<names>{names}</names><last>1</last></a>"));
    let shown = dir.run("inspect in.xml").exits(0).stdout;
    assert!(shown.lines().count() < 2100 && shown.contains("  last "));
    assert!(shown.lines().any(|line| line.contains("(not listed)") && line.ends_with("49,000")));
    assert_eq!(suggested(&dir, "in.xml").0.matches("--field").count(), 24);
}

#[test]
fn a_malformed_file_shows_what_came_before_and_no_command() {
    let dir = Sandbox::with(ORDERS);
    let cut = many_orders(30_000).replace("</Orders>", "");
    let shown = dir.pipe(&cut, "inspect - in.xml").exits(1).says("-:30002:").stdout;
    assert!(shown.contains("30,004  /Orders/Order") && !shown.contains("xsluice"), "{shown}");
    dir.run("inspect missing.xml").exits(2).says("missing.xml").prints("");
}

#[test]
fn the_result_does_not_depend_on_chunks() {
    let record = "<r a='x&amp;y'>\n <t> R&amp;D <![CDATA[日本語]]> </t><e></e><m>a<b/>c</m></r>";
    let xml = format!("<a>{}</a>", record.repeat(50));
    let router = Router::builder().build().unwrap();
    let show = |size| {
        let job = router.job([Input::reader("in", xml.as_bytes())]);
        job.chunk_size(NonZero::new(size).unwrap()).inspect().unwrap().to_string()
    };
    let whole = show(1 << 20);
    for text in ["\"x&y\"", "\"R&D 日本語\"", "(empty)", "\"a\" (mixed)"] {
        assert!(whole.contains(text), "{whole}");
    }
    for size in [1, 2, 7, 64, 500] {
        assert_eq!(show(size), whole, "{size}");
    }
}

/// Public documents, from the folder that `XSLUICE_SAMPLES` names.
mod samples {
    use roxmltree::{Document, Node, ParsingOptions};
    use serde_json::Value;

    use super::{Sandbox, suggested};

    /// The elements that a path of local names and `..` selects.
    fn select<'a>(from: Node<'a, 'a>, path: &str) -> Vec<Node<'a, 'a>> {
        path.split('/').fold(vec![from], |nodes, step| match step {
            "" | "." => nodes,
            ".." => nodes.iter().filter_map(Node::parent).collect(),
            _ => {
                let children = nodes.iter().flat_map(Node::children);
                children.filter(|child| child.tag_name().name() == step).collect()
            }
        })
    }

    fn values<'a>(record: Node<'a, 'a>, path: &str) -> Vec<String> {
        let Some((path, name)) = path.split_once('@') else {
            let text = |node: Node<'a, 'a>| {
                node.descendants().filter(Node::is_text).filter_map(|it| it.text()).collect()
            };
            return select(record, path).into_iter().map(text).collect();
        };
        let (is_prefixed, local) = (name.contains(':'), name.rsplit(':').next().unwrap());
        let attributes = select(record, path).into_iter().flat_map(|node| node.attributes());
        let found =
            attributes.filter(|it| it.name() == local && it.namespace().is_some() == is_prefixed);
        found.map(|it| it.value().to_owned()).collect()
    }

    #[test]
    #[ignore = "needs XSLUICE_SAMPLES"]
    fn the_printed_command_gives_the_values_of_a_tree_parser() {
        let folder = std::env::var("XSLUICE_SAMPLES").expect("XSLUICE_SAMPLES names a folder");
        let files = walkdir::WalkDir::new(folder + "/documents").into_iter().map(Result::unwrap);
        let files: Vec<_> = files.filter(|entry| entry.file_type().is_file()).collect();
        assert!(!files.is_empty());
        for file in files {
            let text = std::fs::read_to_string(file.path()).unwrap();
            println!("{}", file.path().display());
            let (command, table) = suggested(&Sandbox::with(&text), "in.xml");
            let words: Vec<_> = command.split(' ').map(|word| word.trim_matches('\'')).collect();
            assert_eq!(words[3], "--records", "{command}");

            let options = ParsingOptions { allow_dtd: true, ..Default::default() };
            let document = Document::parse_with_options(&text, options).unwrap();
            let records = select(document.root(), words[4]);
            assert_eq!(table.lines().count(), records.len(), "{command}");
            for (row, record) in table.lines().zip(records) {
                let row: Value = serde_json::from_str(row).unwrap();
                for option in words[5..].chunks(2) {
                    let (name, path) = option[1].split_once('=').unwrap();
                    let expected = match (option[0], values(record, path)) {
                        ("--list", all) => Value::from(all),
                        (_, all) => Value::from(all.into_iter().next()),
                    };
                    assert_eq!(row[name], expected, "{path}");
                }
            }
        }
    }
}
