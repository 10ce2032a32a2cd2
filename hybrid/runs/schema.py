"""A run's tables. docs/formats.md says what a row of each is."""

# For a table of what is known of an input, so that it follows a rename.
OF_INPUT = "source TEXT NOT NULL REFERENCES jobs ON UPDATE CASCADE ON DELETE CASCADE"

JOBS = """(
    source TEXT PRIMARY KEY, stamp TEXT NOT NULL, stat TEXT NOT NULL, digest TEXT) WITHOUT ROWID"""
RECORDS = f"""(
    id INTEGER PRIMARY KEY AUTOINCREMENT, {OF_INPUT}, digest TEXT NOT NULL, key TEXT NOT NULL,
    position INTEGER, original TEXT,
    domain TEXT, rules TEXT, label TEXT, status TEXT, latitude REAL, longitude REAL,
    reviewed INTEGER NOT NULL DEFAULT 0, words TEXT,
    record TEXT NOT NULL, corrected TEXT, said TEXT,
    UNIQUE (source, key, digest))"""
INDEXES = (
    "CREATE INDEX jobs_by_digest ON jobs (digest)",
    "CREATE INDEX records_by_rules ON records (domain, rules)",
    "CREATE INDEX superseded_records ON records (digest) WHERE position IS NULL",
)
SCHEMA = (
    "CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    f"CREATE TABLE jobs {JOBS}",
    f"CREATE TABLE records {RECORDS}",
    *INDEXES,
    """CREATE TABLE pictures (
        id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, data BLOB NOT NULL)""",
    "CREATE TABLE names (name TEXT PRIMARY KEY COLLATE NOCASE, owner TEXT NOT NULL UNIQUE)",
    """CREATE TABLE reviews (
        id INTEGER PRIMARY KEY AUTOINCREMENT, record INTEGER NOT NULL REFERENCES records,
        reviewer TEXT NOT NULL, time TEXT NOT NULL, action TEXT NOT NULL, label TEXT,
        facts TEXT NOT NULL, comment TEXT NOT NULL, machine_label TEXT, undone TEXT, shown TEXT)""",
    "CREATE INDEX reviews_by_record ON reviews (record)",
    # The queue's index: each filter is a tag, under which the records stand in queue order.
    """CREATE TABLE tags (
        tag TEXT, rank REAL, id INTEGER REFERENCES records ON DELETE CASCADE,
        PRIMARY KEY (tag, rank, id)) WITHOUT ROWID""",
    "CREATE INDEX tags_by_record ON tags (id)",
    "CREATE TABLE counts (tag TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID",
    """CREATE TRIGGER tagged AFTER INSERT ON tags BEGIN
        INSERT INTO counts VALUES (new.tag, 1) ON CONFLICT (tag) DO UPDATE SET count = count + 1;
        END""",
    """CREATE TRIGGER untagged AFTER DELETE ON tags BEGIN
        UPDATE counts SET count = count - 1 WHERE tag = old.tag; END""",
)
