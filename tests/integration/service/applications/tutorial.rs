//! The tutorial, the reference's examples and the help's.

use crate::commands::sandbox::Sandbox;

/// Holds a copy of `examples/orders`, in that place.
fn checkout() -> Sandbox {
    let dir = Sandbox::new();
    for name in ["app.toml", "invoice.xsl", "samples/monday.xml", "samples/tuesday.xml"] {
        let name = format!("examples/orders/{name}");
        dir.write(&name, std::fs::read(&name).unwrap());
    }
    dir
}

/// The fenced blocks of a page, each with its language.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

/// Its `sh` blocks run, and each `text` block must be among what they print.
#[test]
fn the_tutorial_does_what_it_says() {
    let page = std::fs::read_to_string("docs/service.md").unwrap();
    let of = |language| blocks(&page).filter(move |block| block.0 == language).map(|block| block.1);
    let dir = checkout();
    let script: String = of("sh").collect();
    let printed = dir.shell(&format!("exec 2>&1; set +e\n{script}")).stdout;
    let mut rest = &*printed;
    for line in of("text").flat_map(str::lines) {
        rest = rest.split_once(line).unwrap_or_else(|| panic!("{line:?} is not in:\n{printed}")).1;
    }
    let shown = of("toml").next().unwrap();
    assert_eq!(shown, std::fs::read_to_string("examples/orders/app.toml").unwrap());
}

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
