//! Every back end gives the verdict that a plain check gives, on the bytes whole and in pieces.
#![no_main]

use xsluice::Router;
use xsluice::scan::Backend;

libfuzzer_sys::fuzz_target!(|document: &[u8]| {
    let fault = |error: xsluice::Error| (error.offset(), error.message().to_owned());
    let expected = xsluice::check(document).map_err(fault);
    for (backend, piece) in Backend::available().zip([usize::MAX, 61, 1].into_iter().cycle()) {
        let mut session = Router::builder().field("text", ".").backend(backend).build().unwrap().session();
        let pushed = document.chunks(piece).try_for_each(|piece| session.push(piece, |_| Ok(())));
        assert_eq!(pushed.and_then(|()| session.finish(|_| Ok(()))).map_err(fault), expected);
    }
});
