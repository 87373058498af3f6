//! Requests to a server, and what their statuses mean.

use std::borrow::Cow;
use std::io::{self, Read};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Uri};
use percent_encoding::percent_decode_str;
use ureq::{Agent, Body, Proxy, SendBody};

use super::credentials::Credentials;
use super::upload::Upload;
use super::{IDEMPOTENCY_KEY, MAX_SIZE, header_name, media, tls, url};
use crate::adapter::{Address, AddressKind, Appetite, Outgoing, Sender, Sent, Settings};
use crate::content::Spool;
use crate::error::{Error, ErrorKind, Result, printable};
use crate::message::{Message, Standing};

const STATUS: &str = "HTTP.ResponseStatusCode";
const TIMEOUT: Duration = Duration::from_secs(5 * 60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Under the five seconds after which many servers close, perhaps just as a request sets out.
const KEEP_ALIVE: Duration = Duration::from_secs(4);
/// The requests of a round share a commit, but go one after another. So a round has as many as
/// the server answers in this time, and a slow server gets them all at once.
const ROUND_TIME: Duration = Duration::from_millis(20);
/// Also the most that a crash can make one thread send again.
const LONGEST_ROUND: usize = 64;
/// The statuses that blame the message itself.
const FINAL: [u16; 4] = [400, 413, 415, 422];
/// The most of an unwanted response that is read, to keep its connection.
const SKIMMED: u64 = 64 << 10;
/// The most characters of a response in a reason.
const EXCERPT: usize = 500;
const BUFFER: usize = 64 << 10;

pub(super) struct HttpSender {
    agent: Agent,
    method: Method,
    headers: HeaderMap,
    concurrency: usize,
    round: AtomicUsize,
    /// Of a response. Only a two-way port has one.
    max_size: Option<u64>,
    /// What errors call the address, if it has a part from the environment.
    alias: Option<String>,
    /// What a server might repeat in a response.
    secrets: Vec<String>,
    #[cfg(feature = "soap")]
    soap: Option<super::soap::Client>,
}

impl HttpSender {
    pub fn new(to: &Address, settings: &Settings<'_>) -> Result<Self> {
        check_address(to).map_err(|error| settings.blame("to", error))?;
        let methods = ["POST", "PUT", "PATCH", "GET", "DELETE"].map(|name| (name, name));
        let method = settings.choice("method", &methods)?.and_then(|name| name.parse().ok());
        let concurrency = settings.number("concurrency", 1..=256)?.unwrap_or(8) as usize;
        let max_size = match (settings.flag("two-way")?, settings.size("max-size")?) {
            (Some(true), size) => Some(size.unwrap_or(MAX_SIZE)),
            (_, None) => None,
            (_, Some(_)) => {
                let message = "`max-size` limits a response, and needs `two-way = true`";
                return Err(settings.mistake("max-size", message));
            }
        };
        let (headers, secrets) = headers(settings)?;
        Ok(Self {
            agent: agent(settings, concurrency)?,
            method: method.unwrap_or(Method::POST),
            #[cfg(feature = "soap")]
            soap: super::soap::Client::read(settings, &headers)?,
            headers,
            concurrency,
            round: AtomicUsize::new(1),
            max_size,
            alias: to.shown().contains("${").then(|| to.shown().to_owned()),
            secrets,
        })
    }

    fn request(&self, uri: &Uri, outgoing: &Outgoing<'_>) -> Result<Request<()>> {
        let key = format!("{}-{}", outgoing.owner, outgoing.id).parse();
        let key = key.map_err(|_| Error::usage("an owner has only letters and digits"))?;
        let mut request = Request::new(());
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = uri.clone();
        *request.headers_mut() = self.headers.clone();
        request.headers_mut().insert(IDEMPOTENCY_KEY, key);
        request.headers_mut().insert(super::HOPS, outgoing.message.hops().saturating_add(1).into());
        Ok(request)
    }

    /// A large body waits to be asked for, since a refusal in the midst of it would go unread.
    fn exchange(
        &self,
        uri: &Uri,
        outgoing: &Outgoing<'_>,
        more: &HeaderMap,
    ) -> Result<Response<Body>> {
        let failed = |error| self.failure(uri, ErrorKind::Io, &describe(error));
        if matches!(self.method, Method::GET | Method::DELETE) {
            return self.agent.run(self.request(uri, outgoing)?).map_err(failed);
        }
        let mut may_ask = true;
        loop {
            let mut upload = Upload::open(outgoing.message.content(), outgoing.length)?;
            let mut request = self.request(uri, outgoing)?;
            let headers = request.headers_mut();
            headers.extend(more.clone());
            headers.entry(header::CONTENT_TYPE).or_insert_with(|| media::of(outgoing.message));
            if let Some(length) = upload.length() {
                headers.insert(header::CONTENT_LENGTH, length.into());
            }
            let asks = std::mem::take(&mut may_ask) && !upload.is_small();
            if asks {
                headers.insert(header::EXPECT, HeaderValue::from_static("100-continue"));
            }
            let response = self.agent.run(request.map(|()| SendBody::from_reader(&mut upload)));
            let is_sent = upload.finish()?;
            let response = response.map_err(failed)?;
            // A server that says yes before it has the body has not understood the question.
            let is_misunderstood = response.status() == StatusCode::EXPECTATION_FAILED
                || response.status().is_success() && !is_sent;
            if !(asks && is_misunderstood) {
                return Ok(response);
            }
        }
    }

    /// Sends with `more` headers, and gives the response if the port is two-way.
    fn call(
        &self,
        uri: &Uri,
        outgoing: &Outgoing<'_>,
        more: &HeaderMap,
    ) -> Result<Option<Message>> {
        let began = Instant::now();
        let response = self.exchange(uri, outgoing, more);
        let round = ROUND_TIME.div_duration_f64(began.elapsed()) as usize;
        self.round.store(round.clamp(1, LONGEST_ROUND), Relaxed);
        let mut response = response?;
        if !response.status().is_success() {
            return Err(self.refusal(uri, response));
        }
        let Some(most) = self.max_size else {
            let _start = skim(&mut response);
            #[cfg(feature = "soap")]
            self.heed_fault(uri, response.headers(), &_start)?;
            return Ok(None);
        };
        self.keep(uri, response, outgoing, most).map(Some)
    }

    fn keep(
        &self,
        uri: &Uri,
        response: Response<Body>,
        outgoing: &Outgoing<'_>,
        most: u64,
    ) -> Result<Message> {
        let (head, body) = response.into_parts();
        let mut spool = Spool::in_folder(outgoing.temp_dir);
        let size = io::copy(&mut body.into_reader().take(most.saturating_add(1)), &mut spool);
        let size = size.map_err(|error| {
            Error::carried_by(error).unwrap_or_else(|error| {
                let why = format!("the response broke off: {}", describe(error.into()));
                self.failure(uri, ErrorKind::Io, &why)
            })
        })?;
        if size > most {
            let why = format!("the response is larger than `max-size`, which is {most} bytes");
            return Err(self.failure(uri, ErrorKind::Limit, &why));
        }
        let (content, kind) = (spool.finish()?, media::header(&head.headers));
        let message = Message::new(&self.name(uri), content.clone());
        Ok(message.with_body(media::part(content, kind)).with_properties([
            (STATUS, Some(head.status.as_str()), Standing::Promoted),
            (media::PROPERTY, kind, Standing::Promoted),
        ]))
    }

    fn refusal(&self, uri: &Uri, mut response: Response<Body>) -> Error {
        let status = response.status();
        let mut why = format!("the server answered {}", status.as_u16());
        why.extend(status.canonical_reason().into_iter().flat_map(|words| [" ", words]));
        if status.is_redirection() {
            let target = response.headers().get(header::LOCATION).filter(|_| self.alias.is_none());
            if let Some(target) = target.and_then(|it| Uri::try_from(it.as_bytes()).ok()) {
                why += &format!(", pointing to {}", url::shown(&target));
            }
            return self.failure(uri, ErrorKind::Io, &(why + ", and redirects are not followed"));
        }
        let start = skim(&mut response);
        #[cfg(feature = "soap")]
        if let Err(fault) = self.heed_fault(uri, response.headers(), &start) {
            return fault;
        }
        let said = self.excerpt(uri, &String::from_utf8_lossy(&start));
        if !said.is_empty() {
            why.extend([": ", &said]);
        }
        let is_final = FINAL.contains(&status.as_u16());
        self.failure(uri, if is_final { ErrorKind::Record } else { ErrorKind::Io }, &why)
    }

    /// Fails if the port speaks SOAP, and a response starts as a fault.
    #[cfg(feature = "soap")]
    fn heed_fault(&self, uri: &Uri, headers: &HeaderMap, start: &[u8]) -> Result<()> {
        if self.soap.is_none() {
            return Ok(());
        }
        let content = crate::message::Content::from_bytes(start);
        let body = media::part(content, media::header(headers));
        let fault = super::soap::Client::fault(&Message::of_parts("response", [body]))?;
        fault.map_or(Ok(()), |fault| Err(self.quoting(uri, &fault)))
    }

    /// For an error that has the server's words in it.
    #[cfg(feature = "soap")]
    fn quoting(&self, uri: &Uri, error: &Error) -> Error {
        self.failure(uri, error.kind(), &self.excerpt(uri, error.message()))
    }

    /// The start of what a server has said, on one line.
    fn excerpt(&self, uri: &Uri, said: &str) -> String {
        let said = self.without_secrets(uri, said);
        let said = printable(&said.split_whitespace().collect::<Vec<_>>().join(" "));
        said.chars().take(EXCERPT).chain(said.chars().nth(EXCERPT).map(|_| '…')).collect()
    }

    fn without_secrets(&self, uri: &Uri, text: &str) -> String {
        // To hide a shorter one would garble the text.
        const SHORTEST: usize = 6;
        let pairs = uri.query().into_iter().flat_map(|query| query.split('&'));
        let user_info = url::user_info(uri);
        let basic = user_info.map(|both| STANDARD.encode(Cow::from(percent_decode_str(both))));
        let mut secrets: Vec<_> = (self.secrets.iter().map(String::as_str))
            .chain(pairs.map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value)))
            .chain(user_info.into_iter().flat_map(|both| both.splitn(2, ':')))
            .chain(basic.as_deref())
            .chain(self.alias.as_ref().map(|_| uri.path()))
            .filter(|secret| secret.len() >= SHORTEST)
            .collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, "…"))
    }

    fn name(&self, uri: &Uri) -> String {
        self.alias.clone().unwrap_or_else(|| url::shown(uri))
    }

    fn failure(&self, uri: &Uri, kind: ErrorKind, why: &str) -> Error {
        Error::new(kind, format!("cannot {} {}: {why}", self.method, self.name(uri)))
    }
}

