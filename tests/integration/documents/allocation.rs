//! A warm session allocates nothing.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use xsluice::{Record, Router};

thread_local! {
    /// Per thread, because other tests run meanwhile.
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn allocations_when_warm(mut work: impl FnMut()) -> u64 {
    (0..3).for_each(|_| work());
    let before = ALLOCATIONS.get();
    (0..10).for_each(|_| work());
    ALLOCATIONS.get() - before
}

#[test]
fn a_warm_session_routes_a_message_without_allocating() {
    let line =
        "<Line sku='A&amp;1'><p:Note>fish &amp; chips</p:Note><Price>12.50</Price></Line>\r\n";
    let message = format!(
        "<?xml version='1.0'?><Batch xmlns='urn:b' xmlns:p='urn:p'><Sender>north</Sender>\
         <Order id='7'><!-- note -->{}</Order></Batch>",
        line.repeat(24)
    );
    assert!(message.len() > 2000);
    let whole = Router::builder().field("sender", "Sender").field("total", "sum(//Price)");
    let split = (Router::builder().records("//Order").field("sender", "../Sender"))
        .field("total", "sum(Line/Price)")
        .field("note", "Line[@sku = 'A&1']/p:Note");
    let on_tree = (Router::builder().records("//Order[Line[last()]]").field("sender", "../Sender"))
        .field("total", "sum(Line[position() <= last()][p:Note != ../../Sender]/Price)");
    for builder in [whole, split, on_tree] {
        let router = builder.route("large", "total > 100 and sender == 'north'").build().unwrap();
        let (mut session, mut routed) = (router.session(), 0);
        let mut count = |record: Record<'_>| {
            routed += record.destinations().len();
            Ok(())
        };
        let route = || session.route(message.as_bytes(), &mut count).unwrap();
        assert_eq!(allocations_when_warm(route), 0);
        let push = || {
            message.as_bytes().chunks(500).for_each(|cut| session.push(cut, &mut count).unwrap());
            session.finish(&mut count).unwrap();
        };
        assert_eq!(allocations_when_warm(push), 0);
        assert_eq!(routed, 26);
    }
}

#[cfg(feature = "schema")]
#[test]
fn a_warm_session_unwraps_and_promotes_without_allocating() {
    use super::promotion::{MANIFEST, shipping};

    let router = shipping().route("heavy", "Weight > 20").drop_unmatched().build().unwrap();
    let (mut session, mut routed) = (router.session(), 0);
    let mut count = |_: Record<'_>| {
        routed += 1;
        Ok(())
    };
    let route = || session.route(MANIFEST.as_bytes(), &mut count).unwrap();
    assert_eq!(allocations_when_warm(route), 0);
    assert_eq!(routed, 26);
}
