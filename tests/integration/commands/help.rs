//! `--help`, the man page and completions.

use super::sandbox::{ORDERS, Outcome, Sandbox, stylesheet};

#[test]
#[cfg(unix)]
fn the_examples_run() {
    for command in ["inspect", "check", "extract", "route", "split", "map"] {
        let dir = Sandbox::new();
        for name in ["orders.xml", "in/a.xml", "in/b.xml"] {
            dir.write(name, ORDERS);
        }
        dir.write("invoices.xsl", stylesheet("<xsl:param name='currency'/>"));
        let schema =
            "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='Orders'/></schema>";
        dir.write("xsd/orders.xsd", schema);
        let help = dir.run(&format!("{command} --help")).exits(0).stdout;
        let (_, examples) = help.split_once("Examples:").expect(command);
        assert!(examples.contains(&format!("xsluice {command} ")));
        dir.shell(examples).exits(0);
    }
}

#[test]
fn the_help_shows_the_placeholder_for_numbers() {
    let help = Sandbox::new().run("split --help").exits(0).stdout;
    assert!(help.contains("{n},") && help.contains("parts/{n}.xml"), "{help}");
}

#[test]
fn the_man_page_has_every_commands_options_and_examples() {
    let page = Sandbox::new().run("man").exits(0).stdout.replace("\\-", "-");
    for text in [".TH xsluice 1", "XSLUICE INSPECT", "--drop-unmatched", "--batch 1000"] {
        assert!(page.contains(text), "{text}");
    }
    assert_eq!(page.matches("Deepest nesting").count(), 1);
}

#[test]
fn completions_know_the_options() {
    let dir = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let Outcome { stdout, .. } = dir.run(&format!("completions {shell}")).exits(0);
        assert!(stdout.contains("inspect") && stdout.contains("drop-unmatched"), "{shell}");
    }
    dir.run("completions nonesuch").exits(2).says("bash");
}
