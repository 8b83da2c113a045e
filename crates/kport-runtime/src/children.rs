//! Dynamic parallelism.
//!
//! Since CUDA 12 a parent cannot wait for its children, so they may all start after it has ended. Device code appends
//! each launch to a list, which `program.h` lays out. The host waits for the parent, reads the list, and runs each
//! child with all its descendants in turn, the tail launches last.

use std::sync::Arc;

use kport_module::Passed;
use parking_lot::Mutex;

use crate::backend::Shape;
use crate::copy::{Call, Copy, DEVICE_TO_HOST, HOST_TO_DEVICE};
use crate::error::{Error, Result, warn};
use crate::launch::{self, Arguments};
use crate::module::{self, Kernel};
use crate::stream::Stream;

/// Of the list's records, and of each argument in one.
const ALIGNMENT: usize = 16;
const HEAD_BYTES: usize = 48;

struct Child {
    kernel: &'static Kernel,
    shape: Shape,
    is_tail: bool,
    arguments: Vec<Vec<u8>>,
}

pub fn run_family(stream: &Arc<Stream>, parent: &'static Kernel, shape: Shape, own: &[&[u8]]) -> Result {
    // A module has one list.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let arguments = own.iter().map(|argument| argument.to_vec()).collect();
    let mut pending = vec![Child { kernel: parent, shape, is_tail: false, arguments }];
    while let Some(Child { kernel, shape, arguments, .. }) = pending.pop() {
        // Under CUDA only the parent could see this error, and the family goes on.
        if let Err(error) = launch::validate(stream.session.device, kernel, &shape) {
            warn(format!("a launch of `{}` from a kernel failed with {error:?}", kernel.name()));
            continue;
        }

        launch::run_alone(stream, kernel, shape, &Arguments::from_iter(arguments.iter().map(Vec::as_slice)))?;
        if let Some(list) = kernel.code.children {
            let mut children = take(stream, kernel, list)?;
            children.sort_by_key(|child| child.is_tail);
            pending.extend(children.into_iter().rev());
        }
    }
    Ok(())
}

/// Empties the variable with the index `list`.
fn take(stream: &Arc<Stream>, parent: &Kernel, list: usize) -> Result<Vec<Child>> {
    let address = stream.session.address_of(parent.module, Passed::Variable(list))?;
    let read = |from: usize, to: &mut [u8]| {
        Copy::line(to.as_mut_ptr() as usize, from, to.len(), DEVICE_TO_HOST).run(stream, Call::Synchronous)
    };
    let mut used = [0; 8];
    read(address, &mut used)?;
    let used = usize::from_ne_bytes(used);
    if used == 0 {
        return Ok(Vec::new());
    }
    Copy::line(address, [0u8; 8].as_ptr() as usize, 8, HOST_TO_DEVICE).run(stream, Call::Synchronous)?;
    if used > parent.module.code.variables[list].bytes - ALIGNMENT {
        let why = format!("`{}` launches more kernels than can be pending", parent.name());
        return Err(Error::LaunchPendingCountExceeded.because(why));
    }
    let (mut records, mut children) = (vec![0; used], Vec::new());
    read(address + ALIGNMENT, &mut records)?;
    let mut rest = &records[..];
    let mut next =
        |bytes: usize| Some(rest.split_off(..bytes.next_multiple_of(ALIGNMENT))?[..bytes].to_vec());
    while let Some(head) = next(HEAD_BYTES) {
        let word = |index: usize| u32::from_ne_bytes(head.as_chunks().0[index]);
        let kernel = module::child(parent.module, u64::from_ne_bytes(head.as_chunks().0[0]))?;
        let (grid, block) = ([2, 3, 4].map(word), [5, 6, 7].map(word));
        let arguments = kernel.code.parameters.iter().map(|parameter| next(parameter.bytes));
        children.push(Child {
            kernel,
            shape: Shape { grid, block, shared_bytes: word(8) as usize, is_cooperative: false },
            is_tail: word(9) != 0,
            arguments: arguments.collect::<Option<_>>().ok_or(Error::LaunchFailure)?,
        });
    }
    Ok(children)
}
