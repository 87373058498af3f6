//! Holds the source to the table of modules in `docs/architecture.md`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The top-level modules, from the table's first row to its last.
fn table() -> Vec<String> {
    let page = fs::read_to_string("docs/architecture.md").unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Module |"));
    let cells = rows.map_while(|row| row.split('|').nth(1));
    let names = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    names.filter(|name| !name.contains("::")).map(str::to_owned).collect()
}

/// Each source file's top-level module and path. Unit tests may use any module, and are left out.
fn sources() -> Vec<(String, PathBuf)> {
    let is_test = |name: &Path| ["tests", "crashes"].iter().any(|own| stem(name) == *own);
    let entries = walkdir::WalkDir::new("src").into_iter();
    let paths = entries.filter_entry(|entry| !is_test(entry.path()));
    paths
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|own| own == "rs"))
        .map(|path| (stem(path.iter().nth(1).unwrap().as_ref()).to_owned(), path))
        .filter(|(module, _)| module != "lib" && module != "main")
        .collect()
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// What follows each way to the crate's root in a line of a file so many modules below it.
fn used(line: &str, depth: usize) -> Vec<&str> {
    let roots = ["crate::".to_owned(), "super::".repeat(depth)];
    let rests = roots.iter().flat_map(|root| line.split(root.as_str()).skip(1));
    rests.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next()).collect()
}

#[test]
fn the_table_lists_every_module() {
    let modules: BTreeSet<_> = sources().into_iter().map(|(module, _)| module).collect();
    assert_eq!(BTreeSet::from_iter(table()), modules);
}

#[test]
fn a_module_uses_only_those_above_it() {
    let (table, mut faults, mut uses) = (table(), Vec::new(), 0);
    for (module, path) in sources() {
        let above: Vec<_> = table.iter().take_while(|own| **own != module).collect();
        let depth = path.iter().count() - 1 - usize::from(stem(&path) == "mod");
        let text = fs::read_to_string(&path).unwrap();
        let code = text.lines().take_while(|line| *line != "mod tests {");
        for (number, line) in (1..).zip(code).filter(|(_, own)| !own.trim().starts_with("//")) {
            for name in used(line, depth) {
                uses += 1;
                if name != module && above.iter().all(|own| *own != name) {
                    faults.push(format!("{}:{number}: {}", path.display(), line.trim()));
                }
            }
        }
    }
    assert!(uses > table.len());
    assert!(faults.is_empty(), "these name no module above their own:\n{}", faults.join("\n"));
}
