//! The formats of a table, and the file names that stand for them.

use std::path::Path;

use crate::container::Container;
use crate::error::{Error, Result};

/// How [`Job::extract`](crate::Job::extract) writes its table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Format {
    /// One object per line, with the keys in the order given. Values are text unless typed.
    #[default]
    JsonLines,
    /// A header row, then one row per record, with LF line ends. A cell that a spreadsheet would
    /// run as a formula gets a leading apostrophe.
    Csv,
    /// CSV with every cell as it is.
    RawCsv,
    /// Parquet, compressed with Snappy.
    #[cfg(feature = "parquet")]
    Parquet,
}

impl Format {
    /// The format that a file's extension stands for, in any letter case and under a compression
    /// suffix. No extension means JSON Lines, and an unknown one is an error.
    ///
    /// ```
    /// use xsluice::Format;
    ///
    /// assert_eq!(Format::of_path("out/orders.CSV.gz")?, Format::Csv);
    /// assert!(Format::of_path("orders.xlsx").is_err());
    /// # Ok::<(), xsluice::Error>(())
    /// ```
    pub fn of_path(path: &str) -> Result<Self> {
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let name = Container::from_extension(&name).map_or(&*name, |(_, inner)| inner);
        match name.rsplit_once('.').map(|(_, extension)| extension) {
            None | Some("jsonl" | "ndjson" | "json") => Ok(Self::JsonLines),
            Some("csv") => Ok(Self::Csv),
            #[cfg(feature = "parquet")]
            Some("parquet") => Ok(Self::Parquet),
            Some(other) => Err(Error::usage(format!("cannot write a table as `.{other}`"))
                .with_help("name the file .csv, .jsonl or .parquet, or choose with --format")),
        }
    }
}
