//! Which inputs are read, and how.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use xsluice::component::ReceivePipeline;
use xsluice::{Input, Job, Result};

use super::arguments::Global;

#[derive(Args)]
pub struct Inputs {
    /// The files, folders and archives to read; - is standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// In folders and zips, read the files that match [default: XML files and archives]
    #[arg(long, value_name = "PATTERN")]
    pub glob: Vec<String>,
    /// The inputs' encoding, whatever they declare, such as windows-1252
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<String>,
}

impl Inputs {
    pub fn job<'a>(&self, pipeline: &'a ReceivePipeline, global: &Global) -> Result<Job<'a>> {
        let job = pipeline
            .job(self.files.iter().map(|path| input(path)))?
            .threads(global.threads.map_or(0, usize::from));
        let job = self.glob.iter().fold(job, Job::glob);
        let job = self.encoding.iter().fold(job, Job::encoding);
        Ok(global.temp_dir.iter().fold(super::progress::follow(job), Job::temp_dir))
    }
}

#[allow(unsafe_code)]
pub fn input<'a>(path: &Path) -> Input<'a> {
    if path != Path::new("-") {
        // SAFETY: as with any command, it is for the user to leave an input alone while it is read.
        return unsafe { Input::mapped_file(path) };
    }
    // A larger pipe means fewer turns between writer and reader. Anything but a pipe refuses.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(rustix::stdio::stdin(), 1 << 20);
    Input::reader("-", io::stdin())
}
