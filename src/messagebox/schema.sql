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
    members BLOB NOT NULL
) STRICT;
CREATE INDEX queue_in_order ON queue (port, suspended, due, place, first);
CREATE INDEX queue_by_batch ON queue (batch, count);

-- Counting the rows would make a start as slow as the backlog is long.
CREATE TABLE backlog (
    port TEXT PRIMARY KEY,
    waiting INTEGER NOT NULL,
    retrying INTEGER NOT NULL,
    suspended INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE notes (key TEXT PRIMARY KEY, value BLOB NOT NULL, expires INTEGER) STRICT, WITHOUT ROWID;
CREATE INDEX notes_by_expiry ON notes (expires) WHERE expires IS NOT NULL;
