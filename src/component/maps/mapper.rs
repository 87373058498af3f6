//! One map, as the threads of a port share it.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use crate::component::{Content, Message};
use crate::error::{Error, ErrorKind, Result};
use crate::input::{Input, Reading};
use crate::map::{Method, Outline, Relay, Transform};
use crate::parallel::lock;

pub(super) struct Mapper {
    /// As the caller made it. It is only ever copied.
    model: Mutex<Transform>,
    idle: Mutex<Vec<Runner>>,
    parameters: Vec<String>,
    /// Unless only a run can tell.
    pub method: Option<Method>,
    media_type: Option<String>,
    charset: &'static str,
    pub temp_dir: PathBuf,
}

struct Runner {
    transform: Transform,
    /// Has the parameters as no message has set them.
    model: Transform,
    reading: Reading,
}

impl Mapper {
    pub fn new(transform: Transform) -> Self {
        Self {
            idle: Mutex::default(),
            parameters: transform.parameters().map(str::to_owned).collect(),
            method: transform.method(),
            media_type: transform.settings().media_type.clone(),
            charset: transform.settings().encoding.name(),
            temp_dir: transform.reading().temp_dir,
            model: Mutex::new(transform),
        }
    }

    /// `message` with a result for its body.
    pub fn result(&self, message: &Message, content: Content, method: Method) -> Message {
        let content_type = match (self.media_type.as_deref(), method) {
            (Some(own), _) => own.split(';').next().unwrap_or(own).trim(),
            (None, Method::Xml) => "application/xml",
            (None, Method::Html) => "text/html",
            (None, Method::Text) => "text/plain",
        };
        let body = message.body().with_content(content).with_content_type(content_type);
        message.with_body(body.with_charset(self.charset))
    }

    pub fn run(&self, message: &Message, out: &mut (dyn Write + Send)) -> Result<Outline> {
        let idle = lock(&self.idle).pop();
        let mut runner = idle.unwrap_or_else(|| {
            let model = lock(&self.model).clone();
            Runner { transform: model.clone(), reading: model.reading(), model }
        });
        runner.transform.unset(&runner.model);
        for name in &self.parameters {
            message.property(name).into_iter().for_each(|own| _ = runner.transform.set(name, own));
        }
        runner.reading.sniffer.forced = message.body().encoding(message.name())?;
        let input = match message.content().small_bytes()? {
            Some(bytes) => Input::bytes(message.name(), bytes),
            None => Input::content(message.name(), message.content()),
        };
        let mut out = Relay { write: |bytes: &[u8]| Ok(out.write_all(bytes)?), failure: None };
        let report = runner.transform.run_with(input, &runner.reading, |_| (), None, &mut out);
        lock(&self.idle).push(runner);
        if let Some(failure) = out.failure {
            return Err(failure);
        }
        report.map(|report| report.outline).map_err(blame_message)
    }
}

/// Trying again would not help, unless it is the machine that failed.
fn blame_message(error: Error) -> Error {
    if error.kind() == ErrorKind::Usage { error.with_kind(ErrorKind::Record) } else { error }
}
