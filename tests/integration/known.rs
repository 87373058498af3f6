//! Holds a suite's failures against the list of those that are known.

use std::collections::BTreeMap;

/// The first column of `list` has ids, separated by spaces.
pub fn expect_only<'a>(list: &'a str, mut failures: BTreeMap<&'a str, String>, total: usize) {
    println!("{} of {total} pass", total - failures.len());
    let listed = list.lines().skip(1).flat_map(|line| line.split('\t').next().unwrap().split(' '));
    let passing: Vec<_> = listed.filter(|id| failures.remove(*id).is_none()).collect();
    failures.iter().for_each(|(id, how)| println!("{id}: {how}"));
    assert!(failures.is_empty(), "{} cases fail and are not listed", failures.len());
    assert!(passing.is_empty(), "these are listed and pass: {passing:?}");
}