impl Sender for HttpSender {
    fn address_kind(&self) -> AddressKind {
        AddressKind::Url
    }

    fn appetite(&self) -> Appetite {
        // Somebody waits for each response, and none should wait for another's.
        let round = if self.is_two_way() { 1 } else { self.round.load(Relaxed) };
        Appetite { round, concurrency: self.concurrency }
    }

    fn is_two_way(&self) -> bool {
        self.max_size.is_some()
    }

    fn properties(&self) -> Vec<String> {
        let names = [STATUS, media::PROPERTY].map(str::to_owned).into_iter();
        #[cfg(feature = "soap")]
        let names = names.chain(self.soap.iter().flat_map(|soap| soap.properties()));
        if self.is_two_way() { names.collect() } else { Vec::new() }
    }

    #[cfg(feature = "soap")]
    fn needs(&self) -> Vec<&str> {
        self.soap.iter().flat_map(|soap| soap.needs()).collect()
    }

    fn send(&self, outgoing: &Outgoing<'_>) -> Result<Sent> {
        let uri = url::parse(outgoing.address)?;
        #[cfg(feature = "soap")]
        if let Some(soap) = &self.soap {
            let (envelope, headers) = soap.wrap(outgoing)?;
            let outgoing = Outgoing { message: &envelope, length: None, ..*outgoing };
            let response = self.call(&uri, &outgoing, &headers)?;
            let open = |response| soap.open(&response)?.map_err(|it| self.quoting(&uri, &it));
            return response.map(open).transpose().map(Sent::Delivered);
        }
        self.call(&uri, outgoing, &HeaderMap::new()).map(Sent::Delivered)
    }
}

