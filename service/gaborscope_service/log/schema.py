"""The log's tables, and the way from each format to the next."""

import apsw

# A shot is timed before it waits its turn to be written, so times are out of order by this much.
SLACK_SECONDS = 2.0

# The id is the microsecond of arrival, so it is never used twice, even after a restore. If the
# clock is behind the latest id, it is the next number instead, so that ids always rise.
# Each index that a shot enters costs it a page, so most leave the usual shot out.
# The image comes last, so that reading any other column leaves its pages on the disk.
_FORMAT_1 = """
CREATE TABLE shots (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    shot TEXT NOT NULL,
    model TEXT NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    label TEXT NOT NULL,
    certainty REAL NOT NULL,
    correction TEXT NOT NULL DEFAULT '',
    reply BLOB NOT NULL,
    features BLOB NOT NULL,
    image BLOB NOT NULL
);
CREATE INDEX by_model ON shots (model);
CREATE INDEX by_status ON shots (status) WHERE status != 'ok';
CREATE INDEX by_label ON shots (label);
CREATE INDEX by_shot ON shots (shot) WHERE shot != '';
CREATE INDEX by_corrected ON shots (id) WHERE correction != '';
CREATE INDEX by_certainty ON shots (certainty) WHERE label != '' AND correction = '';
"""

# `clock_steps` holds the first shot after each time that the clock was set back.
# Reading every row's time from a full log would take minutes on a hard disk. So the migration
# looks only where the indexes show that a step can be: at an id that is just the next number,
# and after a labelled shot, whose followers may have been dropped.
# `excitation_labels` holds the labels on single excitations of a shot with several. That shot's
# `correction` is then BY_EXCITATION, so that every query and index for labelled shots covers it.
# `watched_files` has a row for each file seen in a watched folder, which outlives its shots.
# `conditions` has a row for each shot with a run or a variable. Triggers keep `runs` up to date.
# `previews` holds a failed shot's frames, small. They are no `image`, so it takes no label.
BY_EXCITATION = "several"
_FORMAT_2 = f"""
CREATE TABLE excitation_labels (
    shot_id INTEGER NOT NULL,
    excitation INTEGER NOT NULL,
    label TEXT NOT NULL,
    PRIMARY KEY (shot_id, excitation)
) WITHOUT ROWID;
CREATE TABLE watched_files (
    folder BLOB NOT NULL,
    name BLOB NOT NULL,
    named_by BLOB NOT NULL,
    size INTEGER NOT NULL,
    modified REAL NOT NULL,
    changed REAL NOT NULL,
    length INTEGER NOT NULL,
    digest BLOB NOT NULL,
    shot_size INTEGER NOT NULL,
    shot_ids TEXT NOT NULL,
    refusal_id INTEGER NOT NULL,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX by_content ON watched_files (digest, modified) WHERE length > 0;
CREATE TABLE conditions (of_shot INTEGER PRIMARY KEY, run TEXT NOT NULL, variables TEXT NOT NULL);
CREATE INDEX by_run ON conditions (run);
CREATE TABLE runs (
    run TEXT PRIMARY KEY,
    shots INTEGER NOT NULL,
    latest INTEGER NOT NULL,
    time REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX by_latest ON runs (latest);
CREATE TRIGGER join_run AFTER INSERT ON conditions WHEN new.run != '' BEGIN
    INSERT INTO runs SELECT new.run, 1, id, time FROM shots WHERE id = new.of_shot
        ON CONFLICT DO UPDATE SET shots = shots + 1, latest = excluded.latest, time = excluded.time;
END;
CREATE TRIGGER leave_run AFTER DELETE ON conditions BEGIN
    UPDATE runs SET shots = shots - 1 WHERE run = old.run;
    DELETE FROM runs WHERE run = old.run AND shots = 0;
END;
CREATE TRIGGER drop_conditions AFTER DELETE ON shots
    BEGIN DELETE FROM conditions WHERE of_shot = old.id; END;
CREATE TABLE previews (of_shot INTEGER PRIMARY KEY, frames BLOB NOT NULL);
CREATE TRIGGER drop_previews AFTER DELETE ON shots
    BEGIN DELETE FROM previews WHERE of_shot = old.id; END;
CREATE TABLE clock_steps (id INTEGER PRIMARY KEY);
WITH pairs (earlier, later) AS (
    SELECT lag(id) OVER (ORDER BY id), id FROM shots INDEXED BY by_model
), suspects AS MATERIALIZED (
    SELECT * FROM pairs WHERE later = earlier + 1
        OR earlier IN (SELECT id FROM shots INDEXED BY by_corrected WHERE correction != '')
)
INSERT INTO clock_steps SELECT later FROM suspects
    WHERE (SELECT time FROM shots WHERE id = earlier) - (SELECT time FROM shots WHERE id = later)
        > {SLACK_SECONDS};
CREATE TRIGGER note_clock_step AFTER INSERT ON shots
    WHEN (SELECT time FROM shots WHERE id < new.id ORDER BY id DESC LIMIT 1) - new.time
        > {SLACK_SECONDS}
    BEGIN INSERT OR IGNORE INTO clock_steps VALUES (new.id); END;
"""

# A new log takes every step, so it is the same as one that was migrated.
_STEPS = (_FORMAT_1, _FORMAT_2)
FORMAT = len(_STEPS)


def format_of(database: apsw.Connection) -> int:
    """Return 0 for an empty file, and refuse a format that this release does not know."""
    found: int = database.execute("PRAGMA user_version").get
    if not 0 <= found <= FORMAT:
        raise apsw.Error(f"it has format {found}, and this release reads up to {FORMAT}")
    return found


def migrate(database: apsw.Connection) -> None:
    """Bring the log up to `FORMAT` in one transaction, so that a kill leaves it as it was."""
    if format_of(database) < FORMAT:
        database.execute("BEGIN IMMEDIATE")
        # Asked again, because another process may have held the write lock for the same job.
        for step in _STEPS[format_of(database) :]:
            database.execute(step)
        database.execute(f"PRAGMA user_version = {FORMAT}; COMMIT")
