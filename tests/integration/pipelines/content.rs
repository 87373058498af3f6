use std::io::{self, Read};
use std::sync::{Arc, Mutex};
use std::thread;

use xsluice::component::*;
use xsluice::{Error, ErrorKind, Router};

use super::{message, one, text};

/// `length` spaces inside an element, and then a malformed document's error.
fn failing_after(length: usize) -> Content {
    Content::from_writer(move |out| {
        out.write_all(b"<a>")?;
        out.write_all(&vec![b' '; length])?;
        xsluice::check(b"<a>\n<b></c>")
    })
}

#[test]
fn an_error_inside_lazy_content_comes_out_whole() {
    for length in [0, 3 << 20] {
        let failing = Message::new("outer", failing_after(length));
        let packed = one(&Compress::gzip(), one(&Rename::new(), failing.clone()));
        let pipeline = ReceivePipeline::from(Router::builder().build().unwrap());
        let read = |mut reader: Box<dyn Read + Send>| Ok(io::copy(&mut reader, &mut io::sink())?);
        let errors: [Error; 4] = [
            failing.content().open().and_then(read).unwrap_err(),
            packed.content().to_vec().unwrap_err(),
            pipeline.receive_all(packed).unwrap_err(),
            pipeline.receive_all(failing).unwrap_err(),
        ];
        for error in errors {
            assert_eq!(error.kind(), ErrorKind::Malformed, "{error}");
            let place = error.place().unwrap();
            assert_eq!((&*place.name, place.line, place.column), ("input", 2, 4));
        }
    }
}

#[test]
fn a_panic_inside_lazy_content_is_not_its_end() {
    let content = Content::from_writer(|out| {
        out.write_all(&vec![0; 1 << 20])?;
        panic!("as the test intends")
    });
    assert!(io::copy(&mut content.open().unwrap(), &mut io::sink()).is_err());
}

#[test]
fn a_small_message_stays_on_the_calling_thread_and_in_memory() {
    let threads = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&threads);
    let content = Content::from_writer(move |out| {
        seen.lock().unwrap().push(thread::current().id());
        Ok(out.write_all(b"<a><b/><b/></a>")?)
    });
    let pipeline = ReceivePipeline::builder()
        .decode(Rename::new().root("c"))
        .decode(Compress::zip("c.xml"))
        .decode(Decompress::new())
        .disassemble(Router::builder().records("/c/b").build().unwrap())
        .build();
    let received = pipeline.receive(Message::new("in", content), |received| {
        let Received::Document(document) = received else { panic!() };
        threads.lock().unwrap().push(thread::current().id());
        assert_eq!(document.to_message()?.content().as_bytes(), Some(&b"<b/>"[..]));
        Ok(())
    });
    received.unwrap();
    assert_eq!(*threads.lock().unwrap(), [thread::current().id(); 3]);
}

#[test]
fn a_spool_is_read_by_several_at_once() {
    let bytes: Vec<u8> = (0..1_000_000u32).map(|n| (n % 251) as u8).collect();
    let spool =
        Content::spool(|out| Ok(bytes.chunks(999).try_for_each(|own| out.write_all(own))?));
    let (spool, mut start) = (spool.unwrap(), [0; 300]);
    let mut first = spool.open().unwrap();
    first.read_exact(&mut start).unwrap();
    assert!(spool.as_bytes().is_none() && spool.to_vec().unwrap() == bytes);
    first.read_exact(&mut start).unwrap();
    assert_eq!(start, bytes[300..600]);
}

#[test]
fn a_missing_file_is_named() {
    let error = Content::from_file("no/such.xml").to_vec().unwrap_err();
    assert!(error.kind() == ErrorKind::Io && error.message().contains("no/such.xml"), "{error}");
}

#[test]
fn a_changed_copy_leaves_the_message_as_it_was() {
    let first = message("a").with_promoted("p", "1");
    let second = first.with_part(Part::new("scan", Content::from_bytes("b"))).without_property("p");
    let third = second.with_content(Content::from_bytes("c"));
    assert_eq!((first.parts().len(), first.property("p")), (1, Some("1")));
    assert_eq!((text(&second), second.property("p")), ("a".to_owned(), None));
    assert_eq!((text(&third), third.parts()[1].name()), ("c".to_owned(), "scan"));
}

/// It runs itself in a process of its own, whose peak is then nobody else's.
#[test]
#[cfg(target_os = "linux")]
fn a_large_message_passes_many_components_in_bounded_memory() {
    const RECORDS: u64 = 200_000;
    if std::env::var_os("XSLUICE_TEST_ALONE").is_none() {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
        let output = command.env("XSLUICE_TEST_ALONE", "1").output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && said.contains("1 passed"), "{output:?}");
        return println!("{said}");
    }
    let large = Content::from_writer(|out| {
        let note = "x".repeat(1000);
        out.write_all(b"<Batch>")?;
        (1..=RECORDS)
            .try_for_each(|n| out.write_all(format!("<R n='{n}'>é{note}</R>").as_bytes()))?;
        Ok(out.write_all(b"</Batch>")?)
    });
    let send = SendPipeline::builder()
        .pre_assemble(Rename::new().root("Orders").namespace("", "urn:o"))
        .assemble(XmlAssembler::new().encoding("ISO-8859-1").unwrap())
        .encode(Compress::zstd());
    let sent = send.build().send(Message::new("large", large)).unwrap().remove(0);
    let router = Router::builder().records("/Orders/R").field("n", "@n").build().unwrap();
    let receive = ReceivePipeline::builder().decode(Decompress::new()).disassemble(router);
    let mut total = 0;
    let received = receive.threads(2).build().receive(sent, |received| {
        let Received::Document(document) = received else { panic!() };
        total += document.property("n").unwrap().parse::<u64>().unwrap();
        Ok(())
    });
    received.unwrap();
    assert_eq!(total, RECORDS * (RECORDS + 1) / 2);
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let peak: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    println!("peak: {peak} KiB");
    assert!(peak < 48 << 10);
}
