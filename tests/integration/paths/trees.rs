//! Paths that the automaton cannot take, and that run on a tree of the record.

use std::num::NonZero;

use xsluice::{ErrorKind, Input, Record, Result, Router};

use super::{assert_columns, assert_says, column, each, records};

const BATCH: &str = "<Batch><Header><Id>H</Id><Cur>EUR</Cur><Cur>CHF</Cur></Header>\
    <Order id='1'><Total>10</Total><Line n='1' sku='a' cur='USD'><Price>2</Price></Line>\
    <!--c--><Line n='2' sku='a' cur='CHF'><Price>8</Price></Line></Order>\
    <Order id='2'><Total>4</Total><Line n='1' sku='b' cur='USD'><Price>4</Price></Line></Order>\
    <Order id='3'/></Batch>";

#[test]
fn a_field_may_look_back_and_ahead_in_its_record() {
    let table = [
        ("Line[last()]/Price", "8,4,(null)"),
        ("Line[Price > ../Total div 2]/@n", "2,1,(null)"),
        ("(Total | Line)[2]/@sku", "a,b,(null)"),
        ("Line[2]/preceding-sibling::Line", "2,(null),(null)"),
        (".//Price/ancestor::Line/@cur", "USD,USD,(null)"),
        (".//Price/ancestor::Order/@id", "1,2,(null)"),
        ("count(Line[not(@sku = preceding-sibling::Line/@sku)])", "1,1,0"),
        ("comment()/following-sibling::*/@n", "2,(null),(null)"),
        ("count(node())", "4,2,0"),
        ("Line[$n]/Price", "2,(null),(null)"),
        ("concat($file, ../Header/Id, Line[last()]/@n)", "inputH2,inputH1,inputH"),
        ("Line[last()][@cur = ../../Header/Cur]/@n", "2,(null),(null)"),
        ("Line[@n = count(/Batch/Header/Cur)]/Price", "8,(null),(null)"),
    ];
    assert_columns(records("/Batch/Order"), BATCH, &table);
    assert_columns(records("//Order"), BATCH, &table);
}

#[test]
fn a_root_element_has_the_whole_document_in_reach() {
    let xml = "<!DOCTYPE a [<!ATTLIST b k ID #IMPLIED>]>\
        <a xml:lang='de-CH'><b k='x'>1</b><c><b k='y'>2</b></c></a>";
    let table = [
        ("(//b)[last()]", "2"),
        ("/a/c/b/preceding::b", "1"),
        ("count(b/ancestor::node())", "2"),
        ("id('y')", "2"),
        ("b[lang('de')]", "1"),
    ];
    assert_columns(Router::builder(), xml, &table);
}

#[test]
fn an_ancestor_outside_the_record_is_never_missed() {
    let xml = "<d><r><y k='1'><x/></y></r><y k='2'><r><y k='3'><x/></y></r></y><r/></d>";
    assert_columns(records("//r"), xml, &[(".//x/ancestor::y[1]/@k", "1,3,(null)")]);
    let error = column(records("//r"), ".//x/ancestor::y/@k", xml).unwrap_err();
    assert_says(&error, "outside the record");
    assert_eq!(error.offset(), xml.rfind("<r><y").map(|at| at as u64));
    let apart = "<d><y><r/></y><r><y k='1'><x/></y></r></d>";
    assert_columns(records("//r"), apart, &[(".//x/ancestor::y/@k", "(null),1")]);
}

#[test]
fn types_lists_and_filters_work_as_for_any_field() {
    let router = (records("//Order").field("last:decimal", "concat('+0', Line[last()]/Price)"))
        .list("rest:int", "Line[position() > last() - 2]/@n")
        .filter("last > 0")
        .route("large", "last > 5")
        .otherwise("small");
    let view = |record: Record<'_>| {
        record.values().flatten().chain(record.destinations()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        each(&router.build().unwrap(), BATCH, view).unwrap(),
        ["8 [1,2] large", "4 [1] small"]
    );
}

