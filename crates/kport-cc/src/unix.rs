//! Signals, process groups and permissions.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::scratch::{Leftover, Watched};
use crate::toolkit::Toolkit;
use crate::{Result, cannot};

pub const EMPTY_FILE: &str = "/dev/null";

/// Whether the process was started with this signal ignored, as `nohup` does.
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and a null action only reads the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Runs a command in a process group of its own. If it still runs after `patience`, `check` may end it with an error.
pub fn run_checked(
    command: &mut Command,
    patience: Duration,
    check: impl FnOnce() -> Result<()> + Send,
) -> Result<std::io::Result<ExitStatus>> {
    let mut child = match command.process_group(0).spawn() {
        Ok(child) => child,
        Err(cause) => return Ok(Err(cause)),
    };
    let group = Pid::from_child(&child);
    let (_watched, (running, ended)) = (Watched::new(Leftover::Group(group)), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        let watchdog = scope.spawn(move || match ended.recv_timeout(patience) {
            Err(mpsc::RecvTimeoutError::Timeout) => {
                check().inspect_err(|_| _ = kill_process_group(group, Signal::KILL))
            }
            _ => Ok(()),
        });
        let status = child.wait();
        drop(running);
        watchdog.join().unwrap_or(Ok(())).map(|()| status)
    })
}

/// Adds `bin/nvcc`, for builds that look for the compiler in the toolkit.
pub fn add_compiler(toolkit: &Toolkit) -> Result<()> {
    let (folder, kport) =
        (toolkit.root.join("bin"), std::env::current_exe().map_err(cannot("find", Path::new("kport")))?);
    let script = format!("#!/bin/sh\nexec '{}' cc \"$@\"\n", kport.to_string_lossy().replace('\'', "'\\''"));
    let (draft, path) = (folder.join(std::process::id().to_string()), folder.join("nvcc"));
    // CMake takes no toolkit that lacks this folder.
    std::fs::create_dir_all(toolkit.root.join("nvvm/libdevice"))
        .and_then(|()| std::fs::create_dir_all(&folder))
        .and_then(|()| std::fs::write(&draft, script))
        .and_then(|()| std::fs::set_permissions(&draft, PermissionsExt::from_mode(0o755)))
        .and_then(|()| std::fs::rename(&draft, &path))
        .map_err(cannot("write", &path))
}
