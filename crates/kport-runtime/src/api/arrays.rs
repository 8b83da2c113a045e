//! Making and describing arrays. `copies.rs` fills them.

use super::{Out, given, unless_exited};
use crate::array::{Array, Format, HANDLES};
use crate::backend::Extent;
use crate::device;
use crate::error::Result;
use crate::handles::Handle;

fn create(format: Option<&Format>, extent: Extent, flags: u32) -> Result<Handle> {
    Ok(HANDLES.add(Array::new(device::session()?.device, *given(format)?, extent, flags)?))
}

#[unsafe(no_mangle)]
extern "C" fn cudaCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: u32) -> Format {
    Format { bits: [x, y, z, w], kind }
}

api!(
    fn cudaMallocArray(
        array: Out<Handle>,
        format: Option<&Format>,
        width: usize,
        height: usize,
        flags: u32,
    ) -> Result {
        array.set_with(|| create(format, Extent { width, height, depth: 0 }, flags))
    }

    fn cudaMalloc3DArray(array: Out<Handle>, format: Option<&Format>, extent: Extent, flags: u32) -> Result {
        array.set_with(|| create(format, extent, flags))
    }

    fn cudaFreeArray(array: Handle) -> Result {
        unless_exited(|| {
            if array != 0 {
                HANDLES.get(array)?.device.default_stream()?.session.finish()?;
                HANDLES.remove(array)?;
            }
            Ok(())
        })
    }

    fn cudaArrayGetInfo(format: Out<Format>, extent: Out<Extent>, flags: Out<u32>, array: Handle) -> Result {
        let array = HANDLES.get(array)?;
        format.offer(array.format);
        extent.offer(array.extent);
        flags.offer(array.flags);
        Ok(())
    }

    fn cudaGetChannelDesc(format: Out<Format>, array: Handle) -> Result {
        format.set(HANDLES.get(array)?.format)
    }
);