#[test]
fn a_record_may_be_chosen_by_its_tree() {
    let chosen = |path, xml| column(records(path), "concat($n, ':', @id)", xml).unwrap().join(",");
    assert_eq!(chosen("/Batch/Order[Line[last()]/Price < 5]", BATCH), "1:2");
    assert_eq!(chosen("/Batch/Order[Line[last()]][2]", BATCH), "1:2");
    let nested = "<a id='1'><a id='2'><a id='3'><b/></a><b/></a><a id='4'><b/></a><c/></a>";
    assert_eq!(chosen("//a[*[last()]/self::b]", nested), "1:2,2:4");
}

#[test]
fn names_and_nils_mean_what_they_do_to_the_automaton() {
    let xml = "<d xmlns:p='u' xmlns:i='http://www.w3.org/2001/XMLSchema-instance'><r xmlns:q='u'>\
        <q:a q:k='1'>x</q:a><n i:nil='true'> </n><e><b>1</b><p:b>2</p:b></e><f><b>3</b></f></r></d>";
    let gist = |outcome: Result<Vec<String>>| outcome.map_err(|error| error.to_string());
    for builder in [records("/d/r"), records("/d/r").namespace("", "").namespace("z", "u")] {
        for path in
            ["a", "p:a", "z:a", "p:*", "a/@k", "*/@p:k", "*/@z:k", "n", "e/b", "e/*:b", "f/b"]
        {
            for (before, after) in [("", ""), ("concat('-', ", ")")] {
                let value = |path| column(builder.clone(), &format!("{before}{path}{after}"), xml);
                assert_eq!(gist(value(format!("({path})[last() > 0]"))), gist(value(path.into())));
            }
        }
    }
    let lists = records("/d/r").list("all", "(n | a)[last() > 0]").build().unwrap();
    assert_eq!(each(&lists, xml, |all| all.get("all").unwrap().into()).unwrap(), [r#"["x",null]"#]);
}

#[test]
fn the_tree_has_what_the_dtd_supplies() {
    let xml = "<!DOCTYPE d [<!ATTLIST a k CDATA 'usual'><!ENTITY a '<a>&#38;lt;</a>'>\
        <!ENTITY r '<r><a k=\"own\">2</a></r>'>]><d><r><a>1</a>&a;</r>&r;<r/></d>";
    let table = [("concat(a[last()], a[last()]/@k)", "<usual,2own")];
    assert_columns(records("/d/r[a[last()]]"), xml, &table);
}

#[test]
fn threads_and_pipes_give_one_result() {
    let order = |n: usize| {
        let lines: String = (0..n % 7 * 20).map(|line| format!("<p:L>{line}</p:L>")).collect();
        format!("<O id='{n}'>{lines}</O>")
    };
    let xml = format!("<B xmlns:p='u'><H>h</H>{}</B>", (0..300).map(order).collect::<String>());
    let router = records("//O[L[last()] > 50]").field("f", "concat(../H, @id, p:L[last() - 1])");
    let router = router.build().unwrap();
    let expected: Vec<_> =
        (0..300).filter(|n| n % 7 > 2).map(|n| format!("h{n}{}", n % 7 * 20 - 2)).collect();
    for (threads, chunk) in [(1, 100), (3, 100), (3, 700), (2, 9000)] {
        for input in [Input::bytes("in", xml.as_bytes()), Input::reader("in", xml.as_bytes())] {
            let mut found = Vec::new();
            let job = router.job([input]).threads(threads).chunk_size(NonZero::new(chunk).unwrap());
            job.for_each(|record| {
                found.extend(record.get("f").map(str::to_owned));
                Ok(())
            })
            .unwrap();
            assert_eq!(found, expected, "{threads} threads, {chunk} bytes");
        }
    }
}

#[test]
fn a_huge_record_spills_in_a_job() {
    let xml = format!("<d><r>{}<a>end</a></r></d>", "<a/>".repeat(600_000));
    let router = records("/d/r").field("f", "a[last()]").build().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let rejected = folder.path().join("rejected");
    let rejected = rejected.to_str().unwrap();
    let run = |folder| {
        router.job([Input::bytes("in", xml.as_bytes())]).temp_dir(folder).reject(rejected).for_each(
            |record| {
                assert_eq!(record.get("f"), Some("end"));
                Ok(())
            },
        )
    };
    assert_eq!(run(folder.path().to_owned()).unwrap().records, 1);
    assert_eq!(run(folder.path().join("absent")).unwrap_err().kind(), ErrorKind::Io);
}
