//! The translator's own thread. Parsing and lowering recurse as deep as the limits allow, so it needs a large stack.

use std::io;
use std::sync::Mutex;

use rustix::process::{Resource, getrlimit};

/// Only the pages that are touched cost memory.
const AMPLE_BYTES: u64 = 1 << 30;

/// Under `ulimit -v` or `-d` untouched pages count too, so the stack takes one part in so many.
const SHARE_OF_LIMIT: u64 = 8;

/// Runs `work` with the size of its stack. The inner error is a panic's.
pub fn run<T: Send>(work: impl FnOnce(usize) -> T + Send) -> io::Result<std::thread::Result<T>> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let limit = [Resource::As, Resource::Data].into_iter().filter_map(|kind| getrlimit(kind).current).min();
    let bytes = limit.map_or(AMPLE_BYTES, |limit| AMPLE_BYTES.min(limit / SHARE_OF_LIMIT)) as usize;
    let _turn = limit.map(|_| ONE_AT_A_TIME.lock());
    std::thread::scope(|scope| {
        Ok(std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, move || work(bytes))?.join())
    })
}
