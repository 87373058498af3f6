//! `xsluice run`, in rounds that alternate with a peer. `docs/store.md` has the commands.
//!
//! For posts, each side has 64 messages of 2 KiB in flight, from one thread that writes prepared
//! bytes, and nothing consumes them. All files are in `TMPDIR`, which should be on RabbitMQ's disk.

mod amqp;
mod files;
mod http;
mod stateful;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use stateful::Population;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const IN_FLIGHT: usize = 64;
const SIZE: usize = 2048;

#[derive(Parser)]
struct Options {
    /// The command to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_xsluice"))]
    binary: PathBuf,
    /// A RabbitMQ that lets `guest` in; without one, only xsluice is measured
    #[arg(long, value_name = "HOST:PORT")]
    rabbitmq: Option<String>,
    /// In place of posts: route this batch of orders to files of 10,000
    #[arg(long, value_name = "FILE", conflicts_with_all = ["rabbitmq", "single"])]
    batched: Option<PathBuf>,
    /// A router to compare that with. It gets the input and a folder as its last arguments
    #[arg(long, value_name = "COMMAND", requires = "batched")]
    peer: Option<String>,
    /// In place of posts: route this batch of orders to a file each, against a bare loop
    #[arg(long, value_name = "FILE", conflicts_with = "rabbitmq")]
    single: Option<PathBuf>,
    /// In place of posts: split and gather records by these keys of an aggregate, against routing them
    #[arg(long, value_name = "KEYS")]
    gather: Option<String>,
    /// In place of posts: correlate among so many waiting instances, against a hundred
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(Population::FEW..))]
    instances: Option<u64>,
    /// Compare with tracking turned off: posts, or with --records routing
    #[arg(long)]
    tracking: bool,
    /// How many records there are [default: a million]
    #[arg(long, value_name = "N")]
    records: Option<u64>,
    /// How long each side runs in a round
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// How many rounds there are
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    rounds: u64,
    /// Cargo passes it, except when it runs the benchmarks as tests
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let Options { binary, rabbitmq, batched, peer, single, gather, .. } = &options;
    let Options { instances, tracking, records, seconds, rounds, bench, .. } = options;
    if !bench && std::env::args().len() == 1 {
        return Ok(());
    }
    let (body, time) = (order(), Duration::from_secs(seconds));
    let unit = if batched.is_some() { " MB/s" } else { "/s" };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let counts = instances.into_iter().flat_map(|count| [count, Population::FEW]);
    let mut populations =
        counts.map(|count| Population::new(binary, count)).collect::<Result<Vec<_>>>()?;
    let posts = |keys| http::measure(binary, keys, &body, time);
    for round in 1..=rounds {
        let (own, other) = match (batched, single, gather, &mut populations[..], records) {
            (Some(input), ..) => files::batched(binary, input, peer.as_deref())?,
            (_, Some(input), ..) => files::single(binary, input)?,
            (_, _, Some(keys), ..) => stateful::gather(binary, records.unwrap_or(1_000_000), keys)?,
            (.., [many, few], _) => (many.correlate(binary)?, Some(few.correlate(binary)?)),
            (.., Some(records)) if tracking => stateful::track(binary, records)?,
            _ if tracking => (posts("")?, Some(posts("tracking = false")?)),
            _ => (
                posts("")?,
                rabbitmq.as_ref().map(|address| amqp::measure(address, &body, time)).transpose()?,
            ),
        };
        print(&format!("round {round}"), own, other, unit);
        ours.push(own);
        theirs.extend(other);
    }
    print("median", median(ours).unwrap_or_default(), median(theirs), unit);
    Ok(())
}

/// A document of exactly [`SIZE`] bytes.
fn order() -> Vec<u8> {
    const END: &str = "</Order>";
    const LINE: &str = r#"<Line sku="A-1042"><Quantity>3</Quantity><Price>19.90</Price></Line>"#;
    let mut text = String::from(r#"<Order id="7"><Total>1250.00</Total>"#);
    let room = SIZE - text.len() - END.len();
    text.extend([&LINE.repeat(room / LINE.len()), &" ".repeat(room % LINE.len()), END]);
    text.into_bytes()
}

fn rate(count: u64, start: Instant) -> f64 {
    count as f64 / start.elapsed().as_secs_f64()
}

fn median(mut rates: Vec<f64>) -> Option<f64> {
    rates.sort_by(f64::total_cmp);
    Some((rates.get(rates.len() / 2)? + rates[(rates.len() - 1) / 2]) / 2.0)
}

fn print(label: &str, ours: f64, theirs: Option<f64>, unit: &str) {
    let beside = |theirs: f64| format!("   peer {theirs:>7.0}{unit}   {:.2}x", ours / theirs);
    println!("{label:<8} xsluice {ours:>7.0}{unit}{}", theirs.map(beside).unwrap_or_default());
}
