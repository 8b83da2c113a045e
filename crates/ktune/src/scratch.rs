//! The temporary directory for drivers' caches and reference outputs.

use anyhow::{Context, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io};

const PREFIX: &str = "ktune-scratch-";
const LOCK: &str = "lock";

pub struct Scratch {
    directory: tempfile::TempDir,
    /// Held while this run lives, so that a later one can clear up after `kill -9`.
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        remove_abandoned();
        let create = || -> io::Result<Self> {
            let directory = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
            // It gets its name only once it is held. Where there are no locks it never does.
            let unnamed = directory.path().join("new");
            let lock = File::create(&unnamed)?;
            if lock.try_lock().is_ok() {
                fs::rename(unnamed, directory.path().join(LOCK))?;
            }
            Ok(Self { directory, _lock: lock })
        };
        create().with_context(|| format!("cannot write to {}; set TMPDIR", env::temp_dir().display()))
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    pub fn new_directory(&self) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(self.path()).context("cannot make a temporary directory")?.keep())
    }
}

fn remove_abandoned() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
        if is_ours && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            // Another user's is not ours to remove.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
