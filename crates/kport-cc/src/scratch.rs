//! The folder for the files between the steps. Only its owner can read it, and a signal removes it too.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::{Error, Result};

/// What a signal must not leave behind.
#[derive(Clone, PartialEq)]
pub enum Leftover {
    Folder(PathBuf),
    /// A compiler in a process group of its own, which the terminal's signals do not reach.
    Group(Pid),
    /// The program that `kport run` started. It gets the terminal's signals by itself.
    Program(Pid),
}

static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());

fn leftovers() -> MutexGuard<'static, Vec<Leftover>> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, a signal cleans its leftover up before it ends the process.
pub struct Watched(Leftover);

impl Watched {
    pub fn new(leftover: Leftover) -> Self {
        leftovers().push(leftover.clone());
        Watched(leftover)
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        leftovers().retain(|leftover| *leftover != self.0);
    }
}

pub struct Scratch {
    folder: tempfile::TempDir,
    _watched: Watched,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        static CATCHING: Once = Once::new();
        CATCHING.call_once(catch_signals);
        let made =
            tempfile::Builder::new().prefix("kport-").permissions(PermissionsExt::from_mode(0o700)).tempdir();
        let folder = made.map_err(|cause| {
            let place = std::env::temp_dir();
            Error::Input(format!(
                "cannot write to {}: {cause}; name another folder in TMPDIR",
                place.display()
            ))
        })?;
        Ok(Scratch { _watched: Watched::new(Leftover::Folder(folder.path().into())), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn catch_signals() {
    let caught =
        [SIGINT, SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&signal| !crate::unix::is_ignored(signal));
    let Ok(mut signals) = signal_hook::iterator::Signals::new(caught) else { return };
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // The lock is kept to the end, so that the main thread cannot exit first with a tool's failure.
        let leftovers = leftovers();
        for leftover in leftovers.iter().rev() {
            match leftover {
                // A compiler may still be adding files.
                Leftover::Folder(path) => _ = (0..10).any(|_| std::fs::remove_dir_all(path).is_ok()),
                Leftover::Group(group) => _ = kill_process_group(*group, Signal::KILL),
                Leftover::Program(program) if signal == SIGTERM => _ = kill_process(*program, Signal::TERM),
                Leftover::Program(_) => {}
            }
        }
        _ = signal_hook::low_level::emulate_default_handler(signal);
    });
}
