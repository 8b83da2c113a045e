//! The parent's end of a worker.

use super::machine;
use super::protocol::{self, Failure, Reply, Request, Stop};
use crate::unix;
use ktune_model::Status;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, fs::File, thread};

/// Named in a timeout's reason if it was the compiler that took too long.
pub const COMPILE_TIMEOUT_FLAG: &str = "--compile-timeout";

const POLL: Duration = Duration::from_millis(50);

/// Where a worker runs, and which driver it sees.
#[derive(Clone)]
pub struct Environment {
    pub scratch: PathBuf,
    /// A directory with one OpenCL driver's `.icd` file.
    pub vendors: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// For all but a kernel's run.
    pub compile: Duration,
    pub run: Duration,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// Dropping it kills the process and whatever that started.
pub struct Worker {
    child: Child,
    replies: Receiver<Reply>,
    errors: File,
    is_sound: bool,
}

impl Worker {
    pub fn start(environment: &Environment) -> Result<Self, Stop> {
        Self::spawn(environment).map_err(|error| Stop::Fatal(format!("cannot start a worker: {error}")))
    }

    fn spawn(Environment { scratch, vendors }: &Environment) -> io::Result<Self> {
        let errors = tempfile::tempfile_in(scratch)?;
        let mut command = Command::new(unix::own_program()?);
        command.arg("worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
        // Some compilers search the working directory for headers, which ktune could not track.
        command.current_dir(scratch);
        command.envs(vendors.iter().map(|vendors| ("OCL_ICD_VENDORS", vendors.join(""))));
        // Fresh caches hold nothing stale and keep thousands of variants out of the user's. They
        // must be on, or the running worker compiles again what another has just compiled.
        command.env("CUDA_CACHE_PATH", scratch.join("nvidia")).env("CUDA_CACHE_DISABLE", "0");
        command.env("POCL_CACHE_DIR", scratch.join("pocl")).env("POCL_KERNEL_CACHE", "1");
        // Compilers allocate and free much; keeping the heap spares them page faults
        // (4.2 s against 4.6 s for 288 variants).
        let tuning = [
            ("MALLOC_TRIM_THRESHOLD_", "1073741824"),
            ("MALLOC_MMAP_THRESHOLD_", "33554432"),
            ("MALLOC_TOP_PAD_", "67108864"),
            // One queue is all that a worker uses, and each makes a context slower to create
            // (8.4 s against 10.0 s).
            ("CUDA_DEVICE_MAX_CONNECTIONS", "1"),
        ];
        command.envs(
            tuning
                .into_iter()
                .chain(ktune_device::DRIVER_SETTINGS)
                .filter(|(name, _)| env::var_os(name).is_none()),
        );
        let mut child = unix::spawn_tied(command)?;
        machine::register(child.id());
        let (sender, replies) = mpsc::channel();
        let mut output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let worker = Self { child, replies, errors, is_sound: true };
        thread::Builder::new().spawn(move || {
            while protocol::receive(&mut output).is_ok_and(|reply| sender.send(reply).is_ok()) {}
        })?;
        Ok(worker)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Whether it may be given more work.
    pub fn is_sound(&self) -> bool {
        self.is_sound
    }

    /// A worker that has died shows it when its next reply is due.
    pub fn tell(&mut self, request: &Request) {
        self.child.stdin.iter_mut().for_each(|input| drop(protocol::send(input, request)));
    }

    /// `on_start` is called with the worker's id when a kernel begins, before its time counts.
    pub fn ask(
        &mut self,
        request: &Request,
        limits: Limits,
        on_start: &mut dyn FnMut(u32),
    ) -> Result<Reply, Stop> {
        self.tell(request);
        let mut is_running = false;
        let stop = loop {
            let limit = if is_running { limits.run } else { limits.compile };
            match self.receive(limit, limits.is_cancelled) {
                Ok(Reply::Started) => {
                    on_start(self.id());
                    is_running = true;
                }
                Ok(Reply::Ended) => is_running = false,
                Ok(Reply::Stopped(stop)) => break stop,
                Ok(reply) => return Ok(reply),
                Err(Silence::Cancelled) => break Stop::Cancelled,
                Err(Silence::Died) => break self.death(request),
                Err(Silence::TimedOut) => break timeout(limit, is_running),
            }
        };
        // After anything else its memory or its context may be damaged, or it is still busy.
        self.is_sound &= matches!(
            stop,
            Stop::Failed(Failure { status: Status::Wrong | Status::BuildError | Status::LaunchError, .. })
        );
        if !self.is_sound {
            self.dismiss();
        }
        Err(stop)
    }

    /// Time during which the worker, or this process, is stopped does not count.
    fn receive(&self, limit: Duration, is_cancelled: &dyn Fn() -> bool) -> Result<Reply, Silence> {
        let mut waited = Duration::ZERO;
        while !is_cancelled() {
            let start = Instant::now();
            match self.replies.recv_timeout(POLL.min(limit.saturating_sub(waited))) {
                Ok(reply) => return Ok(reply),
                Err(RecvTimeoutError::Disconnected) => return Err(Silence::Died),
                Err(RecvTimeoutError::Timeout) if machine::is_paused(self.id()) => {}
                Err(RecvTimeoutError::Timeout) => waited += start.elapsed().min(2 * POLL),
            }
            if waited >= limit {
                return Err(Silence::TimedOut);
            }
        }
        Err(Silence::Cancelled)
    }

    fn death(&mut self, request: &Request) -> Stop {
        let ended = self.end();
        let was_killed = ended.as_ref().is_ok_and(unix::was_killed);
        let how = ended.map_or_else(|error| error.to_string(), |status| status.to_string());
        let last_words = self.last_words();
        let is_telling = |line: &&str| {
            ["error", "assert", "panicked"].iter().any(|word| line.to_lowercase().contains(word))
        };
        let last_line = last_words.lines().rfind(is_telling).filter(|line| !line.ends_with("generated."));
        let said = last_line.map_or(String::new(), |line| format!(": {}", line.trim()));
        if last_words.contains("No space left on device") {
            return Stop::Fatal(format!("{}{said}", crate::scratch::no_room()));
        }
        let (status, who) = match request {
            Request::Build(..) | Request::Load(..) => (Status::BuildError, "the compiler"),
            _ => (Status::Crash, "the process"),
        };
        Stop::Failed(Failure {
            log: last_words,
            was_killed,
            ..Failure::new(status, format!("{who} died with {how}{said}"))
        })
    }

    fn last_words(&mut self) -> String {
        let mut bytes = Vec::new();
        let length = self.errors.metadata().map_or(0, |metadata| metadata.len());
        let sought = self.errors.seek(SeekFrom::Start(length.saturating_sub(2000)));
        let read = sought.and_then(|_| self.errors.read_to_end(&mut bytes));
        read.map_or(String::new(), |_| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Kills and reaps the process, once.
    fn end(&mut self) -> io::Result<std::process::ExitStatus> {
        if self.child.stdin.is_some() {
            machine::forget(self.id());
            unix::kill(self.id());
        }
        self.is_sound = false;
        // This also takes `stdin`.
        self.child.wait()
    }

    /// Begins to end the process, so that several can end side by side.
    pub fn dismiss(&mut self) {
        if self.child.stdin.is_some() {
            unix::kill(self.id());
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

enum Silence {
    TimedOut,
    Died,
    Cancelled,
}

fn timeout(limit: Duration, is_running: bool) -> Stop {
    let seconds = limit.as_secs_f64();
    let reason = match is_running {
        true => format!("it ran for more than {seconds:.1} s (--timeout)"),
        false => format!("it took more than {seconds:.1} s to compile ({COMPILE_TIMEOUT_FLAG})"),
    };
    Stop::Failed(Failure { limit_s: Some(seconds), ..Failure::new(Status::Timeout, reason) })
}
