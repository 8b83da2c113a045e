//! The temporary directory for drivers' caches and reference outputs. It may hold a program's data, so it is private.

use crate::unix::{self, RemovedOnSignal};
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{env, io, io::Write};

const PREFIX: &str = "ktune-scratch-";
const LOCK: &str = "lock";

pub struct Scratch {
    directory: tempfile::TempDir,
    /// Held while this run lives, so that a later one can clear up after `kill -9`.
    _lock: File,
    _removal: RemovedOnSignal,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        remove_abandoned();
        let create = || -> io::Result<Self> {
            let directory = tempfile::Builder::new().prefix(PREFIX).permissions(unix::private()).tempdir()?;
            let removal = RemovedOnSignal::new(directory.path())?;
            // It gets its name only once it is held. Where there are no locks it never does.
            let unnamed = directory.path().join("new");
            let lock = File::create(&unnamed)?;
            if lock.try_lock().is_ok() {
                fs::rename(unnamed, directory.path().join(LOCK))?;
            }
            Ok(Self { directory, _lock: lock, _removal: removal })
        };
        create().with_context(no_room)
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    pub fn new_directory(&self) -> Result<PathBuf> {
        Ok(tempfile::tempdir_in(self.path()).with_context(no_room)?.keep())
    }

    /// Fails if the disk is full, which explains much else.
    pub fn check_room(&self) -> Result<()> {
        let written = tempfile::tempfile_in(self.path()).and_then(|mut file| file.write_all(&[0; 64 << 10]));
        written.with_context(no_room)
    }
}

pub fn no_room() -> String {
    format!(
        "cannot write to the temporary folder {}; make room there, or set TMPDIR",
        env::temp_dir().display()
    )
}

fn remove_abandoned() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        // Another user's folder may hold anything, such as a pipe that would never open. Links are not followed.
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && unix::is_own(&folder));
        let lock = entry.path().join(LOCK);
        if is_ours
            && lock.symlink_metadata().is_ok_and(|lock| lock.is_file())
            && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
