-- Times are capture seconds since the run's origin. docs/outputs.md describes the blobs.

CREATE TABLE run (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE cameras (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    width INTEGER,
    height INTEGER,
    frames INTEGER NOT NULL DEFAULT 0,  -- the number of its last frame
    seconds REAL  -- and that frame's time
);

CREATE TABLE clips (
    camera INTEGER NOT NULL REFERENCES cameras,
    path TEXT NOT NULL,
    start_seconds REAL NOT NULL,
    first_frame INTEGER NOT NULL,
    skipped_frames INTEGER NOT NULL,
    PRIMARY KEY (camera, first_frame)
);

CREATE TABLE embedders (
    id INTEGER PRIMARY KEY,
    label TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    stranger_cosine REAL NOT NULL,
    calibration TEXT,  -- JSON: what the site has learnt of its vectors
    UNIQUE (label, sha256)
);

CREATE TABLE frames (
    camera INTEGER NOT NULL REFERENCES cameras,
    start_seconds REAL NOT NULL,
    records BLOB NOT NULL,
    updates BLOB NOT NULL
);
CREATE INDEX frames_by_time ON frames (camera, start_seconds);

CREATE TABLE tracklets (
    id INTEGER PRIMARY KEY,
    camera INTEGER NOT NULL REFERENCES cameras,
    label TEXT NOT NULL,
    start_seconds REAL NOT NULL,
    end_seconds REAL NOT NULL,
    closed_seconds REAL,  -- when its camera gave it up
    follows BLOB NOT NULL,
    global_id INTEGER,  -- the latest of its assignments
    corrected_from INTEGER,  -- the ID from which an operator last moved it
    revision INTEGER NOT NULL  -- the run's `revision` when its end, vector or ID last changed
);
CREATE INDEX tracklets_by_revision ON tracklets (revision);
CREATE INDEX tracklets_by_identity ON tracklets (global_id);
CREATE INDEX tracklets_by_time ON tracklets (start_seconds);

CREATE TABLE boxes (
    tracklet INTEGER NOT NULL REFERENCES tracklets,
    camera INTEGER NOT NULL REFERENCES cameras,
    start_seconds REAL NOT NULL,
    records BLOB NOT NULL,
    views BLOB
);
CREATE INDEX boxes_by_time ON boxes (camera, start_seconds);
CREATE INDEX boxes_by_tracklet ON boxes (tracklet);

CREATE TABLE vectors (
    tracklet INTEGER PRIMARY KEY REFERENCES tracklets,
    embedder INTEGER NOT NULL REFERENCES embedders,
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

CREATE TABLE merges (
    retired_id INTEGER PRIMARY KEY,
    global_id INTEGER NOT NULL  -- where it leads now, through any later merges
);
CREATE INDEX merges_by_identity ON merges (global_id);

CREATE TABLE events (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    seconds REAL NOT NULL,
    label TEXT,
    global_id INTEGER,
    other_id INTEGER,
    camera TEXT,
    from_camera TEXT,
    detail TEXT,
    place TEXT
);
CREATE INDEX events_by_identity ON events (global_id);
CREATE INDEX corrections ON events (kind) WHERE detail = 'operator';

CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    camera INTEGER NOT NULL REFERENCES cameras,
    kind TEXT NOT NULL,  -- zone or line
    name TEXT NOT NULL,
    UNIQUE (camera, kind, name)
);

CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    tracklet INTEGER NOT NULL REFERENCES tracklets,  -- the last that it was seen in
    place INTEGER NOT NULL REFERENCES places,
    direction INTEGER NOT NULL,  -- 1 in and -1 out over a line; 0 for a stay in a zone
    start_seconds REAL NOT NULL,
    end_seconds REAL NOT NULL,
    open INTEGER NOT NULL,  -- whether the stay goes on
    revision INTEGER NOT NULL
);
CREATE INDEX passages_by_tracklet ON passages (tracklet);
CREATE INDEX passages_by_revision ON passages (revision);
CREATE INDEX open_passages ON passages (id) WHERE open;
