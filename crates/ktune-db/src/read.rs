//! Queries.

use crate::checksum::StoredDetails;
use crate::{Database, Error};
use ktune_model::{Api, Device, DeviceKind, Problem, Status, Trial, Winner};
use rusqlite::{OptionalExtension, Row, params, types::Type};
use serde::de::DeserializeOwned;

/// Narrows a query. The default matches everything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filter<'a> {
    pub kernel: Option<&'a str>,
    pub problem: Option<&'a Problem>,
    pub device: Option<&'a Device>,
}

/// The keys of a problem and of a device.
pub(crate) type SearchIds = [String; 2];
pub(crate) type StoredSearch = ((Problem, Device), SearchIds);

const JOIN_AND_FILTER: &str = "
    JOIN problems ON problems.id = problem JOIN devices ON devices.id = device
    WHERE (?1 IS NULL OR kernel = ?1) AND (?2 IS NULL OR problem = ?2) AND (?3 IS NULL OR device = ?3)";

impl Database {
    /// Trials in the order in which they were tried.
    pub fn trials(&self, filter: Filter) -> Result<Vec<Trial>, Error> {
        let query = format!("SELECT * FROM trials {JOIN_AND_FILTER} ORDER BY tried_at, key");
        self.select(&query, filter, trial)
    }

    /// Each problem and device that has trials, with their ids.
    pub(crate) fn searches(&self) -> Result<Vec<StoredSearch>, Error> {
        let query = format!("SELECT * FROM (SELECT DISTINCT problem, device FROM trials) {JOIN_AND_FILTER}");
        let search =
            |row: &Row| Ok(((problem(row)?, device(row)?), [row.get("problem")?, row.get("device")?]));
        self.select(&query, Filter::default(), search)
    }

    /// When each of a search's trials was tried, and its key.
    pub(crate) fn trial_keys(&self, search: &SearchIds) -> Result<Vec<(i64, String)>, Error> {
        let run = || {
            let query = "SELECT tried_at, key FROM trials WHERE problem = ? AND device = ?";
            let mut statement = self.connection.prepare_cached(query)?;
            statement.query_map(search.each_ref(), |row| row.try_into())?.collect::<rusqlite::Result<_>>()
        };
        run().map_err(|error| self.error(error))
    }

    /// Those that are still there.
    pub(crate) fn trials_by_key<'a>(&self, keys: impl Iterator<Item = &'a str>) -> Result<Vec<Trial>, Error> {
        let query =
            "SELECT * FROM trials JOIN problems ON problems.id = problem JOIN devices ON devices.id = device
                     WHERE key = ?";
        let run = || {
            let _one_lock_for_all = self.connection.unchecked_transaction()?;
            let mut statement = self.connection.prepare_cached(query)?;
            keys.filter_map(|key| statement.query_row([key], trial).optional().transpose())
                .collect::<rusqlite::Result<_>>()
        };
        run().map_err(|error| self.error(error))
    }

    /// Winners by kernel, file, size and device.
    pub fn winners(&self, filter: Filter) -> Result<Vec<Winner>, Error> {
        let query = format!("SELECT * FROM winners {JOIN_AND_FILTER}");
        let mut winners = self.select(&query, filter, winner)?;
        winners.sort_by_cached_key(|winner| {
            let Problem { kernel, file, size, .. } = winner.problem.clone();
            (kernel, file, size, winner.device.clone())
        });
        Ok(winners)
    }

    /// Every winner, or for one whose row is damaged, that damage.
    pub fn each_winner(&self) -> Result<Vec<Result<Winner, Error>>, Error> {
        let rows =
            self.select(&format!("SELECT * FROM winners {JOIN_AND_FILTER}"), Filter::default(), |row| {
                Ok(winner(row))
            })?;
        Ok(rows.into_iter().map(|row| row.map_err(|error| self.error(error))).collect())
    }

    /// The winner in the slot of this problem and device, which may be of another revision.
    pub fn winner(&self, problem: &Problem, device: &Device) -> Result<Option<Winner>, Error> {
        let filter = Filter { kernel: Some(&problem.kernel), problem: None, device: Some(device) };
        let slot = Winner::slot_of(problem, device);
        let mut winners = self.winners(filter)?.into_iter();
        Ok(winners.find(|winner| winner.slot() == slot))
    }

    fn select<T>(
        &self,
        query: &str,
        filter: Filter,
        convert: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let (problem, device) = (filter.problem.map(Problem::id), filter.device.map(Device::id));
        let run = || {
            let mut statement = self.connection.prepare_cached(query)?;
            let rows = statement.query_map(params![filter.kernel, problem, device], convert)?;
            rows.collect::<rusqlite::Result<_>>()
        };
        run().map_err(|error| self.error(error))
    }
}

fn trial(row: &Row) -> rusqlite::Result<Trial> {
    Ok(Trial {
        key: row.get("key")?,
        problem: problem(row)?,
        device: device(row)?,
        params: json(row, "params")?,
        is_reference: row.get("is_reference")?,
        status: parsed(row, "status", Status::from_name)?,
        reason: row.get("reason")?,
        time_ms: row.get("time_ms")?,
        error_ms: row.get("error_ms")?,
        runs: row.get("runs")?,
        rematched: row.get("rematched")?,
        limit_s: row.get("limit_s")?,
        code: row.get("code")?,
        build_log: row.get("build_log")?,
        tried_at: row.get("tried_at")?,
        measured_at: row.get("measured_at")?,
    })
}

fn winner(row: &Row) -> rusqlite::Result<Winner> {
    let (source, binary): (String, Vec<u8>) = (row.get("source")?, row.get("binary")?);
    let stored: StoredDetails = json(row, "details")?;
    if !stored.are_of(&source, &binary) {
        return Err(unreadable(row, "source", "a winner's code does not match its checksum".into()));
    }
    Ok(Winner {
        problem: problem(row)?,
        device: device(row)?,
        trial: row.get("trial")?,
        params: json(row, "params")?,
        time_ms: row.get("time_ms")?,
        source,
        binary,
        details: stored.details,
        decided_at: row.get("decided_at")?,
    })
}

fn problem(row: &Row) -> rusqlite::Result<Problem> {
    Ok(Problem {
        kernel: row.get("kernel")?,
        file: row.get("file")?,
        revision: row.get("revision")?,
        size: json(row, "size")?,
    })
}

fn device(row: &Row) -> rusqlite::Result<Device> {
    Ok(Device {
        api: parsed(row, "api", Api::from_name)?,
        vendor: row.get("vendor")?,
        name: row.get("name")?,
        architecture: row.get("architecture")?,
        kind: parsed(row, "kind", DeviceKind::from_name)?,
        platform: row.get("platform")?,
        driver: row.get("driver")?,
    })
}

fn json<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    parsed(row, column, |text| serde_json::from_str(text).ok())
}

fn parsed<T>(row: &Row, column: &str, parse: fn(&str) -> Option<T>) -> rusqlite::Result<T> {
    parse(&row.get::<_, String>(column)?)
        .ok_or_else(|| unreadable(row, column, format!("unreadable `{column}`")))
}

fn unreadable(row: &Row, column: &str, why: String) -> rusqlite::Error {
    let index = row.as_ref().column_index(column).unwrap_or_default();
    rusqlite::Error::FromSqlConversionFailure(index, Type::Text, why.into())
}
