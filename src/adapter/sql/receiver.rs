//! Polling a query: a page of rows is committed, then marked, and then forgotten.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::document::{Shape, spelled};
use super::statement::{Statement, quoted};
use super::{Database, Page, Value, Values};
use crate::adapter::remote::listen;
use crate::adapter::settings::without_secrets;
use crate::adapter::{Address, Arrival, Identity, Intake, Receiver, Running, Settings, Verdict};
use crate::error::{Error, ErrorKind, Result, printable};
use crate::message::{Content, Message};

const MOST_ROWS: usize = 1000;
/// A page's keys are the parameters of one statement, and SQLite takes 32,766.
const MOST_KEYS: usize = 32;
/// For an identity that a crash has kept from being forgotten.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

pub(super) struct SqlReceiver(Arc<Poll>);

struct Poll {
    database: Box<dyn Database>,
    name: String,
    /// Sets its identities apart from those of other locations.
    seed: u64,
    query: String,
    mark: Statement,
    key: Vec<String>,
    shape: Shape,
    interval: Duration,
}

#[derive(Default)]
struct Progress {
    /// The identities of the rows that are committed, and not known to be marked, with their fingerprints.
    unmarked: HashMap<String, u64>,
    /// Those that an earlier run may have marked and not forgotten, once they have been asked for.
    inherited: Option<Vec<String>>,
    /// Fewer rows than the most, after a page of large ones.
    limit: Option<usize>,
}

impl SqlReceiver {
    pub fn new(database: Box<dyn Database>, from: &Address, keys: &Settings<'_>) -> Result<Self> {
        let sql = |key, need| {
            keys.required(key, need)?.parse(|text| Statement::parse(text, database.dialect()))
        };
        let mistake = |key, message| Err(keys.blame(key, Error::usage(message)));
        let query = sql("query", "`query` is missing: the SELECT that gives the rows to receive")?;
        let mark = sql("mark", "`mark` is missing: the statement that takes a row out of `query`")?;
        let key = keys.texts("key")?;
        if !query.names.is_empty() {
            return mistake("query", "`query` can have no parameters");
        } else if mark.names.is_empty() {
            return mistake("mark", "`mark` must name its row by a parameter, as in `id = :id`");
        } else if !(1..=MOST_KEYS).contains(&key.len()) {
            return mistake("key", "`key` must name the 1 to 32 columns that tell rows apart");
        }
        Ok(Self(Arc::new(Poll {
            name: from.shown().to_owned(),
            seed: xxh3_64((without_secrets(from.text()) + &query.sql).as_bytes()),
            query: query.sql,
            shape: Shape::read(keys)?,
            interval: keys.time_limit("poll", Duration::from_secs(5))?,
            database,
            mark,
            key,
        })))
    }
}

impl Receiver for SqlReceiver {
    fn properties(&self) -> Vec<String> {
        Vec::new()
    }

    fn start(&self, intake: Arc<dyn Intake>) -> Result<Running> {
        let (poll, mut progress) = (Arc::clone(&self.0), Progress::default());
        listen(intake, move |intake, (): &mut ()| {
            Ok(if poll.take(intake, &mut progress)? { Duration::ZERO } else { poll.interval })
        })
    }

    fn take_once(&self, intake: &dyn Intake) -> Result<()> {
        let mut progress = Progress::default();
        while intake.pause().is_none() && self.0.take(intake, &mut progress)? {}
        Ok(())
    }
}

impl Poll {
    /// Takes a page, and returns whether there may be another.
    fn take(&self, intake: &dyn Intake, progress: &mut Progress) -> Result<bool> {
        let limit = progress.limit.unwrap_or(MOST_ROWS);
        // As a subquery it cannot be a DELETE, which would lose its rows in a crash.
        let query = format!("SELECT * FROM ({}) AS q LIMIT {limit}", self.query);
        if progress.inherited.is_none() {
            progress.inherited = Some(intake.known(&self.prefix())?);
        }
        let page = self.database.select(&query)?;
        let has_more = page.is_full() || page.rows.len() == limit;
        progress.limit = has_more.then(|| MOST_ROWS.min(page.rows.len() * 2));
        let (keys, marks) =
            (page.values(&self.key, "key")?, page.values(&self.mark.names, "mark")?);
        let identities = keys.iter().map(|key| self.identity(key)).collect::<Result<Vec<_>>>()?;
        let selected: HashSet<_> = identities.iter().collect();
        if selected.len() < identities.len() {
            return Err(trouble("`query` gives two rows with the same `key`".into()));
        }
        if !has_more {
            // A mark may have worked although its answer was lost.
            let known = progress.unmarked.keys().chain(progress.inherited.iter().flatten());
            let gone: Vec<_> = known.filter(|own| !selected.contains(own)).cloned().collect();
            progress.forget(intake, &gone)?;
            progress.inherited = Some(Vec::new());
        }
        if identities.is_empty() {
            return Ok(false);
        }
        self.commit(intake, &page, &identities, progress)?;
        if !self.database.mark(&self.mark.sql, &marks, (&self.check(keys.len()), &keys.concat()))? {
            let message = "`mark` leaves a row among those that `query` selects, so it is undone";
            return Err(trouble(message.into()));
        }
        progress.forget(intake, &identities).map(|()| has_more)
    }

