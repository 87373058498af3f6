//! Sets an application's receive locations to work, once or until they are stopped.

use std::sync::atomic::Ordering::Relaxed;

use super::deployment::{Deployment, contained};
use super::intake::LocationIntake;
use super::keeper::measure_disk;
use super::shifts;
use crate::adapter::Running;
use crate::error::{Error, ErrorKind, Result};

pub(super) fn intakes(deployment: &Deployment) -> impl Iterator<Item = LocationIntake> {
    let ports = deployment.application.receive.iter().enumerate();
    ports.filter(|(_, own)| deployment.application.runs(&own.name)).flat_map(move |(port, own)| {
        let enabled =
            (0..own.locations.len()).filter(|location| own.locations[*location].is_enabled);
        enabled.map(move |location| LocationIntake {
            deployment: deployment.clone(),
            port,
            location,
            has_met_limit: false.into(),
        })
    })
}

/// A location that another host owns is left to that.
pub(super) fn take_in_shift(intake: &LocationIntake) -> Result<()> {
    if intake.location().receiver.may_overlap() {
        return take_all(intake);
    }
    let Some(shift) = intake.deployment.in_shift(&intake.post(), true)? else { return Ok(()) };
    shift.forget_predecessors().and_then(|()| take_all(&intake.on(&shift)))
}

/// At a limit, it lets the send ports make room.
fn take_all(intake: &LocationIntake) -> Result<()> {
    loop {
        contained(ErrorKind::Io, || intake.location().receiver.take_once(intake))?;
        if !intake.has_met_limit.swap(false, Relaxed) {
            return Ok(());
        }
        intake.deployment.core.board.wait_until_all_rest();
        _ = measure_disk(&intake.deployment.core);
        if let Some(limit) = intake.limit() {
            return Err(Error::new(ErrorKind::Io, format!("not all was taken: {limit}")));
        }
    }
}

pub(super) fn start_receivers(
    deployment: &Deployment,
    overlaps: bool,
) -> Result<Vec<(bool, Running)>> {
    let chosen =
        intakes(deployment).filter(|intake| intake.location().receiver.may_overlap() == overlaps);
    let has_one_owner = !overlaps && deployment.core.store.cluster().is_some();
    let start = |intake: LocationIntake| match has_one_owner {
        true => shifts::receive_in_shifts(&intake),
        false => intake.start(),
    };
    chosen.map(|intake| Ok((overlaps, start(intake)?))).collect()
}
