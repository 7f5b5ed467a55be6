-- +goose Up

-- Records on their way to ClickHouse that must get there exactly once: those of jobs and imports.
CREATE TABLE outbox (
    seq    INTEGER PRIMARY KEY,
    id     TEXT    NOT NULL UNIQUE,
    record TEXT    NOT NULL, -- empty once it has arrived
    known  INTEGER NOT NULL, -- until when its id is remembered after that, in Unix microseconds; or 0
    writer TEXT    NOT NULL, -- with batch, the name under which it is sent; empty until it has one
    batch  INTEGER NOT NULL
);

CREATE INDEX outbox_unsent ON outbox (seq) WHERE record <> '';
CREATE INDEX outbox_sent ON outbox (known) WHERE record = '';