/// Checks as much of it as is fixed.
fn check_address(to: &Address) -> Result<()> {
    let text = to.text();
    let Some(end) = text.find(['{', '%']) else { return url::parse(text).map(drop) };
    let has_whole_host = text[..end].matches('/').count() > 2;
    if has_whole_host { url::parse(&text[..end]).map(drop) } else { Ok(()) }
}

/// Those that every request has, and the secrets in them.
fn headers(settings: &Settings<'_>) -> Result<(HeaderMap, Vec<String>)> {
    const OWN: [HeaderName; 6] = [
        super::HOPS,
        header::CONTENT_LENGTH,
        header::TRANSFER_ENCODING,
        header::EXPECT,
        header::UPGRADE,
        IDEMPOTENCY_KEY,
    ];
    let (mut headers, mut secrets) = (HeaderMap::new(), Vec::new());
    let mut add = |key, name: HeaderName, value: &str| {
        let wrong = |why| Err(settings.mistake(key, format!("the header `{name}` {why}")));
        match value.trim().parse::<HeaderValue>() {
            _ if OWN.contains(&name) => wrong("is the adapter's to set"),
            _ if headers.contains_key(&name) => wrong("is given twice"),
            Err(_) => wrong("has a line break or a control character in its value"),
            Ok(mut value) => {
                value.set_sensitive(true);
                headers.insert(name, value);
                Ok(())
            }
        }
    };
    for (name, value) in settings.pairs("headers")? {
        add("headers", header_name(settings, &name)?, &value)?;
        secrets.extend(value.split_whitespace().last().map(str::to_owned));
    }
    if let Some(kind) = settings.text("content-type")? {
        add("content-type", header::CONTENT_TYPE, &kind)?;
    }
    if let Some(credentials) = Credentials::read(settings)? {
        add("headers", header::AUTHORIZATION, &credentials.header())?;
        secrets.extend(credentials.secrets().map(str::to_owned));
    }
    Ok((headers, secrets))
}

