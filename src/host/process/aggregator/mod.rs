//! An aggregate's round: sorts messages into groups, and publishes those that are complete.
//!
//! A group that is still open at the end becomes an instance, which holds its members where they
//! are stored. One that begins and ends within a round costs the database nothing.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::AGGREGATE;
use super::round::{Handle, Round, after};
use super::underway::Lookout;
use crate::error::Result;
use crate::host::deployment::Deployment;
use crate::host::properties::{HOP_COUNT, INTERCHANGE_ID};
use crate::host::stateful::Aggregate;
use crate::messagebox::{
    AT_ONCE, Holder, InstanceChange, InstanceId, InstanceRecord, InstanceRow, Note, Outcome, Row,
    Stored, Time, Transaction, decoded, encoded,
};
use crate::process::Correlation;
use assembly::Assembly;

mod assembly;

/// A round ends at the first of these, with a row.
const MOST_GROUPS: usize = 32 << 10;
const MOST_MEMBERS: usize = 2 << 20;
const MOST_SHARES: usize = 256 << 10;
/// Or when it has written this much, and this much more for each row that its open groups would
/// take. So ports get to work early, unless going on spares the database.
const ENOUGH_BYTES: u64 = 16 << 20;
const BYTES_PER_SHARE: u64 = 32 << 10;

/// What an open group's row says of it.
#[derive(Default, Serialize, Deserialize)]
struct Tally {
    /// Of its first member.
    input: String,
    hops: u32,
    /// What the aggregate keeps of its members' properties.
    properties: Vec<(String, String)>,
    count: u64,
    bytes: u64,
    /// When its last member was published.
    last: Time,
}

#[derive(Default)]
struct Group {
    row: InstanceRow,
    tally: Tally,
    /// Those that this round has added: the position of each one's row, and its number.
    members: Vec<(u32, u32)>,
    /// How many rows those are from.
    shares: usize,
}

struct Aggregator<'r, 'a> {
    round: &'r mut Round<'a>,
    config: &'r Aggregate,
    rows: &'r [Row],
    /// By key. It is `None` if the key's last group has been completed in this round.
    groups: HashMap<String, Option<Group>>,
    members: usize,
    shares: usize,
    assembly: Assembly,
}

pub(super) fn work(
    round: &mut Round<'_>,
    config: &Aggregate,
    (timers, time): (&[InstanceId], Time),
    rows: &[Row],
    lookout: &mut Lookout,
) -> Result<()> {
    let (groups, members, shares, assembly) = Default::default();
    let mut own = Aggregator { round, config, rows, groups, members, shares, assembly };
    for &id in timers {
        let Some(group) = own.take_stored(id)? else { continue };
        match group.deadline(config).filter(|(due, _)| *due <= time) {
            Some((_, reason)) => own.complete(group, reason)?,
            // The keys have changed.
            None => _ = own.groups.insert(group.row.record.keys.concat(), Some(group)),
        }
    }
    for index in 0..rows.len() {
        own.take_row(index)?;
        if own.is_full() {
            break;
        }
    }
    if config.waits_for_interchange {
        own.complete_interchanges(lookout)?;
    }
    let mut open = Vec::from_iter(std::mem::take(&mut own.groups).into_values().flatten());
    open.sort_unstable_by_key(|group| group.row.id);
    open.into_iter().for_each(|group| own.save(group));
    Ok(())
}

/// Gives the open groups their deadlines anew, if the keys for those have changed.
pub(super) fn review_deadlines(
    deployment: &Deployment,
    name: &str,
    config: &Aggregate,
) -> Result<()> {
    let store = &deployment.core.store;
    let (key, spans) = (format!("deadlines/{name}"), (config.timeout, config.idle));
    if store.note(&key)?.unwrap_or((None, None)) == spans {
        return Ok(());
    }
    let mut after = 0;
    loop {
        let page = store.read().instances(Some(name), Some(false), after)?;
        let Some(last) = page.last().map(|row| row.id) else { break };
        let mut changes = Transaction::default();
        for row in page.into_iter().filter(|row| row.version == AGGREGATE) {
            let group = Group::restore(row)?;
            let due = group.deadline(config).map(|(due, _)| due);
            changes.instances.push(InstanceChange::Put(InstanceRow { due, ..group.row }));
        }
        after = if deployment.commit(changes)? == Outcome::Committed { last } else { after };
    }
    deployment.commit(Transaction::of_notes(vec![Note::put(key, &spans)])).map(drop)
}

