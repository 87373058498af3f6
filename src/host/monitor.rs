//! The endpoint for metrics and health.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{ALLOW, HeaderValue};
use hyper::{Method, Request, StatusCode};

use crate::adapter::Running;
use crate::adapter::http::{Answer, Answering, Handler, Route, mount};
use crate::error::Result;

const IDLE_TIME: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Page {
    Metrics,
    Health,
}

/// Gives whether all is well, which only health heeds, and the page's text. It may block briefly.
type View = Arc<dyn Fn(Page) -> (bool, String) + Send + Sync>;

/// Serves `/metrics` and `/health` until the result is dropped. It may overlap with another at the
/// same address, and then the newer answers.
pub(super) fn serve(address: SocketAddr, view: View) -> Result<Running> {
    let show = |path: &str, page| {
        let handler = Arc::new(Monitor { page, view: Arc::clone(&view) });
        mount(address, Route { path: path.into(), tls: None, idle_time: IDLE_TIME, handler })
    };
    Ok(Box::new((show("/metrics", Page::Metrics)?, show("/health", Page::Health)?)))
}

struct Monitor {
    page: Page,
    view: View,
}

impl Monitor {
    fn render(&self) -> Answer {
        const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        const JSON: &str = "application/json";
        let (is_healthy, text) = (self.view)(self.page);
        match self.page {
            Page::Metrics => Answer::whole(StatusCode::OK, OPEN_METRICS, text),
            Page::Health if is_healthy => Answer::whole(StatusCode::OK, JSON, text),
            Page::Health => Answer::whole(StatusCode::SERVICE_UNAVAILABLE, JSON, text),
        }
    }
}

impl Handler for Monitor {
    fn handle(self: Arc<Self>, request: Request<Incoming>) -> Answering {
        Box::pin(async move {
            if !matches!(*request.method(), Method::GET | Method::HEAD) {
                return Answer::text(StatusCode::METHOD_NOT_ALLOWED, "use GET")
                    .with(ALLOW, HeaderValue::from_static("GET, HEAD"))
                    .closing();
            }
            let rendered = tokio::task::spawn_blocking(move || self.render()).await;
            rendered.unwrap_or_else(|_| Answer::unavailable("the page could not be made"))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{TcpListener, TcpStream};

    use super::*;

    fn ask(address: SocketAddr, request: &str) -> String {
        let mut stream = TcpStream::connect(address).unwrap();
        write!(stream, "{request} HTTP/1.1\r\nhost: here\r\nconnection: close\r\n\r\n").unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    #[test]
    fn serves_both_pages_and_the_newer_of_two_answers() {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let view = |is_healthy| Arc::new(move |page| (is_healthy, format!("{page:?}")));
        let _well = serve(address, view(true)).unwrap();
        let ill = serve(address, view(false)).unwrap();

        let metrics = ask(address, "GET /metrics");
        assert!(metrics.starts_with("HTTP/1.1 200") && metrics.ends_with("Metrics"), "{metrics}");
        assert!(metrics.contains("application/openmetrics-text"), "{metrics}");
        let health = ask(address, "GET /health");
        assert!(health.starts_with("HTTP/1.1 503") && health.ends_with("Health"), "{health}");
        drop(ill);
        assert!(ask(address, "GET /health").starts_with("HTTP/1.1 200"));
        assert!(ask(address, "POST /health").starts_with("HTTP/1.1 405"));
        assert!(ask(address, "GET /other").starts_with("HTTP/1.1 404"));
    }
}
