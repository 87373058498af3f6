CREATE TABLE batches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    segment INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    bodies INTEGER NOT NULL,
    length INTEGER NOT NULL,
    messages INTEGER NOT NULL
) STRICT;
CREATE INDEX batches_by_segment ON batches (segment);

CREATE TABLE queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    port TEXT NOT NULL,
    -- 0 is no, 1 is yes, and 2 is held by an instance.
    suspended INTEGER NOT NULL,
    due INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    -- Its place in the order: its batch, or that of the message whose body it replaces.
    place INTEGER NOT NULL,
    first INTEGER NOT NULL,
    count INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    since INTEGER NOT NULL,
    reason TEXT,
    holder INTEGER,
    slot INTEGER,
    members BLOB NOT NULL
) STRICT;
CREATE INDEX queue_in_order ON queue (port, suspended, due, place, first);
CREATE INDEX queue_by_batch ON queue (batch, count);
CREATE INDEX queue_by_holder ON queue (holder, slot) WHERE holder IS NOT NULL;

-- Counting the rows would make a start as slow as the backlog is long.
CREATE TABLE backlog (
    port TEXT PRIMARY KEY,
    waiting INTEGER NOT NULL,
    retrying INTEGER NOT NULL,
    suspended INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE notes (key TEXT PRIMARY KEY, value BLOB NOT NULL, expires INTEGER) STRICT, WITHOUT ROWID;
CREATE INDEX notes_by_expiry ON notes (expires) WHERE expires IS NOT NULL;

CREATE TABLE instances (
    id INTEGER PRIMARY KEY,
    process TEXT NOT NULL,
    version INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    suspended INTEGER NOT NULL,
    due INTEGER,
    interchange TEXT,
    record BLOB NOT NULL
) STRICT;
CREATE INDEX instances_by_due ON instances (process, due) WHERE due IS NOT NULL;
CREATE INDEX instances_by_interchange ON instances (process, interchange) WHERE interchange IS NOT NULL;

CREATE TABLE correlations (
    key INTEGER NOT NULL,
    instance INTEGER NOT NULL,
    PRIMARY KEY (key, instance)
) STRICT, WITHOUT ROWID;

CREATE TABLE populations (
    process TEXT NOT NULL,
    version INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    suspended INTEGER NOT NULL,
    PRIMARY KEY (process, version)
) STRICT, WITHOUT ROWID;

CREATE TABLE trail (
    -- The sum of the sizes so far, so that those past the limit are a range.
    total INTEGER PRIMARY KEY,
    size INTEGER NOT NULL,
    time INTEGER NOT NULL,
    -- The batch whose bodies are kept as long as the entry.
    batch INTEGER,
    entry BLOB NOT NULL
) STRICT;
