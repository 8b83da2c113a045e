//! Tries work in a child process, where a crash does the program no harm.

use std::io::{PipeReader, Read, Write};
use std::os::fd::AsRawFd;

/// The child lacks the driver's threads and may wait for one. It is given up after this long without processor time.
const MAX_IDLE_MILLISECONDS: i32 = 1000;

/// Calls `step` with 0, 1... below `count` in a child process, and gives how many of those calls returned.
pub fn steps_that_return(count: usize, step: impl Fn(usize)) -> usize {
    let Some((from_child, mut to_parent)) = (count > 0).then(std::io::pipe).and_then(Result::ok) else {
        return 0;
    };
    // SAFETY: the child only runs `step` and ends. If it hangs on a lock that another thread held, it is killed.
    let child = unsafe { libc::fork() };
    if child == 0 {
        isolate();
        for index in 0..count {
            step(index);
            _ = to_parent.write(&[0]);
        }
        leave();
    }
    drop(to_parent);
    if child < 0 {
        return 0;
    }
    let finished = count_bytes(child, from_child, count);
    // SAFETY: the process is this one's child until it has been waited for.
    unsafe {
        if libc::waitpid(child, std::ptr::null_mut(), libc::WNOHANG) == 0 {
            libc::kill(child, libc::SIGKILL);
            libc::waitpid(child, std::ptr::null_mut(), 0);
        }
    }
    finished
}

extern "C" fn leave() {
    // SAFETY: ending the process has no preconditions.
    unsafe { libc::_exit(0) }
}

/// However the child ends, it must not print, dump core, run the program's handlers or flush the program's files.
fn isolate() {
    // SAFETY: these calls change only the child, and their pointers are to live values.
    unsafe {
        let nowhere = libc::open(c"/dev/null".as_ptr(), libc::O_WRONLY);
        libc::dup2(nowhere, libc::STDOUT_FILENO);
        libc::dup2(nowhere, libc::STDERR_FILENO);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        (1..libc::SIGRTMAX()).for_each(|number| _ = libc::signal(number, libc::SIG_DFL));
        libc::atexit(leave);
    }
}

fn processor_time(process: libc::pid_t) -> (i64, i64) {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: both pointers are to live values.
    _ = unsafe {
        libc::clock_getcpuclockid(process, &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0
    };
    (time.tv_sec, time.tv_nsec)
}

/// The child writes one byte after each step.
fn count_bytes(child: libc::pid_t, mut from_child: PipeReader, count: usize) -> usize {
    let mut finished = 0;
    while finished < count {
        let before = processor_time(child);
        let mut awaited = libc::pollfd { fd: from_child.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one live entry.
        match unsafe { libc::poll(&mut awaited, 1, MAX_IDLE_MILLISECONDS) } {
            0 if processor_time(child) == before => break,
            1.. if from_child.read_exact(&mut [0]).is_err() => break,
            1.. => finished += 1,
            _ => {}
        }
    }
    finished
}
