//! The rules for senders.

use std::thread::sleep;

use tempfile::TempDir;

use super::{A_WHILE, awkward_bodies, eventually};
use crate::adapter::{Attempt, Outgoing, Sender, Sent, Ticket};
use crate::error::{Error, ErrorKind, Result};
use crate::message::{Content, Message, MessageId};

const OWNER: &str = "conformance";
const FIRST: Attempt = Attempt { is_repeat: false, is_ordered: true };
const REPEAT: Attempt = Attempt { is_repeat: true, is_ordered: true };

/// The consuming side of a transport, which is empty at first.
pub trait SendRig {
    /// A new sender for the same destination, as after a restart.
    fn sender(&self) -> Result<Box<dyn Sender>>;

    /// Where the message of this name goes. A name has only letters and digits.
    fn address(&self, name: &str) -> String;

    /// Takes away the bodies that a consumer would count as delivered, in any order.
    fn take(&self) -> Vec<Vec<u8>>;

    /// How many messages are staged, where a consumer does not look.
    fn staged(&self) -> usize {
        0
    }

    /// Begins or ends an outage, in which nothing can be sent.
    fn set_reachable(&self, is_reachable: bool);
}

/// Checks that a sender changes no body, delivers no part of one, and asks for a retry in an
/// outage; and if it stages, that it delivers exactly once through restarts.
///
/// # Panics
/// If it breaks a rule.
pub fn check_sender(rig: &dyn SendRig) {
    let temp_dir = tempfile::tempdir().expect("a temporary folder");
    let trial = Trial { rig, temp_dir };
    let appetite = trial.sender().appetite();
    assert!(appetite.round > 0 && appetite.concurrency > 0, "an appetite is not zero");
    trial.bodies_arrive_unchanged();
    trial.a_failing_body_is_not_delivered();
    trial.an_outage_is_retried();
    trial.a_ticket_delivers_once();
    trial.what_is_given_up_is_removed();
}

struct Trial<'a> {
    rig: &'a dyn SendRig,
    temp_dir: TempDir,
}

