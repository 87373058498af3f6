//! The manual's command lines.

use std::path::Path;

use super::page::{Block, Kind, Page, files};
use crate::commands::sandbox::Sandbox;

const END_OF_BLOCK: &str = "-- end of block --";
/// `cargo run` stands for the command, and Cargo is not called otherwise.
const PRELUDE: &str = r#"exec 2>&1 </dev/null; set -o pipefail
trap 'echo "status $?: $BASH_COMMAND"' ERR
cargo() { [ "$1 $2 $3" = "run --release --" ] && shift 3 && xsluice "$@"; }
"#;
const OTHER_PROGRAMS: [&str; 8] =
    ["cargo", "cp", "curl", "flock", "mv", "ssh-keygen", "ssh-keyscan", "sudo"];

/// A copy of `corpus` and `examples`, without what running the examples has left there.
pub fn checkout() -> Sandbox {
    let dir = Sandbox::new();
    let is_left_over = |path: &str| {
        let folder = path.split('/').nth(2).filter(|_| path.matches('/').count() > 2);
        path.starts_with("examples/") && folder.is_some_and(|name| name != "samples")
    };
    for path in files(&["corpus", "examples"]).filter(|path| !is_left_over(path)) {
        dir.write(&path, std::fs::read(&path).unwrap());
    }
    dir
}

fn script(block: &Block) -> String {
    let lines = block.text.lines().map(|line| match line.split_once("# exits ") {
        Some((command, status)) => format!("{command} && exit 1 || [ $? = {status} ]\n"),
        None => format!("{line}\n"),
    });
    format!("{}echo '{END_OF_BLOCK}'\n", lines.collect::<String>())
}

pub fn run(page: &Page) {
    let scripts: String = page.blocks_of(Kind::Script).map(script).collect();
    let printed = match &*scripts {
        "" => String::new(),
        _ => checkout().shell(&format!("{PRELUDE}{scripts}")).stdout,
    };
    let (mut later, mut current) = (&*printed, "");
    for block in &page.blocks {
        let place = &block.place;
        match block.kind() {
            Kind::Script => {
                let parts = later.split_once(END_OF_BLOCK);
                (current, later) = parts.unwrap_or_else(|| panic!("{place} failed:\n{later}"));
            }
            Kind::Output => {
                for line in block.text.lines() {
                    let parts = current.split_once(line);
                    let missing = || panic!("{place}: {line:?} is not in:\n{current}");
                    current = parts.unwrap_or_else(missing).1;
                }
            }
            _ => current = "",
        }
    }
}

pub fn parse(page: &Page) {
    let lines = |block: &Block| block.text.replace("\\\n", " ");
    for block in page.blocks_of(Kind::Unrunnable) {
        lines(block).lines().for_each(|line| check_options(&block.place, line));
    }
    for span in page.spans().0.into_iter().filter(|span| span.starts_with("xsluice ")) {
        check_options(&page.path, span);
    }
    for block in page.blocks_of(Kind::Setup) {
        for command in lines(block).lines().flat_map(|line| line.split("&&")) {
            let program = command.split_whitespace().find(|word| !word.contains('=')).unwrap();
            let is_known = OTHER_PROGRAMS.contains(&program) || Path::new(program).is_file();
            assert!(is_known, "{}: `{program}` is no part of a set-up", block.place);
        }
    }
}

/// The line's command exists, and its help has each option and each of a choice such as `a|b`.
fn check_options(place: &str, line: &str) {
    let line = line.split(" #").next().unwrap().strip_prefix("xsluice ");
    let line = line.unwrap_or_else(|| panic!("{place}: a line does not call xsluice"));
    let words = || line.split([' ', '\n', '[', ']']).filter(|word| !word.is_empty());
    let depth = if line.starts_with("flat ") { 2 } else { 1 };
    let command = words().take(depth).collect::<Vec<_>>().join(" ");
    let help = Sandbox::new().run(&format!("{command} --help")).stdout;
    assert!(help.contains("Usage:"), "{place}: there is no `xsluice {command}`");
    let known: Vec<_> = help.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let named = words().filter(|word| word.starts_with('-') || word.contains('|'));
    for word in named.flat_map(|word| word.split('|')).filter(|word| word.len() > 1) {
        assert!(known.contains(&word), "{place}: `xsluice {command}` has no `{word}`");
    }
}
