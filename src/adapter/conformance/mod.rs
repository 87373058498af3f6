//! The test that every adapter passes, whoever wrote it.
//!
//! A rig plays the other side of a transport: [`ReceiveRig`] its senders, and [`SendRig`] its
//! consumers. [`check_receiver`] and [`check_sender`] panic with the rule that was broken.
//!
//! ```
//! use std::path::{Path, PathBuf};
//! use xsluice::adapter::conformance::{self, Offer, ReceiveRig};
//! use xsluice::adapter::{Adapter, FileAdapter, Receiver, Settings};
//! use xsluice::component::MessageId;
//!
//! struct Folder(PathBuf);
//!
//! impl ReceiveRig for Folder {
//!     fn receiver(&self) -> xsluice::Result<Box<dyn Receiver>> {
//!         Settings::read("rig", "from = '*.xml'\nsettle = '0s'", &self.0, |settings| {
//!             FileAdapter::default().receiver(&settings.address("from")?.unwrap(), settings)
//!         })
//!     }
//!
//!     fn offer(&self, body: &[u8]) -> Offer {
//!         let path = self.0.join(MessageId::random().to_string());
//!         std::fs::write(&path, body).unwrap();
//!         std::fs::rename(&path, path.with_extension("xml")).unwrap();
//!         Offer::Left
//!     }
//!
//!     fn held(&self) -> usize {
//!         fn count(path: &Path) -> usize {
//!             let Ok(entries) = path.read_dir() else { return path.is_file().into() };
//!             entries.flatten().map(|entry| count(&entry.path())).sum()
//!         }
//!         count(&self.0)
//!     }
//! }
//!
//! let folder = tempfile::tempdir()?;
//! conformance::check_receiver(&Folder(folder.path().to_owned()));
//! # Ok::<(), std::io::Error>(())
//! ```

mod intake;
mod receiving;
mod sending;

pub use intake::{Conduct, MemoryIntake};
pub use receiving::{Offer, ReceiveRig, check_receiver};
pub use sending::{SendRig, check_sender};

use std::time::{Duration, Instant};

/// How long what must not happen is waited for.
const A_WHILE: Duration = Duration::from_millis(150);

/// Waits for what must happen.
#[track_caller]
fn eventually(rule: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "{rule}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Bodies that a transport might be tempted to change, or to hold in memory.
fn awkward_bodies() -> Vec<Vec<u8>> {
    let large = (0..3_000_000_u32).map(|at| (at % 251) as u8).collect();
    vec![b"<a>\r\n</a>\n".to_vec(), (0..=255).collect(), large]
}
