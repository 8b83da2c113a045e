//! Opening and migrating. A file that is not ours, is damaged or is too new is never written to.

use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, Utf8Error};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Entry `i` takes a database from format `i` to `i + 1`.
const MIGRATIONS: &[&str] = &[include_str!("../schema/0001.sql")];
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"ktun");
const WAIT_FOR_OTHER_WRITERS: Duration = Duration::from_secs(60);

/// An open tuning database.
///
/// It keeps SQLite's rollback journal: unlike WAL, that works on a cluster's network file
/// system, and a copy of the one file holds every finished trial.
pub struct Database {
    pub(crate) connection: Connection,
    path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no database at {0}; `ktune search` makes one")]
    Missing(PathBuf),
    #[error("{0} is not a ktune database and was left untouched; name another file")]
    Foreign(PathBuf),
    #[error("{0} is damaged ({1}) and was left untouched; restore it, or name another file")]
    Corrupt(PathBuf, String),
    #[error(
        "{0} has format {1}, from a newer ktune, and was left untouched; \
         upgrade ktune, or name another file"
    )]
    Newer(PathBuf, i64),
    #[error("cannot write to {0}: {1}; what it held is safe, so make room and run again to resume")]
    Full(PathBuf, String),
    #[error("cannot use the database {0}: {1}")]
    Other(PathBuf, String),
}

impl Database {
    /// Opens a database for writing, creating or migrating it as needed.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut database = Self::connect(path, OpenFlags::SQLITE_OPEN_CREATE)?;
        if database.checked_format()? < MIGRATIONS.len() {
            migrate(&mut database.connection).map_err(|error| classify(path, error))?;
        }
        Ok(database)
    }

    /// Opens a database that must exist, and never changes it.
    pub fn open_read_only(path: &Path) -> Result<Self, Error> {
        if !path.exists() {
            return Err(Error::Missing(path.into()));
        }
        // Not SQLITE_OPEN_READ_ONLY: that cannot roll back the journal of a killed writer.
        let database = Self::connect(path, OpenFlags::empty())?;
        if database.checked_format()? == 0 {
            return Err(Error::Foreign(path.into()));
        }
        let locked = database.connection.pragma_update(None, "query_only", true);
        locked.map_err(|error| classify(path, error))?;
        Ok(database)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn error(&self, error: rusqlite::Error) -> Error {
        classify(&self.path, error)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self, Error> {
        let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connect = || {
            let connection = Connection::open_with_flags(path, flags)?;
            connection.busy_timeout(WAIT_FOR_OTHER_WRITERS)?;
            Ok(connection)
        };
        Ok(Self { connection: connect().map_err(|error| classify(path, error))?, path: path.into() })
    }

    /// The format's number, or 0 for an empty file.
    fn checked_format(&self) -> Result<usize, Error> {
        let header = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                      FROM pragma_application_id, pragma_user_version";
        let (id, format, objects): (i32, i64, i64) =
            self.connection.query_row(header, [], |row| row.try_into()).map_err(|error| self.error(error))?;
        if (id, format, objects) == (0, 0, 0) {
            // SQLite takes a file of one byte for an empty one.
            let is_empty = !self.path.metadata().is_ok_and(|file| file.len() == 1);
            return if is_empty { Ok(0) } else { Err(Error::Foreign(self.path.clone())) };
        }
        if id != APPLICATION_ID || format < 1 {
            return Err(Error::Foreign(self.path.clone()));
        }
        if format > MIGRATIONS.len() as i64 {
            return Err(Error::Newer(self.path.clone(), format));
        }
        match damage(&self.connection, format as usize).map_err(|error| self.error(error))? {
            None => Ok(format as usize),
            Some(damage) => Err(Error::Corrupt(self.path.clone(), damage)),
        }
    }
}

fn damage(connection: &Connection, format: usize) -> rusqlite::Result<Option<String>> {
    let verdict: String = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Ok(Some(verdict.replace('\n', " ")));
    }
    let columns = |connection: &Connection| -> rusqlite::Result<Vec<String>> {
        let query = "SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c
                     WHERE t.type = 'table'";
        connection.prepare(query)?.query_map([], |row| row.get(0))?.collect()
    };
    let model = Connection::open_in_memory()?;
    model.execute_batch(&MIGRATIONS[..format].concat())?;
    let present = columns(connection)?;
    let missing = columns(&model)?.into_iter().find(|column| !present.contains(column));
    Ok(missing.map(|column| format!("it lacks the column {column}")))
}

fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Read again under the lock: another run may have migrated meanwhile.
    let format: u32 = transaction.query_row("PRAGMA user_version", [], |row| row.get(0))?;
    for (from, migration) in MIGRATIONS.iter().enumerate().skip(format as usize) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", from as u32 + 1)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.commit()
}

fn classify(path: &Path, error: rusqlite::Error) -> Error {
    let (path, text) = (path.to_owned(), error.to_string());
    let is_cut_short = error
        .sqlite_error()
        .is_some_and(|code| code.extended_code.get() == rusqlite::ffi::SQLITE_IOERR_SHORT_READ);
    match error.sqlite_error_code() {
        _ if is_cut_short => Error::Corrupt(path, "its last page is cut short".into()),
        Some(ErrorCode::NotADatabase) => Error::Foreign(path),
        Some(ErrorCode::DatabaseCorrupt) => Error::Corrupt(path, text),
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Error::Full(path, text),
        None if matches!(error, FromSqlConversionFailure(..) | InvalidColumnType(..) | Utf8Error(..)) => {
            Error::Corrupt(path, text)
        }
        _ => Error::Other(path, text),
    }
}
