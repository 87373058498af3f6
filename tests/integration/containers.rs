//! Compressed inputs and outputs, against the standard tools. A tool that is absent is passed over.

use std::fs;

use crate::commands::sandbox::{ORDERS, Sandbox, many_orders};

/// An extension, and the commands that compress `in.xml` and decompress a file to standard output.
const TOOLS: [(&str, &str, &str); 5] = [
    ("gz", "gzip -c in.xml", "gzip -dc"),
    ("zst", "zstd -c in.xml", "zstd -dc"),
    ("bz2", "bzip2 -1 -c in.xml", "bzip2 -dc"),
    ("xz", "xz -1 -c in.xml", "xz -dc"),
    ("zip", "zip -q - in.xml", "unzip -p"),
];
const IDS: &str = "--records //Order --field id=@id --format csv";

fn tool(sandbox: &Sandbox, line: &str) -> Option<Vec<u8>> {
    let mut words = line.split(' ');
    let output = sandbox.program(words.next()?).args(words).output();
    let output = output.inspect_err(|error| eprintln!("passing over `{line}`: {error}")).ok()?;
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    Some(output.stdout)
}

#[test]
fn what_the_standard_tools_write_is_read_whatever_its_name() {
    let sandbox = Sandbox::with(many_orders(20_000));
    let expected = sandbox.run(&format!("extract in.xml {IDS}")).exits(0).stdout;
    for bytes in TOOLS.iter().filter_map(|(_, compress, _)| tool(&sandbox, compress)) {
        sandbox.write("data", bytes);
        for threads in [1, 3] {
            let line = format!("extract data {IDS} --threads {threads}");
            sandbox.run(&line).exits(0).prints(&expected);
        }
    }
}

#[test]
fn a_file_that_is_cut_short_is_the_inputs_fault_and_leaves_no_output() {
    let sandbox = Sandbox::with(many_orders(20_000));
    for bytes in TOOLS.iter().filter_map(|(_, compress, _)| tool(&sandbox, compress)) {
        sandbox.write("data", &bytes[..bytes.len() - 30]);
        sandbox.run(&format!("extract data {IDS} -o out.gz")).exits(1).says("cut short");
        assert_eq!(sandbox.list(""), ["data", "in.xml"]);
    }
}

#[test]
fn an_encrypted_entry_is_refused() {
    let sandbox = Sandbox::with(ORDERS);
    if tool(&sandbox, "zip -q -P secret in.zip in.xml").is_some() {
        sandbox.run("check in.zip").exits(1).says("encrypted");
    }
}

#[test]
fn outputs_are_compressed_by_their_extension() {
    let sandbox = Sandbox::with(many_orders(15_000));
    sandbox.run("route in.xml --records //Order --to plain.xml true").exits(0);
    let plain = sandbox.read("plain.xml");
    for (extension, _, decompress) in TOOLS {
        let name = format!("out.xml.{}", extension.to_uppercase());
        sandbox.run(&format!("route in.xml --records //Order --to {name} true")).exits(0);
        assert!(fs::metadata(sandbox.path(&name)).unwrap().len() < plain.len() as u64 / 10);
        sandbox.run(&format!("check {name}")).exits(0);
        let content = tool(&sandbox, &format!("{decompress} {name}"));
        assert!(content.is_none_or(|content| content == plain.as_bytes()), "{name}");
    }
}

#[test]
fn an_empty_output_is_still_a_compressed_file() {
    let sandbox = Sandbox::with(ORDERS);
    for (extension, _, decompress) in TOOLS {
        let options = "--records //Order --field id=@id --where false --format jsonl";
        sandbox.run(&format!("extract in.xml {options} -o out.{extension}")).exits(0);
        assert!(fs::metadata(sandbox.path(&format!("out.{extension}"))).unwrap().len() > 0);
        let content = tool(&sandbox, &format!("{decompress} out.{extension}"));
        assert!(content.is_none_or(|content| content.is_empty()));
    }
}

#[test]
#[cfg(unix)]
fn many_compressed_outputs_share_few_descriptors_and_take_the_inputs_stem() {
    let sandbox = Sandbox::with(many_orders(600));
    sandbox.run("route in.xml --to day.xml.gz true").exits(0);
    for (extension, ..) in TOOLS {
        let options = "--records //Order --field 'k=@id mod 200'";
        let line = format!("route day.xml.gz {options} --to out/{{file}}-{{k}}.{extension} true");
        sandbox.run_after("ulimit -n 100", &line).exits(0);
        let line = format!("extract out/day-199.{extension} {IDS}");
        sandbox.run(&line).exits(0).prints("id\n199\n399\n599\n");
    }
}
