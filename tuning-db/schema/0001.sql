-- Format 1 of the tuning database. Never edit a released file: add the next one, which
-- migrates from this one. Every key is a hash of content, so databases merge by key.

CREATE TABLE devices (
    id           TEXT PRIMARY KEY,
    api          TEXT NOT NULL,    -- cuda | opencl
    vendor       TEXT NOT NULL,    -- nvidia, amd, intel, ... in lower case
    name         TEXT NOT NULL,
    architecture TEXT NOT NULL,    -- sm_90, gfx1100, x86_64; empty if unknown
    kind         TEXT NOT NULL,    -- cpu | gpu | accelerator
    platform     TEXT NOT NULL,
    driver       TEXT NOT NULL
) STRICT;

-- One revision of one kernel at one size. Times compare only within a problem and a device.
CREATE TABLE problems (
    id       TEXT PRIMARY KEY,
    kernel   TEXT NOT NULL,
    file     TEXT NOT NULL,        -- without its directory
    revision TEXT NOT NULL,        -- hash of source, includes, arguments, launch and reference
    size     TEXT NOT NULL         -- JSON object
) STRICT;

CREATE TABLE trials (
    key          TEXT PRIMARY KEY, -- hash of problem, device, parameters, final source and launch
    problem      TEXT NOT NULL REFERENCES problems,
    device       TEXT NOT NULL REFERENCES devices,
    params       TEXT NOT NULL,    -- JSON object, in the spec's order
    is_reference INTEGER NOT NULL,
    status       TEXT NOT NULL,
    reason       TEXT NOT NULL,
    time_ms      REAL,             -- median; null unless the status is ok
    error_ms     REAL,             -- half the median's 95% confidence interval, if known
    runs         INTEGER NOT NULL,
    rematched    INTEGER NOT NULL,
    limit_s      REAL,             -- the limit that a timeout ran into
    code         TEXT NOT NULL,    -- equal for variants that run the same code in the same way
    build_log    TEXT NOT NULL,
    tried_at     INTEGER NOT NULL, -- microseconds since 1970
    measured_at  INTEGER NOT NULL  -- later than tried_at after a rematch
) STRICT;

CREATE INDEX trials_by_search ON trials (problem, device);

CREATE TABLE winners (
    slot       TEXT PRIMARY KEY,   -- hash of kernel, file, size and device
    problem    TEXT NOT NULL REFERENCES problems,
    device     TEXT NOT NULL REFERENCES devices,
    trial      TEXT NOT NULL,
    params     TEXT NOT NULL,
    time_ms    REAL NOT NULL,
    source     TEXT NOT NULL,
    binary     BLOB NOT NULL,      -- empty if the driver gave none
    details    TEXT NOT NULL,      -- JSON: options, arguments, launches, input files
    decided_at INTEGER NOT NULL
) STRICT;
