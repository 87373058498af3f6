use std::sync::mpsc;
use std::thread;

use super::*;
use crate::adapter::Reply;

const CHUNKED: &str = "POST /in HTTP/1.1\r\nhost: h\r\ntransfer-encoding: chunked\r\n\r\n";

#[test]
fn a_post_becomes_a_message_with_its_properties() {
    let (host, address, _running) = Host::start("headers = ['X-Tenant', 'X-Absent']");
    let kind = r#"Text/XML; note="a;charset=no"; Charset="ISO-8859-1""#;
    let headers = format!("content-type: {kind}\r\nx-tenant: north\r\nx-other: no\r\n");
    let answer = post(address, "/in?a=1+%C3%A9&BTS.SPName=x&a=2&flag", &headers, "<a/>");

    let (message, id) = host.with(|it| (it.messages[0].clone(), it.ids[0].to_string()));
    assert_eq!((answer.status(), answer.text().trim()), (202, id.as_str()));
    assert_eq!(answer.header("message-id"), Some(id.as_str()));
    assert_eq!(message.body().content_type(), Some("text/xml"));
    assert_eq!(message.body().charset(), Some("ISO-8859-1"));
    assert!(message.properties().iter().all(|it| it.is_promoted()));
    assert_eq!(
        message.properties().iter().map(|it| (it.name(), it.value())).collect::<Vec<_>>(),
        [
            ("HTTP.ContentType", kind),
            ("HTTP.Query.a", "1 é,2"),
            ("HTTP.Query.BTS.SPName", "x"),
            ("HTTP.Query.flag", ""),
            ("HTTP.Header.X-Tenant", "north"),
        ]
    );
    assert_eq!(Peer::to(address).begin("PUT /in/", "", 0).hear().status(), 202);
    assert_eq!(host.bodies(), [&b"<a/>"[..], b""]);
}

