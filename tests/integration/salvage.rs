//! Reading on after damage.

use std::fs;

use xsluice::{Input, Report, Router, RouterBuilder};

struct Salvaged {
    ids: String,
    /// What was set aside and why, in the order of the input.
    rejects: Vec<(String, String)>,
    report: Report,
}

fn salvage_with(router: RouterBuilder, xml: &[u8]) -> xsluice::Result<Salvaged> {
    salvage_by(router.field("id", "@id"), xml)
}

fn salvage_by(router: RouterBuilder, xml: &[u8]) -> xsluice::Result<Salvaged> {
    let (folder, mut ids) = (tempfile::tempdir().unwrap(), Vec::new());
    let router = router.build().unwrap();
    let job = router
        .job([Input::reader("in.xml", xml)])
        .reject(folder.path().to_str().unwrap())
        .salvage(true);
    let report = job.for_each(|record| {
        ids.push(record.get("id").unwrap().to_owned());
        Ok(())
    })?;
    let mut files: Vec<_> =
        fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.extension().unwrap() == "xml");
    files.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    let rejects = files
        .into_iter()
        .map(|path| (text(path.clone()), text(path.with_extension("reason.txt"))))
        .collect();
    Ok(Salvaged { ids: ids.join(" "), rejects, report })
}

fn salvage(xml: &[u8]) -> Salvaged {
    salvage_with(Router::builder().records("//o"), xml).unwrap()
}

fn good(id: usize) -> String {
    format!("<o id='{id}'><v>{id}</v><!-- <o> --><![CDATA[</o>]]></o>")
}

#[test]
fn a_damaged_record_is_set_aside_raw_and_its_neighbours_go_on() {
    for (damaged, reason) in [
        (&b"<o id='2'><v>A & B</v></o>"[..], "`&` must start a reference"),
        (b"<o id='2'><v>1 < 2</v><!-- <o id='9'/> --></o>", "an element's name"),
        (b"<o id='2'><v>\xE9</v></o>", "0xE9"),
        (b"<o id='2'><v>\x0B</v><o id='inner'/></o>", "U+000B"),
        (b"<o id='2'><v></w></o>", "does not match"),
        (b"<o id='2'><v/></oo>", "does not match"),
        (b"<o id='2'><v/>", "does not match"),
        (b"<o id='2' id='2'><v/></o>", "given twice"),
        (b"<o id='2' v='a>b&'/>", "`&` must start a reference"),
        (b"<o id='2><v/></o>", "`<` is not allowed"),
        (b"<o id=2/>", "a quote"),
        (b"<o id='2'><p:v/></o>", "prefix `p`"),
        (b"<v>orphan</v></o>", "does not match"),
    ] {
        let xml = [
            b"<b><l>\n",
            good(1).as_bytes(),
            b"\n",
            damaged,
            b"\n",
            good(3).as_bytes(),
            good(4).as_bytes(),
            b"</l></b>",
        ]
        .concat();
        let (Salvaged { ids, rejects, report }, damaged) =
            (salvage(&xml), String::from_utf8_lossy(damaged));
        assert_eq!((ids.as_str(), rejects.len(), report.damaged), ("1 3 4", 1, 1), "{damaged}");
        assert_eq!(rejects[0].0.trim(), damaged);
        assert!(
            rejects[0].1.starts_with("in.xml:") && rejects[0].1.contains(reason),
            "{}",
            rejects[0].1
        );
    }
}

#[test]
fn an_unclosed_section_costs_one_record() {
    for opener in ["<!--", "<![CDATA[", "<?p "] {
        let xml = format!("<b><o id='1'/><o id='2'>{opener} x </o><o id='3'/></b>");
        let Salvaged { ids, rejects, .. } = salvage(xml.as_bytes());
        assert_eq!((ids.as_str(), rejects.len()), ("1 3", 1), "{opener}");
    }
}

#[test]
fn a_file_cut_anywhere_yields_its_complete_records() {
    let records: Vec<_> = (1..=3).map(good).collect();
    let xml = format!(
        "<?xml version='1.0'?><b xmlns='urn:b'><l a='é'>{}</l><!-- end --><t>&amp;é</t></b>",
        records.join("\n")
    );
    let first_end = xml.find(&records[0]).unwrap() + records[0].len();
    for cut in first_end..xml.len() {
        let kept = &xml.as_bytes()[..cut];
        let complete =
            records.iter().filter(|record| String::from_utf8_lossy(kept).contains(*record)).count();
        let Salvaged { ids, report, .. } = salvage(kept);
        assert_eq!(ids, ["1", "2", "3"][..complete].join(" "), "cut at {cut}");
        assert!(report.damaged > 0, "cut at {cut}");
    }
}

#[test]
fn much_damage_in_a_large_file_loses_no_good_record() {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut xml, mut expected, mut damaged) = ("<b>\n".to_owned(), Vec::new(), 0);
    for id in 0..6000 {
        let record = match random.u8(..100) {
            0 => good(id).replace("</v>", "&</v>"),
            1 => format!("<o id='{id}'><v/>"),
            _ => good(id),
        };
        if record == good(id) {
            expected.push(id.to_string())
        } else {
            damaged += 1
        };
        xml += &(record + "\n");
    }
    let Salvaged { ids, report, .. } = salvage((xml + "</b>").as_bytes());
    assert_eq!((ids, report.damaged), (expected.join(" "), damaged));
}

#[test]
fn one_of_many_documents_can_be_set_aside() {
    let bad = "<?xml version='1.0'?>\n<o id='2'><v></o>";
    let xml = format!(
        "<?xml version='1.0'?><o id='1'/>\n{bad}\n<?xml version='1.0'?><o id='3'/>\n<?xml version='1.0'?><o id="
    );
    let Salvaged { ids, rejects, .. } =
        salvage_with(Router::builder().concatenated(), xml.as_bytes()).unwrap();
    assert_eq!((ids.as_str(), rejects.len(), rejects[0].0.as_str()), ("1 3", 2, bad));
}

