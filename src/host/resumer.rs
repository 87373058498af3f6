//! Runs resumed messages through the way in again, as it is configured now.

use super::deployment::{Deployment, back_off};
use super::entrance::{Entrance, response_queue};
use super::metrics::Ailing;
use super::process::unrouted_queue;
use super::properties::RECEIVE_LOCATION;
use super::publication::Publication;
use super::send::in_own_envelope;
use crate::component::ReceivePipeline;
use crate::error::{Error, ErrorKind, Result};
use crate::messagebox::{
    Due, Happening, Members, Move, Place, Resumption, Row, State, Step, Stored, Transaction,
};

/// Its post on the board, which no port can be called.
pub(super) const POST: &str = "";

pub(super) fn run(deployment: &Deployment) {
    let (core, mut failures) = (&deployment.core, 0);
    while !deployment.is_closing() {
        let outcome = resume_all(deployment);
        core.metrics.report(Ailing::Port, "resumed messages", outcome.as_ref().err());
        failures = if outcome.is_ok() { 0 } else { failures + 1 };
        core.board.sleep(POST, true, outcome.is_err().then(|| back_off(failures)));
    }
}

fn resume_all(deployment: &Deployment) -> Result<()> {
    let application = &deployment.application;
    for port in application.receive.iter().filter(|own| application.runs(&own.name)) {
        drain(deployment, &port.name, &|stored| {
            let mut locations = port.locations.iter();
            let own = locations.find(|own| Some(&*own.name) == stored.property(RECEIVE_LOCATION));
            Entrance::of_location(port, own.unwrap_or(&port.locations[0]))
        })?;
    }
    for port in application.send.iter().filter(|own| application.runs(&own.name)) {
        if let Some(response) = &port.response {
            let queue = response_queue(&port.name);
            drain(deployment, &queue, &|_| Entrance::of_responses(port, response, &queue))?;
        }
    }
    for owner in application.stateful.iter().filter(|own| application.runs(&own.name)) {
        let (queue, pipeline) = (unrouted_queue(&owner.name), ReceivePipeline::pass_through());
        drain(deployment, &queue, &|_| Entrance::of_unrouted(owner, &pipeline, &queue))?;
    }
    Ok(())
}

fn drain<'a>(
    deployment: &Deployment,
    queue: &str,
    entrance: &dyn Fn(Stored<'_>) -> Entrance<'a>,
) -> Result<()> {
    let store = &deployment.core.store;
    while !deployment.is_closing()
        && let Some(row) = store.due(queue, Due::Fresh, &|_| false, 1)?.pop()
    {
        let mut publication = Publication::new(deployment, queue, store.draft());
        let mut steps = Vec::new();
        let moves = resume(deployment, &row, &mut publication, &mut steps, entrance)?;
        // After a conflict, the row is read again.
        publication.commit(Transaction {
            moves,
            steps,
            is_strict: true,
            ..Transaction::default()
        })?;
    }
    Ok(())
}

fn resume<'a>(
    deployment: &Deployment,
    row: &Row,
    publication: &mut Publication<'_>,
    steps: &mut Vec<Step>,
    entrance: &dyn Fn(Stored<'_>) -> Entrance<'a>,
) -> Result<Vec<Move>> {
    let suspension = |members, error: &Error| Move {
        row: row.id,
        members,
        to: Some(State::suspended(Some(error.to_string()))),
    };
    let batch = match deployment.core.store.batch(row.batch) {
        Ok(Some(batch)) => batch,
        Ok(None) => return Ok(Vec::new()),
        Err(error) if error.kind() == ErrorKind::Corrupt => {
            return Ok(vec![suspension(row.members.clone(), &error)]);
        }
        Err(error) => return Err(error),
    };
    let (mut moves, mut consumed) = (Vec::new(), Members::new());
    for number in &row.members {
        let stored = batch.get(number)?;
        let from = stored.fault().map_or(Resumption::Decode, |(_, from)| from);
        let message = in_own_envelope(stored, stored.to_message(stored.own_properties()));
        publication.keep_id((from != Resumption::Decode).then(|| stored.id()));
        let (before, place) =
            (publication.count(), Place { batch: row.batch, members: [number].into() });
        match entrance(stored).attempt(publication, &message, from)? {
            None => {
                let step = Step::new(Happening::Consumed, &row.port, [place]);
                steps.push(Step { made: before..publication.count(), ..step });
                consumed.insert(number);
            }
            Some(error) => {
                steps.push(
                    Step::new(Happening::Suspended, &row.port, [place])
                        .with_detail(&error.to_string()),
                );
                publication.note_suspension(Some(stored.id()), &error.to_string(), 1);
                moves.push(suspension(Members::from([number]), &error));
            }
        }
    }
    moves.push(Move { row: row.id, members: consumed, to: None });
    Ok(moves)
}
