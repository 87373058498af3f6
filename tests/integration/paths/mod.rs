//! Paths, namespaces and filters, through the library.

mod agreement;
mod headers;
mod model;
mod namespaces;
mod refusals;
mod routing;
mod trees;
mod values;

use xsluice::{Error, Record, Result, Router, RouterBuilder};

const NULL: &str = "(null)";

/// What `view` makes of each record. Pushing the input in tiny pieces must give the same outcome.
fn each(router: &Router, xml: &str, view: impl Fn(Record<'_>) -> String) -> Result<Vec<String>> {
    let mut session = router.session();
    let mut run = |piece: Option<usize>| {
        let mut seen = Vec::new();
        let mut keep = |record: Record<'_>| {
            seen.push(view(record));
            Ok(())
        };
        match piece {
            None => session.route(xml.as_bytes(), &mut keep)?,
            Some(size) => {
                xml.as_bytes().chunks(size).try_for_each(|bytes| session.push(bytes, &mut keep))?;
                session.finish(&mut keep)?;
            }
        }
        Ok(seen)
    };
    let gist = |outcome: &Result<Vec<String>>| {
        outcome.as_ref().cloned().map_err(|error| (error.message().to_owned(), error.offset()))
    };
    let whole = run(None);
    for size in [1, 7] {
        assert_eq!(gist(&run(Some(size))), gist(&whole), "in pieces of {size}: {xml}");
    }
    whole
}

/// The value of `path` for each record.
fn column(builder: RouterBuilder, path: &str, xml: &str) -> Result<Vec<String>> {
    each(&builder.field("f", path).build()?, xml, |record| record.get("f").unwrap_or(NULL).into())
}

fn records(path: &str) -> RouterBuilder {
    Router::builder().records(path)
}

/// Checks each path's values, which are joined by commas.
#[track_caller]
fn assert_columns(builder: RouterBuilder, xml: &str, table: &[(&str, &str)]) {
    for (path, expected) in table {
        assert_eq!(column(builder.clone(), path, xml).unwrap().join(","), *expected, "{path}");
    }
}

#[track_caller]
fn assert_says(error: &Error, words: &str) {
    assert!(error.to_string().contains(words), "no `{words}` in: {error}");
}