impl Trial<'_> {
    fn sender(&self) -> Box<dyn Sender> {
        self.rig.sender().expect("the rig makes a sender")
    }

    /// Steps 1 and 2. There is no ticket if the message is delivered already.
    fn stage(&self, sender: &dyn Sender, owner: &str, content: Content) -> Result<Vec<Ticket>> {
        let id = MessageId::random();
        let outgoing = Outgoing {
            address: &self.rig.address(&id.to_string().replace('-', "")),
            id,
            owner,
            stager: owner,
            length: content.as_bytes().map(|bytes| bytes.len() as u64),
            message: &Message::new("conformance", content),
            temp_dir: self.temp_dir.path(),
        };
        let mut tickets = match sender.send(&outgoing)? {
            Sent::Staged(ticket) => vec![ticket],
            Sent::Unconfirmed => sender.confirm(id).map(|()| Vec::new())?,
            Sent::Delivered(response) => {
                assert_eq!(response.is_some(), sender.is_two_way(), "a two-way sender responds");
                Vec::new()
            }
        };
        sender.secure(&mut tickets).map(|()| tickets)
    }

    fn stage_text(&self, owner: &str, text: &str) -> Vec<Ticket> {
        self.stage(&*self.sender(), owner, Content::from_bytes(text)).expect("a message is sent")
    }

    fn deliver(&self, sender: &dyn Sender, content: Content) -> Result<()> {
        complete(sender, &self.stage(sender, OWNER, content)?, FIRST)
    }

    #[track_caller]
    fn expect(&self, rule: &str, bodies: &[impl AsRef<[u8]>]) {
        if bodies.is_empty() {
            sleep(A_WHILE);
        }
        let mut taken = Vec::new();
        eventually(rule, || {
            taken.extend(self.rig.take());
            taken.len() >= bodies.len()
        });
        let mut bodies: Vec<_> = bodies.iter().map(AsRef::as_ref).collect();
        bodies.sort();
        taken.sort();
        assert!(taken == bodies, "{rule}");
    }

    #[track_caller]
    fn expect_nothing(&self, rule: &str) {
        self.expect(rule, &[""; 0]);
    }

    fn bodies_arrive_unchanged(&self) {
        let sender = self.sender();
        sender.sweep(OWNER).expect("`sweep` works before the first message");
        for body in awkward_bodies() {
            let known = Content::from_bytes(body.clone());
            let derived = known.clone();
            for content in [known, Content::from_writer(move |out| derived.write_to(out))] {
                self.deliver(&*sender, content).expect("a message is delivered");
                self.expect("a body arrives once, and unchanged", &[&body]);
            }
        }
        assert_eq!(self.rig.staged(), 0, "a delivery leaves nothing behind");
    }

    fn a_failing_body_is_not_delivered(&self) {
        for size in [10, 1 << 20] {
            let content = Content::from_writer(move |out| {
                out.write_all(&vec![b'x'; size])?;
                Err(Error::new(ErrorKind::Corrupt, "the body broke off"))
            });
            let error = self.deliver(&*self.sender(), content).expect_err("a failing body fails");
            let seen = (error.kind(), error.message());
            assert_eq!(seen, (ErrorKind::Corrupt, "the body broke off"), "its error is unchanged");
            self.expect_nothing("no part of a failing body is delivered");
            assert_eq!(self.rig.staged(), 0, "a failing body leaves nothing behind");
        }
    }

    fn an_outage_is_retried(&self) {
        let (sender, content) = (self.sender(), Content::from_bytes("<again/>"));
        self.rig.set_reachable(false);
        let error = self.deliver(&*sender, content.clone()).expect_err("an outage is an error");
        assert_eq!(error.kind(), ErrorKind::Io, "an outage is an error that is tried again");
        self.rig.set_reachable(true);
        eventually("a sender outlasts an outage", || {
            self.deliver(&*sender, content.clone()).is_ok()
        });
        self.expect("a message arrives once after an outage", &["<again/>"]);
    }

    fn a_ticket_delivers_once(&self) {
        let tickets = ["<a/>", "<b/>"].map(|text| self.stage_text(OWNER, text)).concat();
        if tickets.is_empty() {
            return self.expect("what is not staged is delivered", &["<a/>", "<b/>"]);
        }
        self.expect_nothing("a staged message is not seen");
        complete(&*self.sender(), &tickets[..1], FIRST).expect("another sender completes a ticket");
        self.expect("a completed message is seen", &["<a/>"]);
        complete(&*self.sender(), &tickets, REPEAT).expect("a repeat completes the rest");
        self.expect("a repeat delivers only what is left", &["<b/>"]);
        complete(&*self.sender(), &tickets, REPEAT).expect("a repeat knows what was delivered");
        self.expect_nothing("a message that a consumer has taken is not delivered again");
    }

    fn what_is_given_up_is_removed(&self) {
        let others = self.stage_text(&format!("{OWNER}2"), "<other/>");
        if !others.is_empty() {
            self.stage_text(OWNER, "<abandoned/>").iter().for_each(|it| self.sender().abandon(it));
            assert_eq!(self.rig.staged(), 1, "`abandon` removes a staged message");
            self.stage_text(OWNER, "<swept/>");
            self.sender().sweep(OWNER).expect("`sweep` works");
            assert_eq!(self.rig.staged(), 1, "`sweep` removes its owner's messages, and no more");
            complete(&*self.sender(), &others, FIRST).expect("another's ticket is still good");
        }
        self.expect("what was given up is not delivered", &["<other/>"]);
    }
}

fn complete(sender: &dyn Sender, tickets: &[Ticket], attempt: Attempt) -> Result<()> {
    let outcomes = sender.complete(tickets, attempt)?;
    let count = outcomes.len();
    outcomes.into_iter().collect::<Result<()>>()?;
    assert_eq!(count, tickets.len(), "each ticket has an outcome");
    Ok(())
}
