//! Changes. Each is committed before it returns, unless it is part of [`Database::atomically`].

use crate::checksum::StoredDetails;
use crate::{Database, Error};
use ktune_model::{Device, Problem, Trial, Winner};
use rusqlite::{Params, params};
use serde::Serialize;

impl Database {
    /// Runs `change` under the write lock, and keeps all of it or none. Calls may nest.
    pub fn atomically<T, E: From<Error>>(&self, change: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if !self.connection.is_autocommit() {
            return change();
        }
        self.execute("BEGIN IMMEDIATE", [])?;
        let result = change().and_then(|value| {
            self.execute("COMMIT", [])?;
            Ok(value)
        });
        if !self.connection.is_autocommit() {
            // The first error is the one to report, and closing rolls back in any case.
            let _ = self.execute("ROLLBACK", []);
        }
        result
    }

    /// Adds a trial, or replaces the one with its key. A variant that failed is no longer a winner.
    pub fn put_trial(&self, trial: &Trial) -> Result<(), Error> {
        self.atomically(|| {
            if trial.time_ms.is_none() {
                self.execute("DELETE FROM winners WHERE trial = ?", [&trial.key])?;
            }
            self.execute(
                "INSERT OR REPLACE INTO trials VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                params![
                    trial.key,
                    self.put_problem(&trial.problem)?,
                    self.put_device(&trial.device)?,
                    self.json(&trial.params)?,
                    trial.is_reference,
                    trial.status.name(),
                    trial.reason,
                    trial.time_ms,
                    trial.error_ms,
                    trial.runs,
                    trial.rematched,
                    trial.limit_s,
                    trial.code,
                    trial.build_log,
                    trial.tried_at,
                    trial.measured_at,
                ],
            )
        })
    }

    /// Adds a winner, or replaces the one in its slot.
    pub fn put_winner(&self, winner: &Winner) -> Result<(), Error> {
        self.atomically(|| {
            self.execute(
                "INSERT OR REPLACE INTO winners VALUES (?,?,?,?,?,?,?,?,?,?)",
                params![
                    winner.slot(),
                    self.put_problem(&winner.problem)?,
                    self.put_device(&winner.device)?,
                    winner.trial,
                    self.json(&winner.params)?,
                    winner.time_ms,
                    winner.source,
                    winner.binary,
                    self.json(&StoredDetails::of(winner))?,
                    winner.decided_at,
                ],
            )
        })
    }

    fn put_problem(&self, problem: &Problem) -> Result<String, Error> {
        let (id, size) = (problem.id(), self.json(&problem.size)?);
        self.execute(
            "INSERT OR IGNORE INTO problems VALUES (?,?,?,?,?)",
            [&id, &problem.kernel, &problem.file, &problem.revision, &size],
        )?;
        Ok(id)
    }

    fn put_device(&self, device: &Device) -> Result<String, Error> {
        let id = device.id();
        self.execute(
            "INSERT OR IGNORE INTO devices VALUES (?,?,?,?,?,?,?,?)",
            [
                &id,
                device.api.name(),
                &device.vendor,
                &device.name,
                &device.architecture,
                device.kind.name(),
                &device.platform,
                &device.driver,
            ],
        )?;
        Ok(id)
    }

    pub(crate) fn execute(&self, statement: &str, values: impl Params) -> Result<(), Error> {
        let statement = self.connection.prepare_cached(statement);
        let changed = statement.and_then(|mut statement| statement.execute(values));
        changed.map(drop).map_err(|error| self.error(error))
    }

    fn json(&self, value: &impl Serialize) -> Result<String, Error> {
        let text = serde_json::to_string(value);
        text.map_err(|error| Error::Other(self.path().into(), error.to_string()))
    }
}
