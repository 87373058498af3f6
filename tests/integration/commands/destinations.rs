//! Names of outputs: placeholders, macros, encoding and collisions.

use super::sandbox::{ORDERS, Sandbox, many_orders};

#[test]
fn n_counts_per_destination() {
    let dir = Sandbox::with(ORDERS);
    dir.run(
        "split in.xml --records //Order --field c=Country --where 'exists c' -o {c}/{file}-{n}",
    )
    .exits(0);
    assert_eq!(["US/in-1", "DE/in-1", "US/in-2"].map(|name| dir.ids(name)), ["1", "2", "3"]);
}

#[test]
fn macros_are_filled_in_and_unknown_ones_stay() {
    let dir = Sandbox::with(ORDERS);
    dir.run("split in.xml -o a/%SourceFileName%_%Other%_{{5%}}").exits(0);
    assert_eq!(dir.list("a"), ["in.xml_%Other%_{5%}"]);
    dir.run("split in.xml -o b/%datetime%_%time%_%datetime_bts2000%").exits(0);
    let shape = dir.list("b")[0].replace(|c: char| c.is_ascii_digit(), "0");
    assert_eq!(shape, "0000-00-00T000000_000000_000000000000000");
    dir.run("route in.xml --records //Order --else c/%MessageID%").exits(0);
    assert_eq!(dir.list("c").iter().map(String::len).collect::<Vec<_>>(), [38; 4]);
}

#[test]
fn values_stay_in_their_segment_and_apart() {
    let values = ["..", "../x", "/x", "a\\b", "a/b", "a%2Fb", " é ü ", "a&#10;b", "c:*", ".h"];
    let dir = Sandbox::with(format!("<a>{}</a>", values.map(|v| format!("<r>{v}</r>")).concat()));
    dir.run("split in.xml --records //r --field v=. -o out/{v}").exits(0);
    assert_eq!(
        dir.list("out").join("|"),
        "%2E%2E|%2E.%2Fx|%2Eh|%2Fx|a%0Ab|a%252Fb|a%2Fb|a%5Cb|c%3A%2A|é ü"
    );
    assert_eq!(dir.list("."), ["in.xml", "out"]);
}

#[test]
fn a_value_that_makes_no_name_is_the_records_error() {
    let long = format!("<v>{}</v>", "x".repeat(300));
    for (content, cause) in [("", "null"), ("<v> </v>", "empty"), (&long, "too long")] {
        let dir = Sandbox::with(format!("<a><r><v>ok</v></r>\n<r>{content}</r></a>"));
        let outcome = dir.run("split in.xml --records //r --field v=v -o {v}.xml").exits(1);
        outcome.says("in.xml:2:1: record 2").says(cause).says("--reject");
        assert_eq!(dir.list("."), ["in.xml"]);
    }
}

#[test]
fn different_values_never_merge() {
    Sandbox::with("<a><r x='1-2' y='3'/><r x='1' y='2-3'/></a>")
        .run("route in.xml --records //r --field x=@x --field y=@y --else {x}-{y}")
        .exits(1)
        .says("the same name");
}

#[test]
fn what_cannot_share_a_file_collides() {
    let dir = Sandbox::with(ORDERS);
    dir.write("other.xml", "<Other><Order/></Other>");
    for (line, cause) in [
        ("route in.xml other.xml --else out", "whole documents"),
        ("route in.xml other.xml --else -", "whole documents"),
        ("route in.xml other.xml --records //Order --else out", "different root"),
        ("split in.xml --records //Order -o out --force", "bare records"),
        ("split in.xml --records //Order --field s=../Header -o {s}", "record 2 of in.xml"),
        ("split in.xml --records //Order --batch 3 -o out", "batches"),
    ] {
        dir.run(line).exits(2).says(cause).says("{n}").says("{file}");
    }
    assert_eq!(dir.list("."), ["in.xml", "other.xml"]);
    dir.run("route in.xml other.xml --records //Order --else out/{n}").exits(0);
    assert_eq!(dir.xml("out/2"), "<Other><Order/></Other>");
}

#[test]
#[cfg(unix)]
fn many_values_need_few_descriptors() {
    let orders = many_orders(2000);
    let dir = Sandbox::with(format!("<All>{orders}{orders}</All>"));
    dir.run_after("ulimit -n 256", "route in.xml --records //Order --field id=@id --else out/{id}")
        .exits(0)
        .closes("4000 records: 4000 to out/{id} (2000 files)");
    (1..=2000).for_each(|id| assert_eq!(dir.ids(&format!("out/{id}")), format!("{id} {id}")));
}

#[test]
#[cfg(unix)]
fn a_descriptor_is_written_to_even_if_a_file_is_behind_it() {
    let dir = Sandbox::with("<a>1</a>");
    dir.write("log", "");
    for (setup, name) in [("exec >>log", "/dev/stdout"), ("exec 3>>log", "/dev/fd/3")] {
        dir.run_after(setup, &format!("extract in.xml --field a=. -o {name}")).exits(0);
    }
    assert_eq!(dir.read("log"), "{\"a\":\"1\"}\n".repeat(2));
}

#[test]
#[cfg(unix)]
fn the_null_device_takes_anything() {
    Sandbox::with(ORDERS).run("split in.xml --records //Order -o /dev/null").exits(0);
}
