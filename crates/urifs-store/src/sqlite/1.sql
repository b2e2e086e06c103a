CREATE TABLE counter (version INTEGER NOT NULL) STRICT;
INSERT INTO counter VALUES (0);

-- The top folder of an authority has no parent and an empty name.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    parent INTEGER REFERENCES entries,
    name BLOB NOT NULL,
    is_folder INTEGER NOT NULL,
    version INTEGER NOT NULL,
    UNIQUE (parent, name)
) STRICT;

CREATE TABLE authorities (
    scheme TEXT NOT NULL,
    authority TEXT NOT NULL,
    top INTEGER NOT NULL UNIQUE REFERENCES entries ON DELETE CASCADE,
    PRIMARY KEY (scheme, authority)
) STRICT, WITHOUT ROWID;

CREATE TABLE blobs (hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL) STRICT;

CREATE TABLE channels (
    entry INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    name TEXT NOT NULL,
    mimetype TEXT,
    blob BLOB NOT NULL REFERENCES blobs (hash),
    PRIMARY KEY (entry, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX channels_by_blob ON channels (blob);
