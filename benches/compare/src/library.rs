//! The library beside the same job by hand, inside one process and on one thread.

use std::hint::black_box;
use std::time::{Duration, Instant};

use xsluice::Router;
use xsluice::scan::Reader;

use crate::Result;
use crate::by_hand::{self, Wanted};

/// Prints the seconds for one document: xsluice's, and quick-xml's.
pub fn compare(job: &str, xml: &[u8], arguments: &[String]) -> Result {
    let events = &mut || by_hand::events(xml);
    let times = match (job, arguments) {
        ("check", []) => race([&mut || Ok(xsluice::check(xml)?), events]),
        ("events", []) => race([&mut || read_events(xml), events]),
        ("extract", [record, fields @ ..]) => {
            let mut builder = Router::builder().records(&format!("//{record}"));
            for (number, field) in fields.iter().enumerate() {
                let path = if field.starts_with('@') { field } else { &format!(".//{field}") };
                builder = builder.field(&format!("f{number}"), path);
            }
            let router = builder.build()?;
            let (mut session, wanted) = (router.session(), Wanted { record, fields });
            race([
                &mut || {
                    Ok(session
                        .route(xml, |record| Ok(_ = black_box(record.get("f0"))))
                        .map(drop)?)
                },
                &mut || by_hand::each_record(xml, wanted, |values, _| Ok(_ = black_box(values))),
            ])
        }
        _ => return Err(format!("no such job: {job}").into()),
    }?;
    println!("{} {}", times[0], times[1]);
    Ok(())
}

fn read_events(xml: &[u8]) -> Result {
    let mut reader = Reader::from_slice(xml);
    while black_box(reader.next_event()?).is_some() {}
    Ok(())
}

/// They take turns, and the fastest turn of each counts.
fn race(mut runners: [&mut dyn FnMut() -> Result; 2]) -> Result<[f64; 2]> {
    let mut best = [f64::MAX; 2];
    for _ in 0..7 {
        for (run, best) in runners.iter_mut().zip(&mut best) {
            let (start, mut count) = (Instant::now(), 0);
            while start.elapsed() < Duration::from_millis(15) {
                run()?;
                count += 1;
            }
            *best = best.min(start.elapsed().as_secs_f64() / f64::from(count));
        }
    }
    Ok(best)
}
