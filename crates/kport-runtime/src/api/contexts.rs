//! The calls of the driver API that `cuda.h` cannot write with those of the runtime's.

use std::cell::RefCell;

use super::{Out, stream};
use crate::backend::{Address, Extent, Rows};
use crate::copy::{Call, Fill};
use crate::device;
use crate::handles::Handle;
use crate::operation::Operation;

thread_local! {
    /// The ordinals of the devices that were selected before each push.
    static PUSHED: RefCell<Vec<i32>> = RefCell::default();
}

api!(
    /// A context is its device's ordinal plus one.
    fn cuCtxPushCurrent(context: usize) -> Result {
        let earlier = device::selected()?.ordinal;
        device::select(context as i32 - 1)?;
        PUSHED.with_borrow_mut(|pushed| pushed.push(earlier));
        Ok(())
    }

    fn __kport_fill(to: Address, value: u32, element_bytes: usize, count: usize, handle: Handle) -> Result {
        let extent = Extent::line(count * element_bytes);
        let fill = Fill { to: Rows::packed(to, extent), extent, value, element_bytes };
        Operation::Fill(fill).submit(&stream(handle)?, Call::Asynchronous)
    }

    fn cuCtxPopCurrent(context: Out<usize>) -> Result {
        context.offer(device::selected()?.ordinal as usize + 1);
        PUSHED.with_borrow_mut(Vec::pop).map_or(Ok(()), device::select)
    }
);
