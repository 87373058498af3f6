use std::io::Cursor;
use std::thread::{self, JoinHandle};

use super::*;

const OK: &str = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";

/// A server that runs `script`, which is given the way to its next connection.
fn server<T: Send + 'static>(
    script: impl FnOnce(&dyn Fn() -> Peer) -> T + Send + 'static,
) -> (SocketAddr, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    (address, thread::spawn(move || script(&|| Peer::new(listener.accept().unwrap().0))))
}

/// A server that takes one request.
fn answering(response: impl Into<Vec<u8>>) -> (SocketAddr, JoinHandle<Heard>) {
    let response = response.into();
    server(move |accept| {
        let mut peer = accept();
        let head = peer.head();
        if head.header("expect").is_some() {
            peer.say("HTTP/1.1 100 Continue\r\n\r\n");
        }
        let request = peer.body(head);
        _ = peer.0.get_mut().write_all(&response);
        request
    })
}

fn response(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
}

fn streamed(size: usize) -> Message {
    Message::new("m", Content::from_reader(move || Ok(Box::new(Cursor::new(noise(size))))))
}

pub(super) fn breaking_after(size: usize) -> Message {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(Error::new(ErrorKind::Corrupt, "a bad block").into())
        }
    }
    let open = move || Ok(Box::new(Cursor::new(noise(size)).chain(Broken)) as _);
    Message::new("m", Content::from_reader(open))
}

#[test]
fn a_request_has_its_method_headers_and_key() {
    let (address, heard) = answering(OK);
    let keys = "method = 'PUT'\nheaders = { X-Api = 'a b' }\nuser = 'me'\npassword = 'pw'";
    assert!(
        send(&format!("http://{address}/a?b=1"), keys, &message("<a/>"), None).unwrap().is_none()
    );
    let heard = heard.join().unwrap();
    assert!(heard.head.starts_with("PUT /a?b=1 HTTP/1.1\r\n"), "{heard:?}");
    assert_eq!((heard.header("x-api"), heard.text()), (Some("a b"), "<a/>"));
    assert_eq!(heard.header("authorization"), Some("Basic bWU6cHc="));
    assert_eq!(heard.header("idempotency-key"), Some(format!("port1-{ID}").as_str()));

    let (address, heard) = answering(OK);
    send(&format!("http://me:pw@{address}"), "method = 'GET'", &message("<a/>"), None).unwrap();
    let heard = heard.join().unwrap();
    assert_eq!((heard.header("authorization"), heard.text()), (Some("Basic bWU6cHc="), ""));
}

#[test]
fn the_content_type_follows_the_body() {
    let related = "multipart/related; boundary=b";
    let received = message("").with_promoted("HTTP.ContentType", related);
    let typed = |kind| received.with_body(received.body().with_content_type(kind));
    for (message, keys, expected) in [
        (message(""), "", "application/xml"),
        (typed("multipart/related"), "", related),
        (typed("application/json"), "", "application/json"),
        (typed("application/json"), "content-type = 'text/x-own'", "text/x-own"),
    ] {
        let (address, heard) = answering(OK);
        send(&format!("http://{address}"), keys, &message, None).unwrap();
        assert_eq!(heard.join().unwrap().header("content-type"), Some(expected));
    }
}

#[test]
fn only_a_large_body_of_unknown_length_is_chunked() {
    for (size, length, is_chunked) in
        [(0, None, false), (9, None, false), (1 << 20, Some(1 << 20), false), (1 << 20, None, true)]
    {
        let (address, heard) = answering(OK);
        send(&format!("http://{address}"), "", &streamed(size), length).unwrap();
        let heard = heard.join().unwrap();
        assert!(heard.is_complete && heard.body == noise(size));
        assert_eq!(heard.header("content-length").is_none(), is_chunked);
    }
}

#[test]
fn a_body_that_fails_never_looks_complete() {
    const SIZE: usize = 1 << 20;
    for (message, length, expected) in [
        (breaking_after(SIZE), None, "a bad block"),
        (breaking_after(SIZE), Some(SIZE), "a bad block"),
        (streamed(SIZE + 1), Some(SIZE), "the body is not of the length that it had"),
        (streamed(SIZE - 1), Some(SIZE), "the body is not of the length that it had"),
    ] {
        let (address, heard) = answering(OK);
        let sent = send(&format!("http://{address}"), "", &message, length.map(|it| it as u64));
        assert_eq!(sent.unwrap_err().to_string(), expected);
        assert!(!heard.join().unwrap().is_complete);
    }
    let unused = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", unused.local_addr().unwrap());
    assert_eq!(send(&url, "", &breaking_after(9), None).unwrap_err().kind(), ErrorKind::Corrupt);
}

#[test]
fn a_server_that_does_not_know_expect_gets_the_body_anyway() {
    for status in [417, 200] {
        let (address, heard) = server(move |accept| {
            let mut first = accept();
            first.head();
            first.say(response(status, "connection: close\r\n", ""));
            let mut second = accept();
            let heard = second.hear();
            second.say(OK);
            heard
        });
        send(&format!("http://{address}"), "", &streamed(1 << 20), None).unwrap();
        assert!(heard.join().unwrap().body == noise(1 << 20));
    }
}

