//! The manual does what it says. A fenced block's language decides how it is tested:
//!
//! | Language | Test |
//! | --- | --- |
//! | `sh` | A page's blocks run as one script. A command that ends in `# exits N` has that status |
//! | `text` | Its lines are among what the `sh` block before it printed, in that order |
//! | `sh synopsis`, `sh server` | They have placeholders or need a server: the options must exist |
//! | `sh setup` | It calls only other programs, which the test knows or the repository has |
//! | `toml` | `run --check` loads it |
//! | `rust` | It is a part of `excerpts.rs` |
//! | `text diagram` | None |

mod commands;
mod configurations;
mod excerpts;
mod links;
mod page;

pub use commands::checkout;
use page::{Kind, Page};

/// Tests the pages side by side, and reports the faults of all.
fn each_page(test: fn(&Page)) {
    let failed: Vec<_> = std::thread::scope(|scope| {
        let runs: Vec<_> =
            Page::all().map(|page| (page.path.clone(), scope.spawn(move || test(&page)))).collect();
        runs.into_iter().filter_map(|(path, run)| run.join().is_err().then_some(path)).collect()
    });
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
fn the_commands_run_and_print_what_is_shown() {
    each_page(commands::run);
}

#[test]
fn the_commands_that_cannot_run_have_real_options() {
    each_page(commands::parse);
}

#[test]
fn the_configurations_load() {
    each_page(|page| page.blocks_of(Kind::Toml).for_each(configurations::load));
}

#[test]
fn the_rust_is_compiled() {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let excerpts = squeezed(include_str!("excerpts.rs"));
    for page in Page::all() {
        for block in page.blocks_of(Kind::Rust) {
            assert!(
                excerpts.contains(&squeezed(&block.text)),
                "{}: not in excerpts.rs",
                block.place
            );
        }
    }
}

#[test]
fn no_page_has_the_marks_of_a_merge() {
    for page in Page::all() {
        assert!(!page.prose.contains("\n<<<<<<< "), "{}", page.path);
    }
}

#[test]
#[should_panic(expected = "new.md:2: no test knows a block of `yaml`")]
fn a_block_of_an_unknown_kind_fails() {
    Page::parse("new.md", "Text\n```yaml\na: 1\n```\n").blocks_of(Kind::Toml).count();
}

#[test]
#[should_panic(expected = "new.md:4: \"2 files\" is not in")]
fn an_output_that_is_not_printed_fails() {
    let page = "```sh\nxsluice check corpus/orders.xml\n```\n```text\n2 files\n```\n";
    commands::run(&Page::parse("new.md", page));
}

#[test]
#[should_panic(expected = "new.md:1: `xsluice check` has no `--max`")]
fn an_option_that_does_not_exist_fails() {
    commands::parse(&Page::parse("new.md", "```sh synopsis\nxsluice check FILE [--max N]\n```\n"));
}
