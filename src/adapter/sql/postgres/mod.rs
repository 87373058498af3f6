//! PostgreSQL. Values travel as text, so the server converts them to and from every type.

mod lookup;
mod pool;
mod store;
mod types;

use std::pin::pin;

use bytes::Bytes;
use deadpool_postgres::{Client, Transaction};
use futures_util::{SinkExt, StreamExt, TryStreamExt, stream};
pub(crate) use lookup::PostgresLookup;
use pool::Fault;
pub(super) use pool::Postgres;
pub(crate) use store::StoreServer;
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::types::{BorrowToSql, Type};

use super::sender::Table;
use super::{Database, Dialect, Page, Target, Value, Values, refusal};
use crate::adapter::Rows;
use crate::error::Result;

/// Statements that are sent before the first is answered.
const PIPELINE: usize = 512;
const CHUNK: usize = 64 << 10;

/// The SQLSTATEs that blame a row: its cardinality, data, a constraint, a trigger, a view's check,
/// its size, or an exception that a function raises.
const OF_ROW: &[&str] = &["21", "22", "23", "27", "44", "54", "P0"];
/// The server's routines that do so under any code: row security, and `RAISE`.
const ROW_CHECKS: &[&str] = &["ExecWithCheckOptions", "exec_stmt_raise"];
/// Those of a clash with another transaction, which smaller ones get past.
const OF_CLASH: &[&str] = &["40"];
const OF_DUPLICATE: &[&str] = &["23505", "23P01"];

/// COPY refuses views and row security, and passes over rules.
const CAN_COPY: &str = "SELECT relkind IN ('r', 'p') AND NOT relrowsecurity AND NOT relhasrules \
                        FROM pg_catalog.pg_class WHERE oid = $1::text::regclass";

impl Database for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn writers(&self) -> usize {
        4
    }

    fn select(&self, query: &str) -> Result<Page> {
        self.with("run `query`", async |client| {
            // Only this tells the types, and only a simple query gives text.
            let described = self.soon(client.prepare(query)).await?;
            let columns = described.columns().iter();
            let columns =
                columns.map(|own| (own.name().to_owned(), types::respelling(own.type_())));
            let mut page = Page { columns: columns.collect(), ..Page::default() };
            let mut answers = pin!(self.soon(client.simple_query_raw(query)).await?);
            while let Some(answer) = self.soon(answers.try_next()).await? {
                if let SimpleQueryMessage::Row(row) = answer
                    && !page.is_full()
                {
                    let text = |own: &str| Value::Text(own.as_bytes().to_vec().into());
                    let value = |at| row.try_get(at).map(|own| own.map_or(Value::Null, text));
                    let values = (0..page.columns.len()).map(value).collect::<Result<_, _>>();
                    page.push(values.map_err(Fault::Server)?);
                }
            }
            Ok(page)
        })
    }

    fn mark(&self, mark: &str, rows: &[Values<'_>], check: (&str, &Values<'_>)) -> Result<bool> {
        self.with("run `mark`", async |client| {
            let transaction = self.soon(client.transaction()).await?;
            self.run(&transaction, mark, rows.iter().map(|row| row.iter().copied())).await?;
            match self.soon(transaction.execute_raw(check.0, check.1.iter().copied())).await? {
                0 => self.soon(transaction.commit()).await.map(|()| true),
                _ => self.soon(transaction.rollback()).await.map(|()| false),
            }
        })
    }

    fn write(&self, target: &Target, rows: &Rows<'_>) -> Result<()> {
        self.with("write rows", async |client| match self.write_all(client, target, rows).await {
            Err(fault)
                if fault.is_of(OF_ROW)
                    || fault.is_from(ROW_CHECKS)
                    || fault.is_of(OF_CLASH) && rows.iter().len() > 1 =>
            {
                Ok(Err(refusal(&fault.cause())))
            }
            outcome => outcome.map(Ok),
        })?
    }
}

impl Postgres {
    async fn write_all(
        &self,
        client: &mut Client,
        target: &Target,
        rows: &Rows<'_>,
    ) -> Result<(), Fault> {
        if let Some(table) = &target.table {
            // Not from the cache, as a column's type may have changed.
            let insert = self.soon(client.prepare(&target.statement)).await?;
            let can_copy = self.soon(client.prepare_cached(CAN_COPY)).await?;
            if self.soon(client.query_one_scalar(&can_copy, &[&table.name])).await? {
                match self.copy(client, table, insert.params(), target, rows).await {
                    Err(fault) if table.skips_duplicates && fault.is_of(OF_DUPLICATE) => {}
                    outcome => return outcome,
                }
            }
        }
        let transaction = self.soon(client.transaction()).await?;
        self.run(&transaction, &target.statement, rows.iter().map(|row| target.values(row)))
            .await?;
        self.soon(transaction.commit()).await
    }

    /// The server works on each chunk while the next is written.
    async fn copy(
        &self,
        client: &Client,
        Table { name, columns, .. }: &Table,
        types: &[Type],
        target: &Target,
        rows: &Rows<'_>,
    ) -> Result<(), Fault> {
        let copy = format!("COPY {name} ({columns}) FROM STDIN");
        let copy = self.soon(client.prepare_cached(&copy)).await?;
        let mut sink = pin!(self.soon(client.copy_in::<_, Bytes>(&copy)).await?);
        let mut rows = rows.iter().peekable();
        while rows.peek().is_some() {
            let mut chunk = Vec::with_capacity(CHUNK + 1024);
            while chunk.len() < CHUNK
                && let Some(row) = rows.next()
            {
                types::write_line(&mut chunk, target.values(row).zip(types));
            }
            self.soon(sink.send(chunk.into())).await?;
        }
        self.soon(sink.finish()).await.map(drop)
    }

    /// Runs a statement for each row, in order.
    async fn run(
        &self,
        transaction: &Transaction<'_>,
        statement: &str,
        rows: impl Iterator<Item = impl ExactSizeIterator<Item: BorrowToSql>>,
    ) -> Result<(), Fault> {
        let statement = self.soon(transaction.prepare(statement)).await?;
        let runs = stream::iter(rows).map(|row| transaction.execute_raw(&statement, row));
        let mut answers = pin!(runs.buffered(PIPELINE));
        while self.soon(answers.try_next()).await?.is_some() {}
        Ok(())
    }
}