#[test]
fn large_bodies_pass_through_files_that_are_then_removed() {
    let (host, address, _running) = Host::start("");
    let body = noise(3 << 20);
    let mut client = Peer::to(address);
    assert_eq!(client.post("/in", "", &body).hear().status(), 202);
    client.say(CHUNKED);
    for chunk in body.chunks(100_000) {
        client.say(format!("{:x}\r\n", chunk.len())).say(chunk).say("\r\n");
    }
    assert_eq!(client.say("0\r\n\r\n").hear().status(), 202);
    assert!(host.bodies() == [body.clone(), body]);
    assert_eq!(host.with(|it| it.in_files), 2);
    assert_eq!(host.folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn requests_that_wait_share_a_call_and_get_their_own_ids() {
    let (host, address, _running) = Host::start("");
    host.with(|it| it.is_held = true);
    let mut clients: Vec<_> = (0..40).map(|_| Peer::to(address)).collect();
    for (number, client) in clients.iter_mut().enumerate() {
        client.post("/in", "", number.to_string());
    }
    assert_eq!(post(address, "/other", "", "").status(), 404);
    host.with(|it| it.is_held = false);
    let answers: Vec<_> = clients.iter_mut().map(Peer::hear).collect();

    let (bodies, ids) = (host.bodies(), host.with(|it| it.ids.clone()));
    assert_eq!(bodies.len(), 40);
    for (body, id) in bodies.iter().zip(ids) {
        let number: usize = str::from_utf8(body).unwrap().parse().unwrap();
        assert_eq!(answers[number].text().trim(), id.to_string());
    }
    assert!(host.with(|it| it.groups.len()) < 20);
}

#[test]
fn refusals_have_their_status_and_say_why() {
    let (host, address, _running) = Host::start("max-size = 10");
    let long_key = format!("idempotency-key: {}\r\n", "k".repeat(256));
    let expect = "expect: 100-continue\r\n";
    let connect = || Peer::to(address);
    for (answer, status, words) in [
        (post(address, "/elsewhere", "", "a"), 404, "nothing is served"),
        (connect().begin("GET /in", "", 0).hear(), 405, "POST or PUT"),
        (post(address, "/in?a=%ff", "", "a"), 400, "parameter `a`"),
        (post(address, "/in?a=%00", "", "a"), 400, "parameter `a`"),
        (post(address, &format!("/in?{}", "a&".repeat(101)), "", "a"), 400, "more than 100"),
        (post(address, "/in", &long_key, "a"), 400, "Idempotency-Key"),
        (connect().begin("POST /in", expect, 11).hear(), 413, "10 bytes"),
        // It reads only when it has written everything.
        (post(address, "/in", "", noise(8 << 20)), 413, "10 bytes"),
        (connect().say(CHUNKED).say("6\r\n123456\r\n6\r\n123456\r\n").hear(), 413, "10 bytes"),
        (connect().say(CHUNKED).say("1\r\na\r\nnonsense\r\n").hear(), 400, "chunked"),
    ] {
        assert!(answer.status() == status && answer.text().contains(words), "{answer:?}");
    }
    let long_head = format!("x: {}\r\n", "a".repeat(17_000));
    assert_eq!(post(address, "/in", &long_head, "a").status(), 431);
    let mut client = connect();
    client
        .begin("POST /in", "", 10)
        .say("12345")
        .0
        .get_ref()
        .shutdown(std::net::Shutdown::Write)
        .unwrap();
    assert_eq!(client.hear().status(), 400);

    let mut client = connect();
    assert_eq!(client.begin("POST /in", expect, 10).head().status(), 100);
    assert_eq!(client.say("0123456789").hear().status(), 202);
    assert_eq!(host.bodies(), [b"0123456789"]);
}

#[test]
fn failures_of_the_host_show_no_path() {
    let (host, address, _running) = Host::start("");
    let temporary = host.folder.path().join("x");
    let reason = format!("/srv/app/a.xsl:1: no /srvs/app in </srv> of {}", temporary.display());
    host.with(|it| it.failure = Some(reason));
    let answer = post(address, "/in", "", "a");
    let (id, slash) = (host.with(|it| it.ids[0]), std::path::MAIN_SEPARATOR);
    assert_eq!(answer.status(), 400);
    if cfg!(unix) {
        let reason = format!("…/a.xsl:1: no /srvs/app in </srv> of …{slash}x");
        assert_eq!(answer.text(), format!("{reason}\nthe message is kept as {id}\n"));
    }

    host.with(|it| (it.failure, it.pause) = (None, Some("the port is stopped".into())));
    let answer = post(address, "/in", "", "a");
    assert_eq!((answer.status(), answer.header("retry-after")), (503, Some("5")));
    assert!(answer.text().starts_with("the port is stopped"));

    host.with(|it| (it.pause, it.is_broken) = (None, true));
    let answer = post(address, "/in", "", "a");
    assert!(answer.status() == 503 && !answer.text().contains("/srv"), "{answer:?}");
    host.with(|it| it.is_broken = false);
    assert_eq!(post(address, "/in", "", "a").status(), 202);
    assert_eq!(
        host.with(|it| it.troubles.clone()),
        [None, Some("cannot write /srv/state/1".into()), None]
    );

    std::fs::remove_dir(host.folder.path()).unwrap();
    let answer = post(address, "/in", "", noise(1 << 20));
    assert_eq!(
        (answer.status(), answer.text()),
        (503, "the message could not be stored; try again later\n")
    );
}

#[test]
fn credentials_are_checked() {
    for (keys, right, wrong, scheme) in [
        ("bearer = 'sesame'", "bearer sesame", "Bearer sesam", "Bearer"),
        ("user = 'me'\npassword = 'pw'", "Basic bWU6cHc=", "Bearer bWU6cHc=", "Basic"),
    ] {
        let (host, address, _running) = Host::start(keys);
        for headers in [String::new(), format!("authorization: {wrong}\r\n")] {
            let answer = post(address, "/in", &headers, "no");
            assert_eq!(answer.status(), 401);
            assert!(answer.header("www-authenticate").unwrap().starts_with(scheme));
        }
        assert_eq!(post(address, "/in", &format!("authorization: {right}\r\n"), "a").status(), 202);
        assert_eq!(host.bodies(), [b"a"]);
    }
}

#[test]
fn a_key_makes_a_repeat_harmless_at_its_own_location() {
    let (host, address, _running) = Host::start("");
    let _other = host.listen(&format!("from = 'http://{address}/other'"));
    let (key, body) = ("idempotency-key: k\r\n", noise(1 << 20));
    let first = post(address, "/in", key, &body);
    let again = post(address, "/in", "idempotency-key: \"k\"\r\n", &body);
    assert_eq!((again.status(), again.text()), (202, first.text()));
    assert_eq!(again.header("idempotent-replayed"), Some("true"));
    assert_eq!(post(address, "/in", key, &body[1..]).status(), 422);
    assert_ne!(post(address, "/other", key, &body).text(), first.text());
    assert_eq!(host.bodies().len(), 2);
}

#[test]
fn a_silent_client_is_let_go() {
    let (host, address, _running) = Host::start("idle-time = '500ms'");
    let secure = free_address();
    let keys = certify(host.folder.path()).0;
    let _secure = host.listen(&format!("from = 'https://{secure}'\nidle-time = '500ms'\n{keys}"));
    let [mut mute, mut in_head, mut in_body, mut done] = [address; 4].map(Peer::to);
    let [mut before_handshake, mut in_handshake] = [secure; 2].map(Peer::to);
    in_head.say("POST /in HTTP/1.1\r\nho");
    in_body.begin("POST /in", "", 10).say("123");
    in_handshake.say([0x16, 3, 1]);
    assert_eq!(done.post("/in", "", "a").hear().status(), 202);
    assert_eq!(in_body.hear().status(), 408);
    for client in
        [&mut mute, &mut in_head, &mut in_body, &mut done, &mut before_handshake, &mut in_handshake]
    {
        assert!(client.is_closed());
    }
    assert_eq!(host.bodies(), [b"a"]);
}

#[test]
fn the_newest_route_wins_and_the_socket_stays_open() {
    let (old, address, first) = Host::start("");
    let (new, from) = (Host::new(), format!("from = 'http://{address}/in'"));
    let mut client = Peer::to(address);
    let mut post = |body| assert_eq!(client.post("/in", "", body).hear().status(), 202);
    let abandoned = new.listen(&from);
    post("1");
    drop(abandoned);
    post("2");
    let second = new.listen(&from);
    drop(first);
    post("3");
    assert_eq!(old.bodies(), [b"2"]);
    assert_eq!(new.bodies(), [b"1", b"3"]);
    assert_eq!(Arc::strong_count(&old), 1);
    drop(second);
    assert!(client.is_closed());
}

#[test]
fn stopping_waits_for_the_requests_in_hand() {
    for is_shared in [false, true] {
        let (host, address, running) = Host::start("");
        let _other = is_shared.then(|| Host::new().listen(&format!("from = 'http://{address}/b'")));
        host.with(|it| it.is_held = true);
        let [mut committing, mut uploading] = [address; 2].map(Peer::to);
        committing.post("/in", "", "1");
        host.until(|it| it.groups.len() == 1);
        assert_eq!(uploading.begin("POST /in", "expect: 100-continue\r\n", 1).head().status(), 100);

        let (stopped, has_stopped) = mpsc::channel();
        thread::spawn(move || {
            drop(running);
            stopped.send(())
        });
        assert!(has_stopped.recv_timeout(Duration::from_millis(100)).is_err());
        host.with(|it| it.is_held = false);
        assert_eq!(committing.hear().status(), 202);
        assert_eq!(uploading.say("2").hear().status(), 202);
        has_stopped.recv_timeout(PATIENCE).unwrap();
        assert_eq!((host.bodies().len(), Arc::strong_count(&host)), (2, 1));
    }
}

#[test]
fn an_upload_that_trickles_cannot_hold_up_a_stop() {
    let (host, address, running) = Host::start("idle-time = '1s'");
    let mut client = Peer::to(address);
    assert_eq!(client.begin("POST /in", "expect: 100-continue\r\n", 1 << 30).head().status(), 100);
    let mut stream = client.0.get_ref().try_clone().unwrap();
    thread::spawn(move || {
        while stream.write_all(b"a").is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
    });
    drop(running);
    assert_eq!((client.hear().status(), host.bodies().len()), (503, 0));
}

#[test]
fn a_taken_port_is_reported() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    let error = receiver(&format!("from = 'http://{address}'")).unwrap().start(Host::new()).err();
    assert!(error.unwrap().message().starts_with(&format!("cannot listen on {address}: ")));
}

#[test]
fn a_two_way_request_gets_its_reply() {
    let (host, address, _running) = Host::start("two-way = true");
    let ask = |headers, reply| {
        let mut client = Peer::to(address);
        client.post("/in", headers, "<q/>");
        host.until(|it| !it.replies.is_empty());
        assert!((host.with(|it| it.replies.remove(0)).send)(reply));
        client.hear()
    };
    let json = message("{}");
    let json =
        json.with_body(json.body().with_content_type("application/json").with_charset("utf-8"));
    let answer = ask("idempotency-key: k\r\n", Reply::Response(json));
    assert_eq!((answer.status(), answer.text()), (200, "{}"));
    assert_eq!(answer.header("content-type"), Some("application/json; charset=utf-8"));
    assert_eq!(post(address, "/in", "idempotency-key: k\r\n", "<q/>").status(), 409);

    let answer = ask("", Reply::Response(message(noise(2 << 20))));
    assert!(answer.is_complete && answer.body == noise(2 << 20));
    let path = host.folder.path().display();
    let answer = ask("", Reply::Fault(message(format!("<Fault>{path}</Fault>"))));
    assert_eq!((answer.status(), answer.text()), (502, "<Fault>…</Fault>"));

    let breaking = |size| Reply::Response(sending::breaking_after(size));
    assert_eq!(ask("", breaking(10)).status(), 502);
    assert!(!ask("", breaking(1 << 20)).is_complete);
}

#[test]
fn a_late_reply_finds_nobody_waiting() {
    let (host, address, _running) = Host::start("two-way = true\nreply-timeout = '50ms'");
    let answer = post(address, "/in", "", "<q/>");
    assert_eq!(answer.status(), 504);
    assert!(answer.text().contains(&host.with(|it| it.ids[0].to_string())));
    assert!(!(host.with(|it| it.replies.remove(0)).send)(Reply::Response(message("late"))));
}

#[test]
fn a_reload_changes_the_scheme_and_the_certificate() {
    let (host, address, plain) = Host::start("");
    let mut kept = Peer::to(address);
    assert_eq!(kept.post("/in", "", "1").hear().status(), 202);
    let url = format!("https://{address}/in");
    let [(old_keys, old_ca), (new_keys, new_ca)] = [(); 2].map(|()| certify(host.folder.path()));
    let old = host.listen(&format!("from = '{url}'\n{old_keys}"));
    drop(plain);
    assert!(kept.post("/in", "", "no").hear().text().contains("https"));
    drop(kept);
    send(&url, &old_ca, &message(noise(1 << 20)), None).unwrap();

    let _new = host.listen(&format!("from = '{url}'\n{new_keys}"));
    drop(old);
    for trust in [old_ca.as_str(), ""] {
        assert_eq!(send(&url, trust, &message("no"), None).unwrap_err().kind(), ErrorKind::Io);
    }
    let secure = Host::new();
    let _other = secure.listen(&format!("from = 'https://{address}/other'\n{new_keys}"));
    send(&format!("https://{address}/other"), &new_ca, &message("3"), None).unwrap();
    assert!(host.bodies() == [b"1".to_vec(), noise(1 << 20)]);
    assert_eq!(secure.bodies(), [b"3"]);
}