    fn commit(
        &self,
        intake: &dyn Intake,
        page: &Page,
        identities: &[String],
        progress: &mut Progress,
    ) -> Result<()> {
        let bodies = self.shape.bodies(page)?.into_iter();
        let messages = bodies.map(|body| (xxh3_64(&body), Content::from_bytes(body)));
        let mut fresh: Vec<_> = identities.iter().zip(messages).collect();
        let committed = Vec::from_iter(fresh.iter().map(|(key, own)| (key.to_string(), own.0)));
        fresh.retain(|(key, own)| progress.unmarked.get(*key) != Some(&own.0));
        while !fresh.is_empty() {
            let arrivals = fresh.iter().map(|(key, (fingerprint, content))| {
                let (key, fingerprint) = (key.to_string(), *fingerprint);
                let identity = Some(Identity { key, fingerprint, lifetime: Some(LIFETIME) });
                Arrival { identity, ..Message::new(&self.name, content.clone()).into() }
            });
            let mut receipts = intake.receive(arrivals.collect())?.into_iter();
            // Before a crash that key had other values, so this may be another row.
            fresh.retain(|_| receipts.next().is_some_and(|own| own.verdict == Verdict::KeyReused));
            progress.forget(intake, &Vec::from_iter(fresh.iter().map(|own| own.0.clone())))?;
        }
        progress.unmarked.extend(committed);
        Ok(())
    }

    fn identity(&self, key: &Values<'_>) -> Result<String> {
        let mut digest = Xxh3::with_seed(self.seed);
        for (value, name) in key.iter().zip(&self.key) {
            if matches!(value, Value::Null) {
                return Err(trouble(format!("a row's key `{}` is null", printable(name))));
            }
            let (bytes, _) = spelled(value, None);
            digest.update(&(bytes.len() as u64).to_le_bytes());
            digest.update(&bytes);
        }
        Ok(format!("{}{:032x}", self.prefix(), digest.digest128()))
    }

    fn prefix(&self) -> String {
        format!("sql/{:016x}/", self.seed)
    }

    /// Selects something if the query still gives one of `count` keys.
    fn check(&self, count: usize) -> String {
        let (dialect, width) = (self.database.dialect(), self.key.len());
        let columns = Vec::from_iter(self.key.iter().map(|name| format!("q.{}", quoted(name))));
        let keys = Vec::from_iter((0..count).map(|row| dialect.tuple(row * width, width)));
        let (query, columns, keys) = (&self.query, columns.join(", "), keys.join(", "));
        format!("SELECT 1 FROM ({query}) AS q WHERE ({columns}) IN ({keys}) LIMIT 1")
    }
}

impl Progress {
    fn forget(&mut self, intake: &dyn Intake, identities: &[String]) -> Result<()> {
        if !identities.is_empty() {
            intake.forget(identities)?;
            identities.iter().for_each(|own| _ = self.unmarked.remove(own));
        }
        Ok(())
    }
}

impl Page {
    /// `key` is the one that names the column.
    pub(super) fn position(&self, column: &str, key: &str) -> Result<usize> {
        let names = || self.columns.iter().map(|(name, _)| name.as_str());
        names().position(|name| name == column).ok_or_else(|| {
            let known = Vec::from_iter(names()).join(", ");
            trouble(printable(&format!("`{key}` names `{column}`, but `query` gives only {known}")))
        })
    }

    /// What each row has in some columns.
    fn values(&self, columns: &[String], key: &str) -> Result<Vec<Values<'_>>> {
        let positions = columns.iter().map(|name| self.position(name, key));
        let positions = positions.collect::<Result<Vec<_>>>()?;
        Ok(self.rows.iter().map(|row| positions.iter().map(|at| &row[*at]).collect()).collect())
    }
}

/// It passes when the table or the configuration is put right.
fn trouble(message: String) -> Error {
    Error::new(ErrorKind::Io, message)
}
