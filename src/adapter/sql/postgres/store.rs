//! The client of a shared store's database.

use std::cell::{Cell, RefCell};
use std::error::Error as StdError;
use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use deadpool_postgres::{Client as Connection, Connect, Manager, ManagerConfig};
use futures_util::TryStreamExt;
use futures_util::future::{BoxFuture, try_join_all};
use tokio::task::JoinHandle;
use tokio_postgres::tls::{MakeTlsConnect, TlsConnect};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{AsyncMessage, Config, NoTls, Row, Socket};

use super::pool::{Fault, Login, Postgres};
use crate::adapter::remote::runtime;
use crate::adapter::{Address, Settings};
use crate::error::{Error, Result};
use crate::messagebox::database::{AMONG, Engine, Record, Value, values};
use crate::messagebox::lease::{LeaseId, lost_lease};
use crate::messagebox::shared::{Client, Server, Standing};

/// Statements that are sent before the first is answered.
const PIPELINE: usize = 512;
/// However short the lease, a commit may wait this long for its turn.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);
/// The lock at which commits take turns.
const TURN: &str = "SELECT pg_advisory_xact_lock(hashtext('xsluice'), hashtext(current_schema()))";

type Conversion<T> = Result<T, Box<dyn StdError + Sync + Send>>;

pub(crate) struct StoreServer {
    login: Login,
    schema: String,
}

impl StoreServer {
    /// Reads the key `schema` too.
    pub fn new(address: &Address, settings: &Settings<'_>) -> Result<Self> {
        let schema = settings.text("schema")?.unwrap_or_else(|| "xsluice".to_owned());
        let is_plain = |c: char| matches!(c, 'a'..='z' | '0'..='9' | '_');
        if !(1..=63).contains(&schema.len()) || !schema.chars().all(is_plain) {
            let message = "a schema's name has up to 63 small letters, digits and `_`";
            return Err(settings.blame("schema", Error::usage(message)));
        }
        Ok(Self { login: Login::read(address, settings)?, schema })
    }

    fn login(&self, standing: &Standing, timeout: Duration) -> Login {
        let mut login = self.login.clone();
        login.server.timeout = login.server.timeout.min(timeout);
        login.config.application_name(&standing.caller);
        // A host that stalls in a commit must not keep the turn. Each question has its index, and
        // a plan that was made while the queues were empty would not use it.
        login.options += &format!(
            " -c search_path=\"{}\" -c idle_in_transaction_session_timeout={} -c synchronous_commit=on \
             -c default_transaction_isolation=read\\ committed -c lock_timeout=0 \
             -c enable_seqscan=off -c enable_bitmapscan=off -c jit=off",
            self.schema,
            (standing.term / 2).as_millis().min(i32::MAX as u128),
        );
        login
    }
}

impl Server for StoreServer {
    fn shown(&self) -> String {
        let Login { server, config, .. } = &self.login;
        let database = config.get_dbname().or(config.get_user()).unwrap_or_default();
        format!("postgres://{}:{}/{database} (schema {})", server.host, server.port, self.schema)
    }

    fn client(&self, standing: &Arc<Standing>) -> Result<Box<dyn Client>> {
        let pool = self.login(standing, standing.term.max(LEAST_PATIENCE)).pool()?;
        let (schema, standing) = (self.schema.clone(), Arc::clone(standing));
        let listen = |config, tls| {
            let (channel, standing) = (schema.clone(), Arc::clone(&standing));
            let usual = ManagerConfig::default();
            match tls {
                Some(tls) => {
                    Manager::from_connect(config, Listen { tls, channel, standing }, usual)
                }
                None => {
                    Manager::from_connect(config, Listen { tls: NoTls, channel, standing }, usual)
                }
            }
        };
        let listener = self.login(&standing, standing.term / 2).pool_by(listen)?;
        Ok(Box::new(Pools { pool: pool.into(), listener: listener.into(), schema, standing }))
    }
}

struct Pools {
    pool: Arc<Postgres>,
    listener: Arc<Postgres>,
    schema: String,
    standing: Arc<Standing>,
}

impl Pools {
    fn link(&self, pool: &Arc<Postgres>) -> Box<dyn Engine> {
        let (pool, standing) = (Arc::clone(pool), Arc::clone(&self.standing));
        let (is_in_transaction, kept, put_off) = Default::default();
        Box::new(Link { pool, standing, is_in_transaction, kept, put_off })
    }
}