#[test]
fn a_large_body_learns_why_it_was_refused() {
    let (_host, address, _running) = Host::start("max-size = '1MiB'");
    let error = send(&format!("http://{address}/in"), "", &message(noise(8 << 20)), None);
    assert!(error.unwrap_err().message().contains("413 Payload Too Large: the body is larger"));
}

#[test]
fn statuses_that_blame_the_message_are_not_retried() {
    for status in [400, 401, 404, 409, 413, 415, 422, 429, 500, 503] {
        let said = format!("no\r\n such\u{1b} token-1234 or hunter22 {}", "x".repeat(9999));
        let (address, _server) = answering(response(status, "", &said));
        let url = format!("http://me:password@{address}/a?key=hunter22");
        let error = send(&url, "bearer = 'token-1234'", &message("a"), None).unwrap_err();
        assert_eq!(error.kind() != ErrorKind::Io, [400, 413, 415, 422].contains(&status));
        let text = error.to_string();
        let start = format!("cannot POST http://{address}/a: the server answered {status} ");
        assert!(text.starts_with(&start) && text.len() < 700, "{text}");
        assert!(text.contains(": no such\u{fffd} … or … xxx"), "{text}");
    }
}

#[test]
fn redirects_are_not_followed() {
    let (host, target, _running) = Host::start("");
    for status in [301, 302, 303, 307, 308] {
        let location = format!("location: http://{target}/in?key=hunter2\r\n");
        let (address, _server) = answering(response(status, &location, ""));
        let error = send(&format!("http://{address}"), "", &message("a"), None).unwrap_err();
        let end = format!("pointing to http://{target}/in, and redirects are not followed");
        assert!(error.kind() == ErrorKind::Io && error.message().ends_with(&end), "{error}");
    }
    assert!(host.bodies().is_empty());
}

#[test]
fn a_server_that_is_silent_or_hangs_up_is_tried_again() {
    let (silent, _server) = server(|accept| accept().0.read_to_end(&mut Vec::new()));
    let (rude, _server) = answering("");
    for (address, keys, words) in [(silent, "timeout = '50ms'", "`timeout`"), (rude, "", "POST")] {
        let url = format!("http://me:hunter2@{address}/?key=hunter2");
        let error = send(&url, keys, &message("a"), None).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.message().contains(words) && !error.message().contains("hunter"), "{error}");
    }
}

#[test]
fn a_connection_is_kept() {
    let (address, heard) = server(|accept| {
        let mut peer = accept();
        [(); 3].map(|()| (peer.hear().body, _ = peer.say(OK)).0)
    });
    let (url, id) = (format!("http://{address}"), MessageId::random());
    let sender = sender(&format!("to = '{url}'\ntimeout = '1m'")).unwrap();
    for body in ["1", "2", "3"] {
        let (message, temp_dir) = (&message(body), Path::new("unused"));
        let outgoing = Outgoing {
            address: &url,
            id,
            owner: "o",
            stager: "o",
            message,
            length: None,
            temp_dir,
        };
        sender.send(&outgoing).unwrap();
    }
    assert_eq!(heard.join().unwrap(), [b"1", b"2", b"3"]);
}

#[test]
fn a_proxy_is_used_if_it_is_named() {
    let (host, target, _running) = Host::start("");
    let (proxy, heard) = answering(OK);
    let keys = format!("proxy = 'http://{proxy}'");
    send(&format!("http://{target}/in"), &keys, &message("a"), None).unwrap();
    assert!(heard.join().unwrap().head.starts_with(&format!("POST http://{target}/in ")));
    assert!(host.bodies().is_empty());
}

#[test]
fn a_solicited_response_comes_back_whole_or_not_at_all() {
    let solicit = |response: String, more| {
        let url = format!("http://{}", answering(response).0);
        send(&url, &format!("two-way = true\n{more}"), &message("<q/>"), None)
    };
    let large = "x".repeat(12 << 20);
    let kind = "content-type: text/plain; charset=utf-8\r\n";
    let message = solicit(response(201, kind, &large), "").unwrap().unwrap();
    assert!(message.content().as_bytes().is_none());
    assert!(message.content().to_vec().unwrap() == large.as_bytes());
    assert_eq!(message.property("HTTP.ResponseStatusCode"), Some("201"));
    assert!(message.is_promoted("HTTP.ContentType"));
    assert_eq!(message.body().content_type(), Some("text/plain"));
    assert_eq!(message.body().charset(), Some("utf-8"));

    let error = solicit(response(200, "", "123"), "max-size = 2").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    for cut in ["content-length: 9\r\n\r\n123", "transfer-encoding: chunked\r\n\r\n1\r\na\r\n"] {
        let error = solicit(format!("HTTP/1.1 200 OK\r\n{cut}"), "").unwrap_err();
        assert!(error.kind() == ErrorKind::Io && error.message().contains("broke off"), "{error}");
    }
}
