//! What the clients of remote servers share: where a server is, and a runtime.

#[cfg(any(feature = "ftp", feature = "s3", feature = "sftp"))]
pub(super) mod folder;
mod listen;
mod server;
#[cfg(any(feature = "amqp", feature = "mail"))]
pub(super) mod whole;

use std::sync::LazyLock;

pub(crate) use listen::listen;
pub(crate) use server::{Server, path_of};
use tokio::runtime::{Builder, Runtime};

/// For client libraries that are asynchronous. Ports block on it, and its threads keep connections alive.
pub(crate) fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let mut builder = Builder::new_multi_thread();
        builder.thread_name("xsluice-remote").enable_all().build().expect("threads can be started")
    });
    &RUNTIME
}
