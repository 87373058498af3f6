//! What is refused before any input is read, and where the caret points.

use xsluice::{ErrorKind, Router, RouterBuilder};

use super::{assert_says, records};

/// In each text of the table, `^` marks the place of the fault.
#[track_caller]
fn assert_refused(builder: impl Fn(&str) -> RouterBuilder, table: &[(&str, &str)]) {
    for (marked, words) in table {
        let (before, after) = marked.split_once('^').unwrap();
        let error = builder(&format!("{before}{after}")).build().err().expect(marked);
        assert_eq!(error.kind(), ErrorKind::Usage, "{error}");
        assert_eq!(error.place().unwrap().column, before.chars().count() as u64 + 1, "{error}");
        assert_says(&error, words);
    }
}

fn field(path: &str) -> RouterBuilder {
    Router::builder().field("f", path)
}

#[test]
fn what_may_leave_the_record_is_refused() {
    let table = [
        ("../a[^last()]", "`last()`"),
        ("é/../^preceding-sibling::b", "`preceding-sibling` axis"),
        ("^ancestor::b", "`ancestor` axis"),
        ("a/^ancestor::d", "`ancestor` axis"),
        ("a/^ancestor::*", "`ancestor` axis"),
        ("a/^following::b", "`following` axis"),
        ("a/../^../b", "may leave the record"),
        (".//a[../^../b]", "may leave the record"),
        ("../a/^../b", "can only start a path"),
        ("../a[^../b]", "a predicate can look only"),
        ("../a[^$n]", "in a predicate"),
        ("^..", "not complete"),
        ("../^comment()", "comments"),
        ("../^node()", "`node()`"),
        ("(../a | ../b)[^2]", "a position"),
        ("^position()", "`$n`"),
        ("^last()", "only in a predicate"),
        ("count(a | ^../b)", "may leave the record"),
        ("a[^lang('en')]", "may leave the record"),
        ("^id('a')", "may leave the record"),
    ];
    assert_refused(|path| records("/d/r").field("f", path), &table);
    assert_refused(field, &[("//^comment()", "outside the root element")]);
    let table = [
        ("/d/r[^last()]", "what follows them"),
        ("(//r)[^last()]", "what follows them"),
        ("/d[a[^last()]]/r", "`last()`"),
        ("/d/r[a[last()] = ^../h]", "only inside its record"),
        ("/d/r[^count(a[last()])]", "a predicate of its own"),
        ("/d/r[a[last()] or ^position() = 1]", "a predicate of its own"),
    ];
    assert_refused(records, &table);
}

#[test]
fn slips_in_a_path_are_pointed_at() {
    let table = [
        ("^", "expected a step"),
        ("a/^", "expected a step"),
        ("a[b^", "expected `]`"),
        ("a[b=^=1]", "not `==`"),
        ("a = ^'x", "never closed"),
        ("a ^b", "expected an operator"),
        ("^cuont(a)", "did you mean `count()`"),
        ("^contains(a)", "does not take 1 argument"),
        ("count(^1)", "a path is needed"),
        ("concat(a[last()], ^cuont(a))", "did you mean `count"),
        ("^$name", "`$file` and `$n`"),
    ];
    assert_refused(field, &table);
}

#[test]
fn records_must_be_elements() {
    let table = [
        ("//a/^@id", "must be elements"),
        ("//a/^text()", "must be elements"),
        ("^count(a)", "a path is needed"),
        ("^../a", "no parent"),
    ];
    assert_refused(records, &table);
}

#[test]
fn slips_in_a_filter_are_pointed_at() {
    let table = [
        ("^totl > 1", "did you mean `total`"),
        ("total ^= 1", "`==`"),
        ("total == ^US", "needs quotes"),
        ("total > 1 ^&& true", "expected `and`"),
        ("total in (1, ^'a')", "one list"),
        ("(total > 1^", "`)`"),
        ("total^", "a comparison"),
    ];
    assert_refused(|filter| Router::builder().field("total", "Total").filter(filter), &table);
}

#[test]
fn endless_nesting_is_refused() {
    for opener in ["(", "a[", "-", "a/", "1+", "not("] {
        assert_says(&field(&opener.repeat(10_000)).build().err().unwrap(), "more than 128 levels");
    }
    let filter = Router::builder().filter("not ".repeat(10_000));
    assert_says(&filter.build().err().unwrap(), "nests more than");
}

#[test]
fn contradictory_settings_are_refused() {
    assert_says(&field("a").property("f").build().err().unwrap(), "two properties");
    assert_says(&field("a").otherwise("x").drop_unmatched().build().err().unwrap(), "both");
}
