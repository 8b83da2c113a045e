//! All of ktune's Unix-only code: signals, process groups and descriptors.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::{flag, iterator::Signals};
use std::fs::{self, File, Metadata, Permissions};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
use std::{io, thread};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static WINDS_UP: AtomicBool = AtomicBool::new(false);

/// The shell's status for a command that Ctrl-C ended.
pub const INTERRUPTED_STATUS: u8 = 130;

/// From now on the first Ctrl-C or SIGTERM asks the work to wind up, and only a second Ctrl-C ends the process.
pub fn catch_signals() -> io::Result<()> {
    WINDS_UP.store(true, Ordering::Relaxed);
    for signal in [SIGINT, SIGTERM] {
        flag::register(signal, INTERRUPTED.clone())?;
    }
    // A quota on file sizes then fails a write as a full disk does.
    flag::register(SIGXFSZ, Arc::default())?;
    watch_signals()
}

/// A temporary file or folder, which is removed if a signal ends the process while this lives.
pub struct RemovedOnSignal(PathBuf);

impl RemovedOnSignal {
    pub fn new(path: &Path) -> io::Result<Self> {
        temporaries().push(path.into());
        watch_signals().map(|()| Self(path.into()))
    }
}

impl Drop for RemovedOnSignal {
    fn drop(&mut self) {
        temporaries().retain(|path| *path != self.0);
    }
}

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts, once, the thread that clears up before a signal ends the process.
fn watch_signals() -> io::Result<()> {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if IS_WATCHING.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal)))?;
    let watch = move || {
        for (earlier, signal) in signals.forever().enumerate() {
            if WINDS_UP.load(Ordering::Relaxed) && (signal == SIGTERM || signal == SIGINT && earlier == 0) {
                continue;
            }
            // Both locks are kept, so that no worker starts and no folder is made meanwhile.
            let (paths, _workers) = (temporaries(), crate::worker::machine::kill_all());
            for path in paths.iter() {
                // A worker that is still dying may add a file.
                let _ = fs::remove_file(path).is_ok() || (0..10).any(|_| fs::remove_dir_all(path).is_ok());
            }
            signal_hook::low_level::exit(INTERRUPTED_STATUS.into());
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}

/// As `nohup` arranges.
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: the action is a live struct, and none is set.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// The lower of `ulimit -v` and `ulimit -d` in bytes, if either is set, as on login nodes. Stacks and heaps count
/// against them in full, however little of them is used.
pub fn memory_limit() -> Option<u64> {
    let limit = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the limit is a live struct.
        let is_known = unsafe { libc::getrlimit(resource, &mut limit) } == 0;
        (is_known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
    };
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(limit).min()
}

/// glibc reserves 64 MiB for each thread that allocates, unless it is told to share. Call it before any thread starts.
pub fn share_heaps_if_limited() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if memory_limit().is_some() {
        // SAFETY: no memory is involved.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
    }
}

/// Permissions for a folder that only this user may enter.
pub fn private() -> Permissions {
    Permissions::from_mode(0o700)
}

pub fn is_own(file: &Metadata) -> bool {
    // SAFETY: no memory is involved.
    file.uid() == unsafe { libc::geteuid() }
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