impl Group {
    fn restore(row: InstanceRow) -> Result<Self> {
        Ok(Self { tally: decoded("an open aggregate", &row.record.state)?, row, ..Self::default() })
    }

    /// When it is complete whatever comes, and why.
    fn deadline(&self, config: &Aggregate) -> Option<(Time, &'static str)> {
        let timeout = config.timeout.map(|span| (after(self.row.record.started, span), "timeout"));
        let idle = config.idle.map(|span| (after(self.tally.last, span), "idle"));
        let asked = (self.row.due == Some(AT_ONCE)).then_some((AT_ONCE, "operator"));
        [timeout, idle, asked].into_iter().flatten().min()
    }
}

impl Aggregator<'_, '_> {
    fn is_full(&self) -> bool {
        self.groups.len() >= MOST_GROUPS
            || self.members >= MOST_MEMBERS
            || self.shares >= MOST_SHARES
            || self.assembly.written >= ENOUGH_BYTES + BYTES_PER_SHARE * self.shares as u64
    }

    fn take_row(&mut self, index: usize) -> Result<()> {
        let (row, config) = (&self.rows[index], self.config);
        let Some(batch) = self.round.open(row)? else { return Ok(()) };
        self.round.consumed.insert(row.id, row.members.clone());
        let mut key = String::new();
        for number in &row.members {
            let stored = batch.get(number)?;
            let is_last = config.last.as_ref().map(|own| own.holds(|name| stored.property(name)));
            match is_last.transpose() {
                Ok(is_last) => {
                    key.clear();
                    for (name, value) in config.values(stored) {
                        Correlation::extend_key(&mut key, name, value);
                    }
                    self.add(&key, (index as u32, number), stored, is_last == Some(true))?;
                }
                Err(error) => {
                    self.round.suspend(row.id, Handle::new(row, number).to_place(), &error, 0)
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn add(
        &mut self,
        key: &str,
        member: (u32, u32),
        stored: Stored<'_>,
        is_last: bool,
    ) -> Result<()> {
        let (config, since, size) =
            (self.config, self.rows[member.0 as usize].since, stored.size());
        loop {
            let Some(slot) = self.groups.get_mut(key) else {
                let stored = self.stored_group(key)?;
                self.groups.insert(key.to_owned(), stored);
                continue;
            };
            let group =
                slot.get_or_insert_with(|| new_group(self.round, config, key, stored, since));
            let is_too_large = config.size.is_some_and(|most| group.tally.bytes + size > most);
            let ending = (group.deadline(config).filter(|(due, _)| *due <= since).map(|own| own.1))
                .or(is_too_large.then_some("size"))
                .filter(|_| group.tally.count > 0);
            if let Some(reason) = ending {
                let group = slot.take().expect("it has just been looked at");
                self.complete(group, reason)?;
                continue;
            }
            if group.members.last().is_none_or(|last| last.0 != member.0) {
                (group.shares, self.shares) = (group.shares + 1, self.shares + 1);
            }
            group.members.push(member);
            self.members += 1;
            let tally = &mut group.tally;
            (tally.count, tally.bytes) = (tally.count + 1, tally.bytes + size);
            tally.last = tally.last.max(since);
            let reason = match () {
                () if is_last => "last",
                () if config.count.is_some_and(|most| tally.count >= most) => "count",
                () if config.size.is_some_and(|most| tally.bytes >= most) => "size",
                () => return Ok(()),
            };
            let group = slot.take().expect("it has just been added to");
            return self.complete(group, reason);
        }
    }

    fn stored_group(&self, key: &str) -> Result<Option<Group>> {
        let (store, name) = (self.round.store, &self.round.config.name);
        let ids = store.read().correlated(name, key)?;
        for id in ids {
            let row = store.read().instance(id)?;
            if let Some(row) = row.filter(|row| {
                row.process == *name && row.version == AGGREGATE && row.record.keys == [key]
            }) {
                return Group::restore(row).map(Some);
            }
        }
        Ok(None)
    }

    /// Takes a stored group in hand, unless this round has had it.
    fn take_stored(&mut self, id: InstanceId) -> Result<Option<Group>> {
        let Some(row) = self.round.store.read().instance(id)? else { return Ok(None) };
        if row.version != AGGREGATE {
            return self.round.suspend_stranger(id).map(|()| None);
        }
        let is_new = self.groups.try_insert(row.record.keys.concat(), None).is_ok();
        is_new.then(|| Group::restore(row)).transpose()
    }

    fn complete_interchanges(&mut self, lookout: &mut Lookout) -> Result<()> {
        let (store, name) = (self.round.store, &self.round.config.name);
        let settled = lookout.settled(self.round, &self.config.feeders, || {
            let in_hand =
                self.groups.values().flatten().filter_map(|own| own.row.interchange.clone());
            Ok(store.read().interchanges_of(name)?.into_iter().chain(in_hand).collect())
        })?;
        let is_settled = |group: &mut Group| {
            group.row.interchange.as_ref().is_some_and(|own| settled.contains(own))
        };
        let mut ready =
            Vec::from_iter(self.groups.values_mut().filter_map(|own| own.take_if(is_settled)));
        ready.sort_unstable_by_key(|group| group.row.id);
        ready.into_iter().try_for_each(|group| self.complete(group, "interchange"))?;
        for interchange in &settled {
            let ids = store.read().instances_on(name, interchange)?;
            for id in ids {
                // The rest is for the next round.
                if self.groups.len() >= 2 * MOST_GROUPS {
                    return Ok(());
                }
                self.take_stored(id)?
                    .map_or(Ok(()), |group| self.complete(group, "interchange"))?;
            }
        }
        Ok(())
    }

    fn complete(&mut self, group: Group, reason: &str) -> Result<()> {
        (self.members, self.shares) =
            (self.members - group.members.len(), self.shares - group.shares);
        self.assembly.publish(self.round, self.config, &group, self.rows, reason)?;
        let is_stored = group.row.revision > 0;
        self.round
            .transaction
            .instances
            .extend(is_stored.then_some(InstanceChange::Remove(group.row)));
        Ok(())
    }

    fn save(&mut self, group: Group) {
        let due = group.deadline(self.config).map(|(due, _)| due);
        let Group { mut row, tally, members, .. } = group;
        let handles =
            members.iter().map(|(at, number)| Handle::new(&self.rows[*at as usize], *number));
        self.round.hold(Holder { instance: row.id, slot: 0 }, handles);
        row.record.position = format!("it has {} messages, of {} bytes", tally.count, tally.bytes);
        (row.due, row.record.state) = (due, encoded(&tally));
        self.round.transaction.instances.push(InstanceChange::Put(row));
    }
}

fn new_group(
    round: &Round<'_>,
    config: &Aggregate,
    key: &str,
    first: Stored<'_>,
    since: Time,
) -> Group {
    let interchange = first.property(INTERCHANGE_ID).filter(|_| config.waits_for_interchange);
    let record = InstanceRecord {
        salt: fastrand::u64(..),
        started: since,
        keys: vec![key.to_owned()],
        ..InstanceRecord::default()
    };
    let row = InstanceRow {
        id: round.store.new_instance_id(),
        process: round.config.name.clone(),
        version: AGGREGATE,
        // One that has none is of an interchange by itself, which no queue has.
        interchange: config.waits_for_interchange.then(|| interchange.unwrap_or("none").to_owned()),
        record,
        ..InstanceRow::default()
    };
    let tally = Tally {
        input: first.input().to_owned(),
        hops: first.property(HOP_COUNT).and_then(|own| own.parse().ok()).unwrap_or(0),
        properties: config
            .values(first)
            .map(|(name, own)| (name.to_owned(), own.to_owned()))
            .collect(),
        ..Tally::default()
    };
    Group { row, tally, ..Group::default() }
}

impl Aggregate {
    /// What a message's group is known by. Those that lack a value are a group too.
    #[inline]
    fn values<'a>(&'a self, stored: Stored<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
        let names = self.by.iter().map(String::as_str);
        let names = names.chain(self.waits_for_interchange.then_some(INTERCHANGE_ID));
        names.filter_map(move |name| Some((name, stored.property(name)?.trim_ascii())))
    }
}
