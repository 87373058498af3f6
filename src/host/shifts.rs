//! Work that the hosts of a shared store must agree on. On an embedded store it is simply done.

use std::thread::JoinHandle;
use std::time::Instant;

use super::deployment::{Deployment, back_off};
use super::intake::LocationIntake;
use super::metrics::Ailing;
use crate::adapter::Running;
use crate::error::{Error, Result};

impl Deployment {
    /// Has `work` done at a post until the deployment closes: alone, or beside other hosts. It is
    /// given a deployment that also closes when the lease is lost, and is then called again.
    pub fn work_in_shifts(&self, post: &str, is_alone: bool, work: impl Fn(&Self) -> Result<()>) {
        let (core, mut failures, mut refused_at) = (&self.core, 0, None);
        while !self.is_closing() {
            let turnovers = core.store.cluster().map(|own| own.standing.turnovers());
            // The news of its queue wakes it too, and is no reason to ask again.
            if refused_at.is_some() && refused_at == turnovers || core.store.outage().is_some() {
                core.board.sleep(post, true, None);
                continue;
            }
            let worked = self.in_shift(post, is_alone).and_then(|own| {
                core.metrics.report(Ailing::Port, post, None);
                own.as_ref().map(&work).transpose()
            });
            refused_at = turnovers.filter(|_| matches!(worked, Ok(None)));
            failures = if worked.is_ok() { 0 } else { failures + 1 };
            if let Err(error) = worked {
                core.metrics.report(Ailing::Port, post, Some(&error));
                // The end of its own shift is news, and would wake it at once.
                let until = Instant::now() + back_off(failures);
                while !self.is_closing()
                    && let Some(rest) = until.checked_duration_since(Instant::now())
                {
                    core.board.sleep(post, true, Some(rest));
                }
            }
        }
    }

    /// For a post that stages and claims nothing.
    pub fn forget_predecessors(&self) -> Result<()> {
        self.shift.iter().try_for_each(|shift| shift.take_over(|_| Ok(())))
    }
}

/// Runs a location's receiver whenever this host is its owner, until the result is dropped.
pub(super) fn receive_in_shifts(intake: &LocationIntake) -> Result<Running> {
    let (deployment, post) = (intake.deployment.apart(), intake.post());
    let (own, intake) = (deployment.clone(), intake.on(&deployment));
    own.core.board.enter(&post, u8::MAX);
    let work = move || {
        own.work_in_shifts(&post, true, |shift| {
            shift.forget_predecessors()?;
            let running = intake.on(shift).start()?;
            while !shift.is_closing() {
                own.core.board.sleep(&post, true, None);
            }
            drop(running);
            intake.deployment.core.metrics.report(Ailing::Location, &intake.name(), None);
            Ok(())
        });
        own.core.board.leave(&post);
    };
    let thread = std::thread::Builder::new().name("xsluice-location".to_owned()).spawn(work);
    let thread = Some(thread.map_err(|error| Error::io("start a thread", error))?);
    Ok(Box::new(Standby { deployment, thread }))
}

struct Standby {
    deployment: Deployment,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Standby {
    fn drop(&mut self) {
        self.deployment.close();
        _ = self.thread.take().map(JoinHandle::join);
    }
}
