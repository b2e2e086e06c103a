-- The journal. `record` is JSON.
CREATE TABLE operations (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    time INTEGER NOT NULL,
    state TEXT NOT NULL,
    size INTEGER NOT NULL,
    record TEXT NOT NULL
) STRICT;
CREATE INDEX operations_by_state ON operations (state) WHERE state <> 'done';

-- An operation's streams of bytes, in pieces.
CREATE TABLE parts (
    operation INTEGER NOT NULL REFERENCES operations,
    stream INTEGER NOT NULL,
    piece INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    UNIQUE (operation, stream, piece)
) STRICT;

-- Idempotency keys. `name` and `request` are hashes, and `result` is JSON.
CREATE TABLE keys (
    name TEXT NOT NULL PRIMARY KEY,
    request TEXT NOT NULL,
    operation INTEGER REFERENCES operations ON DELETE SET NULL,
    time INTEGER NOT NULL,
    result TEXT NOT NULL
) STRICT;
CREATE INDEX keys_by_operation ON keys (operation);