impl Client for Pools {
    fn engine(&self) -> Box<dyn Engine> {
        self.link(&self.pool)
    }

    fn listener(&self) -> Box<dyn Engine> {
        self.link(&self.listener)
    }

    fn create(&self, script: &str) -> Result<()> {
        let (pool, schema) = (&self.pool, &self.schema);
        pool.with("create the store", async |connection| {
            let lock = "SELECT pg_advisory_xact_lock(hashtext('xsluice'), 0)";
            pool.soon(connection.batch_execute(&format!("BEGIN; {lock}"))).await?;
            // Not by `to_regclass`, whose cache may not know what was made during the wait.
            let look = "SELECT (SELECT count(*) FROM pg_tables WHERE schemaname = nspname AND tablename = 'store')
                        FROM pg_namespace WHERE nspname::text = $1";
            let found = pool.soon(connection.query_opt(look, &[schema])).await?;
            // To make a schema takes a privilege, even with IF NOT EXISTS.
            let steps = match found.map(|row| row.get::<_, i64>(0)) {
                None => format!("CREATE SCHEMA \"{schema}\"; {script}"),
                Some(0) => script.to_owned(),
                Some(_) => String::new(),
            };
            pool.soon(connection.batch_execute(&format!("{steps}; COMMIT"))).await
        })
    }
}

/// Makes connections that listen to a channel.
struct Listen<T> {
    tls: T,
    channel: String,
    standing: Arc<Standing>,
}

impl<T> Connect for Listen<T>
where
    T: MakeTlsConnect<Socket, Stream: Send, TlsConnect: Send> + Clone + Send + Sync + 'static,
    <T::TlsConnect as TlsConnect<Socket>>::Future: Send,
{
    fn connect(
        &self,
        config: &Config,
    ) -> BoxFuture<'_, Result<(tokio_postgres::Client, JoinHandle<()>), tokio_postgres::Error>>
    {
        let (config, standing) = (config.clone(), Arc::clone(&self.standing));
        Box::pin(async move {
            let (client, mut connection) = config.connect(self.tls.clone()).await?;
            let task = tokio::spawn(async move {
                while let Some(Ok(message)) = poll_fn(|cx| connection.poll_message(cx)).await {
                    if let AsyncMessage::Notification(notice) = message {
                        standing.hear(notice.payload());
                    }
                }
                standing.raise_alarm();
            });
            client.batch_execute(&format!("LISTEN \"{}\"", self.channel)).await?;
            self.standing.assume_anything();
            Ok((client, task))
        })
    }
}

struct Link {
    pool: Arc<Postgres>,
    standing: Arc<Standing>,
    is_in_transaction: Cell<bool>,
    /// The transaction's connection, unless that has failed.
    kept: RefCell<Option<Connection>>,
    /// They travel with the next statement whose answer is needed.
    put_off: RefCell<Vec<Statement>>,
}

struct Statement {
    sql: String,
    values: Vec<Owned>,
}

impl Statement {
    fn new(sql: &str, values: &[Value<'_>]) -> Self {
        let sql = sql
            .replace(AMONG, "= ANY (CAST(translate(?1, '[]', '{}') AS BIGINT[]))")
            .replace(" NOT INDEXED", "")
            .replace(" INDEXED BY queue_in_order", "")
            .replace('?', "$");
        let owned = |value: &Value<'_>| match *value {
            Value::Null => Owned::Null,
            Value::Integer(own) => Owned::Integer(own),
            // It cannot be stored. Only a failure's reason could have it.
            Value::Text(own) => Owned::Text(own.replace('\0', "␀")),
            Value::Blob(own) => Owned::Blob(own.to_vec()),
        };
        Self { sql, values: values.iter().map(owned).collect() }
    }
}

