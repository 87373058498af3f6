//! The rules for receivers.

use std::sync::Arc;
use std::thread::{scope, sleep};

use super::{A_WHILE, Conduct, MemoryIntake, awkward_bodies, eventually};
use crate::adapter::{Receiver, Running};
use crate::error::Result;

/// The sending side of a transport, which is empty at first.
pub trait ReceiveRig: Sync {
    /// A new receiver for the same location, as after a restart. It should not wait to take a file.
    fn receiver(&self) -> Result<Box<dyn Receiver>>;

    /// Tries once to send a message. Only a repeat has the same body as another, so where the
    /// sender chooses an identity, the body can decide it.
    fn offer(&self, body: &[u8]) -> Offer;

    /// How many of the messages that were [left](Offer::Left) the source still has, in any form.
    fn held(&self) -> usize {
        0
    }

    /// Whether messages have identities, and so are never doubled.
    fn is_exactly_once(&self) -> bool {
        true
    }
}

/// What a sender learns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    /// The source keeps the message until it is taken.
    Left,
    /// The receiver said that it has the message.
    Acknowledged,
    /// The sender must try again.
    Refused,
}

/// Checks that a receiver changes no body, acknowledges only what is committed, and loses and
/// doubles nothing through pauses, failures and restarts.
///
/// # Panics
/// If it breaks a rule.
pub fn check_receiver(rig: &dyn ReceiveRig) {
    bodies_arrive_unchanged(rig);
    many_arrive_at_once(rig);
    nothing_is_acknowledged_before_its_commit(rig);
    for conduct in [Conduct::Pause, Conduct::Fail, Conduct::CommitAndFail] {
        for restarts in [false, true] {
            a_message_outlasts(rig, conduct, restarts);
        }
    }
    a_stopped_receiver_takes_nothing(rig);
}

struct Trial<'a> {
    rig: &'a dyn ReceiveRig,
    intake: Arc<MemoryIntake>,
    running: Option<Running>,
}

impl<'a> Trial<'a> {
    fn start(rig: &'a dyn ReceiveRig, conduct: Conduct) -> Self {
        let intake = Arc::new(MemoryIntake::new().expect("a temporary folder"));
        intake.behave(conduct);
        let mut trial = Self { rig, intake, running: None };
        trial.restart();
        trial
    }

    fn receiver(&self) -> Box<dyn Receiver> {
        self.rig.receiver().expect("the rig makes a receiver")
    }

    fn restart(&mut self) {
        self.running = None;
        self.running = Some(self.receiver().start(self.intake.clone()).expect("a receiver starts"));
    }

    /// Waits until the source is empty, and gives the bodies, sorted.
    #[track_caller]
    fn finish(mut self, count: usize) -> Vec<Vec<u8>> {
        eventually("every message is received", || self.intake.messages().len() >= count);
        eventually("a committed message leaves its source", || self.rig.held() == 0);
        eventually("an identity without a lifetime is forgotten", || {
            self.intake.unforgotten() == 0
        });
        eventually("trouble that has passed is taken back", || self.intake.trouble().is_none());
        self.running = None;
        let (known, messages) = (self.receiver().properties(), self.intake.messages());
        let promoted = messages.iter().flat_map(|it| it.properties()).filter(|it| it.is_promoted());
        for name in promoted.map(|property| property.name()) {
            let covers = |known: &String| match known.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == known,
            };
            assert!(known.iter().any(covers), "`{name}` is promoted, but not in `properties`");
        }
        let bodies = messages.iter().map(|it| it.content().to_vec().expect("it is in memory"));
        sorted(bodies.collect())
    }
}

fn sorted(mut bodies: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    bodies.sort();
    bodies
}

fn insist(rig: &dyn ReceiveRig, body: &[u8]) {
    eventually("a working receiver takes a message", || rig.offer(body) != Offer::Refused);
}

fn bodies_arrive_unchanged(rig: &dyn ReceiveRig) {
    let (trial, bodies) = (Trial::start(rig, Conduct::Accept), awkward_bodies());
    bodies.iter().for_each(|body| insist(rig, body));
    assert!(trial.finish(bodies.len()) == sorted(bodies), "bodies arrive once, and unchanged");
}

fn many_arrive_at_once(rig: &dyn ReceiveRig) {
    let trial = Trial::start(rig, Conduct::Accept);
    let bodies: Vec<_> = (0..100).map(|n| format!("<n>{n}</n>").into_bytes()).collect();
    scope(|threads| {
        for share in bodies.chunks(25) {
            threads.spawn(move || share.iter().for_each(|body| insist(rig, body)));
        }
    });
    assert!(trial.finish(bodies.len()) == sorted(bodies), "each of many messages arrives once");
}

fn nothing_is_acknowledged_before_its_commit(rig: &dyn ReceiveRig) {
    /// Lets the receiver go, also at a panic, so that it can be stopped.
    struct Stalled<'a>(&'a MemoryIntake);
    impl Drop for Stalled<'_> {
        fn drop(&mut self) {
            self.0.behave(Conduct::Accept);
        }
    }
    let trial = Trial::start(rig, Conduct::Stall);
    scope(|threads| {
        let _stalled = Stalled(&trial.intake);
        let sender = threads.spawn(|| insist(rig, b"<stalled/>"));
        eventually("a message reaches the intake", || trial.intake.calls() > 0);
        sleep(A_WHILE);
        let is_waiting = !sender.is_finished() || rig.held() == 1;
        assert!(is_waiting, "a message is not acknowledged before its commit");
    });
    assert_eq!(trial.finish(1), [b"<stalled/>"], "a slow commit doubles nothing");
}

fn a_message_outlasts(rig: &dyn ReceiveRig, conduct: Conduct, restarts: bool) {
    let mut trial = Trial::start(rig, conduct);
    let body = format!("<after conduct='{conduct:?}' restarts='{restarts}'/>").into_bytes();
    let mut offer = Offer::Refused;
    eventually("a message reaches the intake", || {
        offer = if offer == Offer::Refused { rig.offer(&body) } else { offer };
        conduct == Conduct::Pause || trial.intake.calls() > 0
    });
    assert_ne!(offer, Offer::Acknowledged, "nothing is acknowledged at {conduct:?}");
    sleep(A_WHILE);
    assert!(offer != Offer::Left || rig.held() == 1, "the source keeps a message at {conduct:?}");
    assert!(conduct != Conduct::Pause || trial.intake.calls() == 0, "a pause is honoured");
    if restarts {
        trial.restart();
    }
    trial.intake.behave(Conduct::Accept);
    if offer == Offer::Refused {
        insist(rig, &body);
    }
    let mut bodies = trial.finish(1);
    if conduct == Conduct::CommitAndFail && !rig.is_exactly_once() {
        bodies.dedup();
    }
    assert_eq!(bodies, [body], "a message arrives once after {conduct:?}");
}

fn a_stopped_receiver_takes_nothing(rig: &dyn ReceiveRig) {
    let mut trial = Trial::start(rig, Conduct::Accept);
    trial.running = None;
    let offer = rig.offer(b"<late/>");
    sleep(A_WHILE);
    assert!(offer != Offer::Acknowledged && trial.intake.calls() == 0, "a stop is honoured");
    trial.receiver().take_once(&*trial.intake).expect("`take_once` works");
    let count = usize::from(offer == Offer::Left);
    assert_eq!(trial.intake.messages().len(), count, "`take_once` takes what is there");
    trial.finish(count);
}
