//! The examples in the help of `run`.

use crate::manual::checkout;

#[test]
fn the_examples_in_the_help_run() {
    let dir = checkout();
    let help = dir.run("run --help").exits(0).stdout;
    let ending =
        help.lines().filter(|line| line.starts_with("  xsluice") && !line.contains("--log"));
    let script: Vec<_> = ending.collect();
    assert_eq!(script.len(), 2);
    let setup = "cd examples/orders; mkdir in; cp samples/monday.xml in";
    dir.shell(&format!("{setup}\n{}", script.join("\n")))
        .exits(0)
        .closes("1 received, 4 delivered");
}