impl Link {
    /// Sends all that is put off at once, and gives the last one's rows.
    fn flush(&self) -> Result<Vec<Row>> {
        let (statements, pool) = (self.put_off.take(), &self.pool);
        let run = async |connection: &Connection| {
            let mut prepared = Vec::with_capacity(statements.len());
            for own in &statements {
                prepared.push(connection.prepare_cached(&own.sql).await?);
            }
            let answers = statements.iter().zip(&prepared).map(async |(own, prepared)| {
                connection.query_raw(prepared, &own.values).await?.try_collect::<Vec<_>>().await
            });
            Ok(try_join_all(answers).await?.pop().unwrap_or_default())
        };
        let done = runtime().block_on(async {
            let connection = match self.kept.take() {
                Some(connection) => connection,
                None if self.is_in_transaction.get() => {
                    return Err(Error::from(std::io::Error::other("a transaction broke off")));
                }
                None => pool.connect().await?,
            };
            match pool.soon(run(&connection)).await {
                Ok(rows) => Ok((rows, connection)),
                Err(fault) => Err(self.discard(connection, &fault)),
            }
        });
        let (rows, connection) = done.inspect_err(|_| self.standing.note_mishap())?;
        let begins = statements.first().is_some_and(|own| own.sql.starts_with("BEGIN"));
        if begins || self.is_in_transaction.get() {
            self.is_in_transaction.set(true);
            self.kept.replace(Some(connection));
        }
        Ok(rows)
    }

    fn discard(&self, connection: Connection, fault: &Fault) -> Error {
        // After a partition the others are as dead, and each would take a timeout to show it.
        self.pool.close_idle();
        self.pool.discard(connection, "use the store", fault)
    }

    fn put(&self, sql: &str, values: &[Value<'_>]) {
        self.put_off.borrow_mut().push(Statement::new(sql, values));
    }

    fn end(&self, sql: &str) -> Result<()> {
        self.put(sql, &[]);
        let ended = self.flush().map(drop);
        self.is_in_transaction.set(false);
        self.kept.take();
        ended
    }
}

impl Engine for Link {
    fn query(
        &self,
        sql: &str,
        values: &[Value<'_>],
        each: &mut dyn FnMut(Record<'_>) -> Result<bool>,
    ) -> Result<()> {
        self.put(sql, values);
        for row in self.flush()? {
            let record: Result<Vec<_>, _> = (0..row.len()).map(|at| row.try_get(at)).collect();
            if !each(Record(&record.map_err(std::io::Error::other)?))? {
                break;
            }
        }
        Ok(())
    }

    fn execute(&self, sql: &str, values: &[Value<'_>]) -> Result<()> {
        self.put(sql, values);
        let can_wait = self.is_in_transaction.get() && self.put_off.borrow().len() < PIPELINE;
        if can_wait { Ok(()) } else { self.flush().map(drop) }
    }

    fn begin_reading(&self) -> Result<()> {
        self.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", &[])
    }

    fn begin_writing(&self, lease: Option<LeaseId>) -> Result<()> {
        self.put("BEGIN", &[]);
        self.put(TURN, &[]);
        let fence = "SELECT 1 FROM leases WHERE id = ?1 AND expires > clock() FOR KEY SHARE";
        self.put(fence, values![lease]);
        if self.flush()?.is_empty() {
            self.standing.raise_alarm();
            return Err(lost_lease());
        }
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        self.end("COMMIT")
    }

    fn roll_back(&self) {
        self.put_off.take();
        if self.kept.borrow().is_some() {
            _ = self.end("ROLLBACK");
        }
        self.is_in_transaction.set(false);
    }
}

impl Drop for Link {
    /// Or a panic would give the pool a connection that is in a transaction.
    fn drop(&mut self) {
        drop(self.kept.take().map(Connection::take));
    }
}

#[derive(Debug)]
enum Owned {
    Null,
    Integer(i64),
    Text(String),
    Blob(Vec<u8>),
}

impl ToSql for Owned {
    fn to_sql(&self, wanted: &Type, out: &mut BytesMut) -> Conversion<IsNull> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Integer(own) if *wanted == Type::BOOL => (*own != 0).to_sql(wanted, out),
            Self::Integer(own) => own.to_sql_checked(wanted, out),
            Self::Text(own) => own.to_sql_checked(wanted, out),
            Self::Blob(own) => own.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(given: &Type, raw: &'a [u8]) -> Conversion<Self> {
        Ok(match *given {
            Type::INT8 => Self::Integer(i64::from_sql(given, raw)?),
            Type::INT4 => Self::Integer(i32::from_sql(given, raw)?.into()),
            Type::BOOL => Self::Integer(bool::from_sql(given, raw)?.into()),
            Type::TEXT => Self::Text(<&str>::from_sql(given, raw)?),
            _ => Self::Blob(raw),
        })
    }

    fn from_sql_null(_: &Type) -> Conversion<Self> {
        Ok(Self::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}
