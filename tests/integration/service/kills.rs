//! Kills the command at random moments, while files come and go.
//!
//! `XSLUICE_KILLS` says how often, and `XSLUICE_BINARY` names another build.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::thread::sleep;
use std::time::Duration;

use super::folders::files_under;
use super::traffic::{
    APPLICATION, PORTS, Raise, assert_each_arrived_once, binary, consume, is_hidden, leftovers,
    produce,
};

/// Killed when it is dropped.
struct Service(Child);

impl Service {
    fn start(folder: &Path, options: &[&str]) -> Self {
        let log = File::options().create(true).append(true).open(folder.join("log")).unwrap();
        let mut command = Command::new(binary());
        command.current_dir(folder).args(["run", "app.toml"]).args(options);
        Self(command.stdout(Stdio::null()).stderr(log).spawn().unwrap())
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn every_record_arrives_once_however_often_the_service_is_killed() {
    let kills = std::env::var("XSLUICE_KILLS").map_or(12, |count| count.parse().unwrap());
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    fs::write(folder.join("app.toml"), format!("min-free = 0{APPLICATION}")).unwrap();
    fs::create_dir(folder.join("in")).unwrap();
    let log = || {
        let all = fs::read_to_string(folder.join("log")).unwrap();
        all.split_inclusive('\n').filter(|line| !line.contains(" INFO ")).collect::<String>()
    };
    let (is_produced, is_delivered) = (&AtomicBool::new(false), &AtomicBool::new(false));
    let (mut amid_claims, mut amid_deliveries) = (0, 0);

    let (count, taken) = std::thread::scope(|threads| {
        let (produced, delivered) = (Raise(is_produced), Raise(is_delivered));
        let producer = threads.spawn(|| produce(folder, 30, is_produced));
        let consumers =
            PORTS.map(|port| threads.spawn(move || consume(folder, port, is_delivered)));
        for _ in 0..kills {
            let mut service = Service::start(folder, &[]);
            // Some die while they recover, and some in full flow.
            let longest = [30_000, 120_000, 300_000][fastrand::usize(..3)];
            sleep(Duration::from_micros(fastrand::u64(..longest)));
            assert_eq!(service.0.try_wait().unwrap(), None, "{}", log());
            drop(service);
            let inputs = files_under(&folder.join("in"));
            amid_claims += usize::from(inputs.iter().any(|it| is_hidden(it.parent().unwrap())));
            let mut outputs = PORTS.iter().flat_map(|port| files_under(&folder.join(port)));
            amid_deliveries += usize::from(outputs.any(|path| is_hidden(&path)));
        }
        drop(produced);
        let count = producer.join().unwrap();
        // The second finds that the last timeouts have run out.
        for _ in 0..2 {
            assert!(Service::start(folder, &["--once"]).0.wait().unwrap().success(), "{}", log());
            sleep(Duration::from_millis(30));
        }
        drop(delivered);
        (count, consumers.map(|consumer| consumer.join().unwrap()))
    });

    println!("{kills} kills, {amid_claims} amid claims, {amid_deliveries} amid deliveries");
    assert_each_arrived_once(count, taken);
    assert_eq!(leftovers(folder), [""; 0].map(PathBuf::from));
}
