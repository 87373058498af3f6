//! Files over a control connection. The library refuses a command with a line break in it.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};

use suppaftp::{
    DataStream, FtpError, FtpResult, ImplFtpStream, RustlsConnector, RustlsFtpStream, Status,
    TlsStream, TransferStream,
};

use crate::adapter::remote::folder::{Delivery, Done, Facts, Fault, Session, Upload, Wanted};

pub(super) struct Ftp<T: TlsStream> {
    ftp: ImplFtpStream<T>,
    /// The login folder, with a closing `/`.
    home: String,
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
                Self::broken("the server does not answer")
            }
            _ => Self::broken(error),
        }
    }
}

impl From<FtpError> for Fault {
    fn from(error: FtpError) -> Self {
        match error {
            FtpError::UnexpectedResponse(answer) => {
                let text = String::from_utf8_lossy(&answer.body).trim().to_owned();
                // The codes x2x are about the connection.
                match answer.body[..] {
                    [b'4' | b'5', second, ..] if second != b'2' => Self::Refused(text),
                    _ => Self::Broken(text),
                }
            }
            FtpError::ConnectionError(error) => error.into(),
            other => Self::broken(other),
        }
    }
}

/// Turns "550 File unavailable" into `None`.
fn if_present<T>(result: FtpResult<T>) -> Done<Option<T>> {
    match result {
        Err(FtpError::UnexpectedResponse(it)) if it.status == Status::FileUnavailable => Ok(None),
        other => Ok(Some(other?)),
    }
}

pub(super) fn implicit(
    socket: TcpStream,
    tls: RustlsConnector,
    host: &str,
) -> Done<RustlsFtpStream> {
    let mut ftp = RustlsFtpStream::connect_secure_implicit_with_stream(socket, tls, host)?;
    for command in ["PBSZ 0", "PROT P"] {
        ftp.custom_command(command, &[Status::CommandOk])?;
    }
    Ok(ftp)
}

impl<T: TlsStream> Ftp<T> {
    pub fn new(mut ftp: ImplFtpStream<T>) -> Done<Self> {
        // A server that does not know the option mostly speaks UTF-8 anyway.
        _ = ftp.opts("UTF8", Some("ON"));
        let home = format!("{}/", ftp.pwd()?.trim_end_matches('/'));
        Ok(Self { ftp, home })
    }

    /// So no name is read as an option or as `~user`, and the working folder does not matter.
    fn absolute(&self, path: &str) -> String {
        if path.starts_with('/') { path.to_owned() } else { format!("{}{path}", self.home) }
    }
}

type Tls = rustls::StreamOwned<rustls::ClientConnection, TcpStream>;

impl<T: TlsStream<InnerStream = Tls> + Send + 'static> Session for Ftp<T> {
    fn is_alive(&mut self) -> bool {
        self.ftp.noop().is_ok()
    }

    /// By `NLST`, `SIZE` and `MDTM`: not every server has `MLSD`, and `LIST` has no seconds.
    fn list(
        &mut self,
        folder: &str,
        wanted: Wanted<'_>,
        each: &mut dyn FnMut(&str, Facts),
    ) -> Done {
        self.ftp.cwd(self.absolute(folder))?;
        let names = match self.ftp.nlst(wanted.are_hidden.then_some("-a")).map_err(Fault::from) {
            Err(Fault::Refused(text)) if text.to_lowercase().contains("no files") => Vec::new(),
            names => names?,
        };
        for name in names.iter().map(|name| name.strip_prefix("./").unwrap_or(name)) {
            if (wanted.matches)(name)
                && let Some(facts) = self.facts(&format!("{folder}{name}"))?
            {
                each(name, facts);
            }
        }
        Ok(())
    }

    fn facts(&mut self, path: &str) -> Done<Option<Facts>> {
        let path = self.absolute(path);
        let Some(size) = if_present(self.ftp.size(&path))? else { return Ok(None) };
        let Some(time) = if_present(self.ftp.mdtm(&path))? else { return Ok(None) };
        let time = jiff::tz::Offset::UTC.to_timestamp(time).map_err(Fault::broken)?;
        let modified = time.try_into().map_err(Fault::broken)?;
        Ok(Some(Facts { size: size as u64, modified, version: 0 }))
    }

    /// The answer 550 stands for both.
    fn may_hide_files(&self) -> bool {
        true
    }

    fn read(&mut self, path: &str, _: u64) -> Done<Box<dyn Read + Send>> {
        Ok(Box::new(Reading(Some(self.ftp.retr_as_stream(self.absolute(path))?))))
    }

    fn create(&mut self, path: &str, _: &Delivery<'_>) -> Done<Box<dyn Upload>> {
        Ok(Box::new(self.ftp.put_with_stream(self.absolute(path))?))
    }

    fn remove(&mut self, path: &str) -> Done {
        Ok(self.ftp.rm(self.absolute(path))?)
    }

    fn rename(&mut self, from: &str, to: &str, replaces: bool) -> Done {
        let (from, to) = (self.absolute(from), self.absolute(to));
        if !replaces && if_present(self.ftp.size(&to))?.is_some() {
            return Err(Fault::exists());
        }
        Ok(self.ftp.rename(from, to)?)
    }

    fn has_folder(&mut self, folder: &str) -> Done<bool> {
        Ok(if_present(self.ftp.cwd(self.absolute(folder)))?.is_some())
    }

    fn make_folder(&mut self, folder: &str) -> Done {
        Ok(self.ftp.mkdir(self.absolute(folder).trim_end_matches('/'))?)
    }
}

/// Its end comes only when the server has said that the transfer is complete.
struct Reading<T: TlsStream>(Option<TransferStream<T>>);

impl<T: TlsStream> Read for Reading<T> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let Some(transfer) = &mut self.0 else { return Ok(0) };
        match transfer.read(into) {
            Ok(0) => {}
            // Many servers do not close TLS, and the size is checked anyway.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {}
            other => return other,
        }
        self.0.take().map(TransferStream::finish).transpose().map_err(io::Error::other).map(|_| 0)
    }
}

impl<T: TlsStream<InnerStream = Tls> + Send> Upload for TransferStream<T> {
    fn write(&mut self, bytes: &[u8]) -> Done {
        Ok(self.write_all(bytes)?)
    }

    fn finish(mut self: Box<Self>) -> Done {
        self.flush()?;
        if let DataStream::Ssl(stream) = self.get_mut() {
            // A ticket of TLS 1.3 resumes one connection, so the next needs the one sent on this.
            let tls = stream.mut_ref();
            tls.conn.send_close_notify();
            tls.flush()?;
            _ = tls.sock.shutdown(Shutdown::Write);
            _ = tls.read(&mut [0]);
        }
        Ok(TransferStream::finish(*self)?)
    }
}
