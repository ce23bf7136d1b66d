-- Times are capture seconds since the run's start. docs/outputs.md describes the blobs.

CREATE TABLE run (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE cameras (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    width INTEGER,
    height INTEGER
);

CREATE TABLE frames (
    camera INTEGER NOT NULL REFERENCES cameras,
    start_seconds REAL NOT NULL,
    records BLOB NOT NULL
);
CREATE INDEX frames_by_time ON frames (camera, start_seconds);

CREATE TABLE tracklets (
    id INTEGER PRIMARY KEY,
    camera INTEGER NOT NULL REFERENCES cameras,
    label TEXT NOT NULL,
    start_seconds REAL NOT NULL,
    end_seconds REAL NOT NULL,
    global_id INTEGER  -- the latest of its assignments
);
CREATE INDEX tracklets_by_identity ON tracklets (global_id);

CREATE TABLE boxes (
    tracklet INTEGER NOT NULL REFERENCES tracklets,
    camera INTEGER NOT NULL REFERENCES cameras,
    start_seconds REAL NOT NULL,
    records BLOB NOT NULL
);
CREATE INDEX boxes_by_time ON boxes (camera, start_seconds);
CREATE INDEX boxes_by_tracklet ON boxes (tracklet);

CREATE TABLE vectors (
    tracklet INTEGER PRIMARY KEY REFERENCES tracklets,
    weight REAL NOT NULL,
    vector BLOB NOT NULL
);

CREATE TABLE crops (
    tracklet INTEGER PRIMARY KEY REFERENCES tracklets,
    quality REAL NOT NULL,
    jpeg BLOB NOT NULL
);

CREATE TABLE assignments (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    seconds REAL NOT NULL,
    tracklet INTEGER NOT NULL REFERENCES tracklets,
    global_id INTEGER
);

CREATE TABLE events (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    seconds REAL NOT NULL,
    kind TEXT NOT NULL,
    label TEXT,
    global_id INTEGER,
    other_id INTEGER
);
CREATE INDEX events_by_identity ON events (global_id);