fn agent(settings: &Settings<'_>, concurrency: usize) -> Result<Agent> {
    // By itself ureq takes the first proxy in the environment, for any scheme and for loopback too.
    let proxy = settings.secret("proxy")?.map(|proxy| {
        let wrong = || settings.mistake("proxy", "`proxy` must be an http:// or https:// URL");
        url::parse(proxy.expose()).ok().and(Proxy::new(proxy.expose()).ok()).ok_or_else(wrong)
    });
    let idle_time = Some(settings.time_limit("timeout", TIMEOUT)?);
    let config = Agent::config_builder()
        .proxy(proxy.transpose()?)
        .tls_config(tls::client(settings)?)
        .user_agent(concat!("xsluice/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(settings.time_limit("connect-timeout", CONNECT_TIMEOUT)?))
        .timeout_per_read(idle_time)
        .timeout_per_write(idle_time)
        .input_buffer_size(BUFFER)
        .output_buffer_size(BUFFER)
        .max_idle_age(KEEP_ALIVE)
        .max_idle_connections(concurrency)
        .max_idle_connections_per_host(concurrency);
    Ok(config.build().into())
}

/// The start of a response whose status has said all that matters.
fn skim(response: &mut Response<Body>) -> Vec<u8> {
    let mut start = Vec::new();
    _ = response.body_mut().as_reader().take(SKIMMED).read_to_end(&mut start);
    start
}

fn describe(error: ureq::Error) -> String {
    match error {
        ureq::Error::Io(error) => error.to_string(),
        ureq::Error::Timeout(ureq::Timeout::Connect) => {
            "no connection was made within `connect-timeout`".into()
        }
        ureq::Error::Timeout(_) => "the server was silent for longer than `timeout`".into(),
        // It may quote the address.
        ureq::Error::BadUri(_) => "not a usable URL".into(),
        other => other.to_string(),
    }
}
