//! All of ktune's Unix-only code: signals, process groups and descriptors.

use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::{fs::File, io, path::PathBuf, thread};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The shell's status for a command that Ctrl-C ended.
pub const INTERRUPTED_STATUS: u8 = 130;

/// The first Ctrl-C or SIGTERM asks the search to wind up; a second Ctrl-C ends the process.
pub fn catch_signals() -> io::Result<()> {
    use signal_hook::{consts::*, flag};
    flag::register_conditional_shutdown(SIGINT, INTERRUPTED_STATUS.into(), INTERRUPTED.clone())?;
    for signal in [SIGINT, SIGTERM] {
        flag::register(signal, INTERRUPTED.clone())?;
    }
    // A quota on file sizes then fails a write as a full disk does.
    flag::register(SIGXFSZ, Arc::default()).map(drop)
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// This very program, even if an upgrade has replaced its file during the night.
pub fn own_program() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    Ok(if path.exists() { path } else { format!("/proc/{}/exe", std::process::id()).into() })
}

/// Starts a process in a group of its own, out of Ctrl-C's reach, which cannot outlive this one.
pub fn spawn_tied(mut command: Command) -> io::Result<Child> {
    type Order = (Command, mpsc::Sender<io::Result<Child>>);
    // Linux ties a child to the thread that started it, so that thread must never end.
    static SPAWNER: LazyLock<mpsc::Sender<Order>> = LazyLock::new(|| {
        let (sender, orders) = mpsc::channel::<Order>();
        thread::spawn(|| {
            orders.into_iter().for_each(|(mut command, reply)| drop(reply.send(command.spawn())))
        });
        sender
    });
    command.process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is a bare system call, which is allowed between fork and exec.
    unsafe {
        // A worker also ends when its input closes, but not while it is paused.
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        });
    }
    let (sender, reply) = mpsc::channel();
    SPAWNER.send((command, sender)).map_err(|_| io::ErrorKind::BrokenPipe)?;
    reply.recv().map_err(io::Error::other)?
}

/// Whether the signal that ended a process was sent to it, and not caused by it.
pub fn was_killed(status: &ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP))
}

pub fn pause(worker: u32) {
    signal_group(worker, libc::SIGSTOP);
}

pub fn resume(worker: u32) {
    signal_group(worker, libc::SIGCONT);
}

pub fn kill(worker: u32) {
    signal_group(worker, libc::SIGKILL);
}

fn signal_group(leader: u32, signal: libc::c_int) {
    // SAFETY: no memory is involved. Callers name only children that they have not reaped.
    unsafe { libc::killpg(leader as libc::pid_t, signal) };
}

/// Returns the pipe to the parent. What kernels and drivers print goes nowhere, and a crash leaves
/// no core file.
pub fn become_worker() -> io::Result<File> {
    let replies = io::stdout().as_fd().try_clone_to_owned()?;
    let nowhere = File::options().write(true).open("/dev/null")?;
    // SAFETY: both descriptors are open, and the limit and the signal set are live structs.
    unsafe {
        if libc::dup2(nowhere.as_raw_fd(), libc::STDOUT_FILENO) < 0 {
            return Err(io::Error::last_os_error());
        }
        // Slurm and systemd signal every process of a job, and it is the parent that winds up. Ignoring
        // would not last, since drivers install handlers; a mask also passes to the linker that PoCL runs.
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&mut signals);
        for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
            libc::sigaddset(&mut signals, signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    Ok(replies.into())
}

/// Lets the worker that times go first when every core is compiling.
pub fn yield_to_others() {
    // SAFETY: no memory is involved.
    unsafe { libc::nice(5) };
}

/// Skips exit handlers: a driver's would wait for a kernel that may never end.
pub fn end_worker() -> ! {
    // SAFETY: no memory is involved.
    unsafe { libc::_exit(1) }
}
