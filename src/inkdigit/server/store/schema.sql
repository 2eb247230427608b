-- Version 1. Times are ISO 8601 in UTC, and JSON columns hold messages of protocol.py.

CREATE TABLE models (
    name TEXT PRIMARY KEY,
    sha256 TEXT NOT NULL,  -- names the file in models/
    info TEXT NOT NULL
);

-- The last row is the promoted model; a roll-back removes it.
CREATE TABLE promotions (
    id INTEGER PRIMARY KEY,
    model TEXT NOT NULL REFERENCES models ON DELETE CASCADE
);

CREATE TABLE datasets (
    id TEXT PRIMARY KEY,  -- names the file in datasets/
    info TEXT NOT NULL,
    preview BLOB NOT NULL
);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- names the folder in jobs/
    state TEXT NOT NULL,
    role TEXT NOT NULL,
    created TEXT NOT NULL,
    queued TEXT NOT NULL,
    request TEXT NOT NULL,
    progress TEXT,
    model TEXT,
    error TEXT,
    curve TEXT NOT NULL DEFAULT '[]',
    evaluation TEXT
);
CREATE INDEX jobs_by_state ON jobs (state, queued);

CREATE TABLE mistakes (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    truth TEXT NOT NULL,  -- with answer, its cell of the confusion matrix
    answer TEXT NOT NULL,
    mistake TEXT NOT NULL
);
CREATE INDEX mistakes_by_job ON mistakes (job);

CREATE TABLE corrections (
    id TEXT PRIMARY KEY,
    text TEXT NOT NULL,
    writer TEXT NOT NULL,
    created TEXT NOT NULL,
    picture BLOB NOT NULL
);
CREATE INDEX corrections_by_time ON corrections (created);
CREATE INDEX corrections_by_writer ON corrections (writer, created);