#[test]
fn damage_before_any_record_is_still_an_error() {
    let broken_header = b"<b><h>A & B</h><o id='1'/></b>";
    assert!(salvage_with(Router::builder().records("//o"), broken_header).is_err());
    assert!(salvage_with(Router::builder(), b"<o id='1'><v></o>").is_err());
    assert_eq!(salvage(b"<b><o id='1'/></b>").report.damaged, 0);
}

#[test]
fn a_broken_comment_between_records_swallows_nothing_silently() {
    let Salvaged { ids, rejects, .. } =
        salvage(b"<b><o id='1'/><!-- a -- b --><o id='2'/><!-- c --></b>");
    assert_eq!(ids, "1");
    assert!(rejects[0].0.contains("<o id='2'/>"));
}

#[cfg(feature = "compression")]
#[test]
fn a_compressed_file_that_is_cut_short_yields_its_complete_records() {
    use std::io::Write;
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    write!(gzip, "<b>{}</b>", (0..5000).map(good).collect::<String>()).unwrap();
    let gzip = gzip.finish().unwrap();
    let Salvaged { ids, rejects, .. } = salvage(&gzip[..gzip.len() / 2]);
    let count = ids.split(' ').count();
    assert!(count > 2000 && ids.ends_with(&format!(" {}", count - 1)), "{count}");
    assert!(rejects.len() == 1 && rejects[0].1.contains("gzip"), "{rejects:?}");
    let Salvaged { ids, report, .. } = salvage(&gzip[..gzip.len() - 3]);
    assert_eq!((ids.split(' ').count(), report.damaged), (5000, 1));
}

#[test]
fn no_record_gets_the_values_of_another_group() {
    let by_group = || Router::builder().records("//o").field("id", "concat(@id, ../@g, ../h/@c)");
    for (xml, expected) in [
        ("<b><g g='A'><o id='1'/><o id='2'>a<g g='B'><o id='3'/></g></b>", "1A 3B"),
        ("<b g='A'><o id='1'/><o id='2'>a\n<?xml version='1.0'?><b g='B'><o id='3'/></b>", "1A 3B"),
        ("<b><g g='A'><o id='1'/></g>&<g g='B'><o id='2'/> < <o id='3'/></g></b>", "1A 2B 3B"),
        ("<b><g><h c='A'/><o id='1'/></g><g><h c='&'/><o id='2'/></g></b>", "1A"),
    ] {
        assert_eq!(
            salvage_by(by_group().concatenated(), xml.as_bytes()).unwrap().ids,
            expected,
            "{xml}"
        );
    }
}

#[test]
fn what_an_unclosed_element_swallowed_is_set_aside() {
    let router =
        || Router::builder().records("/b/o").field("id", "concat(@id, ../h)").concatenated();
    for xml in ["<b><o id='1'/><x><o id='2'/></b>", "<b><o id='1'/><b><o id='2'/></b>"] {
        let Salvaged { ids, rejects, .. } = salvage_by(router(), xml.as_bytes()).unwrap();
        assert!(ids == "1" && rejects[0].0.contains("<o id='2'/>"), "{xml}: {rejects:?}");
    }
}

#[test]
fn damage_beside_the_records_costs_none_of_them() {
    for (records, damaged) in
        [("/b/o", "<x><v>a&b</v></x>"), ("/b/o[@id]", "<o>a&b</o>"), ("/b/*", "<x id=2/>")]
    {
        let xml = format!("<b><o id='1'/>{damaged}<o id='3'/></b>");
        let Salvaged { ids, rejects, .. } =
            salvage_with(Router::builder().records(records), xml.as_bytes()).unwrap();
        assert_eq!((ids.as_str(), rejects[0].0.as_str()), ("1 3", damaged));
    }
    assert!(salvage_with(Router::builder().records("/b/o[2]"), b"<b/>").is_err());
}

#[test]
fn whatever_the_damage_an_intact_record_comes_out_right_or_is_set_aside() {
    let mut random = fastrand::Rng::with_seed(11);
    let record = |group, n| format!("<o id='{group}{n}'><v>text</v></o>");
    let group = |g| format!("<g n='{g}'>\n{}\n</g>", [1, 2, 3].map(|n| record(g, n)).join("\n"));
    let clean = format!("<b>{}</b>", ['A', 'B', 'C'].map(group).concat());
    for _ in 0..600 {
        let mut xml = clean.clone();
        let at = random.usize(..xml.len());
        match random.u8(..3) {
            0 => xml.insert_str(
                at,
                ["&", "<", "</o>", "<o>", "<!--", "<x>", "'", "\u{1}"][random.usize(..8)],
            ),
            1 => xml.replace_range(at..xml.len().min(at + random.usize(1..8)), ""),
            _ => xml.truncate(at),
        }
        let router = Router::builder().records("/b/g/o").field("id", "concat(@id, ../@n)");
        let Ok(Salvaged { ids, rejects, report }) = salvage_by(router, xml.as_bytes()) else {
            continue;
        };
        let intact = ['A', 'B', 'C'].into_iter().flat_map(|g| [1, 2, 3].map(|n| (g, n)));
        for (g, n) in intact.filter(|(g, n)| report.damaged > 0 && xml.contains(&record(*g, *n))) {
            let is_set_aside = rejects.iter().any(|(text, _)| text.contains(&record(g, n)));
            assert!(
                ids.contains(&format!("{g}{n}{g}")) != is_set_aside,
                "{g}{n} in {xml}: {ids} {rejects:?}"
            );
        }
    }
}
