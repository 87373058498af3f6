//! The hosts of a shared store, as they describe themselves.

use super::Cluster;
use crate::error::Result;
use crate::messagebox::Time;
use crate::messagebox::lease::LeaseId;
use crate::parallel::lock;

#[derive(Debug, Clone, Default)]
pub(crate) struct Badge {
    /// That of the ports which it runs, unless it runs all.
    pub name: Option<String>,
    pub machine: String,
    /// Of its application.
    pub digest: String,
}

pub(crate) struct Member {
    pub lease: LeaseId,
    pub badge: Badge,
    pub pid: u32,
    pub started: Time,
    /// The posts that it alone works at.
    pub posts: Vec<String>,
}

impl Cluster {
    /// The running hosts, oldest first.
    pub fn members(&self) -> Result<Vec<Member>> {
        let sql = "SELECT id, name, machine, digest, pid, started,
                   (SELECT string_agg(post, chr(10) ORDER BY post) FROM shifts WHERE lease = l.id AND id = keeper AND is_alone)
                   FROM leases AS l WHERE digest IS NOT NULL AND expires > clock() ORDER BY started, id";
        self.database().all(sql, &[], |record| {
            let posts = record.get::<Option<String>>(6)?.unwrap_or_default();
            Ok(Member {
                lease: record.get(0)?,
                badge: Badge {
                    name: record.get(1)?,
                    machine: record.get(2)?,
                    digest: record.get(3)?,
                },
                pid: record.get(4)?,
                started: record.get(5)?,
                posts: posts.lines().map(str::to_owned).collect(),
            })
        })
    }

    /// After a reload.
    pub fn set_digest(&self, digest: &str) {
        lock(&self.standing.badge).iter_mut().for_each(|own| digest.clone_into(&mut own.digest));
        self.standing.raise_alarm();
    }
}
