//! Copies and fills, also of variables and of arrays.

use kport_module::Passed;

use super::memory::Pitched;
use super::{Out, given, stream};
use crate::backend::{Address, Extent, Rows};
use crate::copy::Call::{self, Asynchronous, Synchronous};
use crate::copy::{self, Copy, Direction, Fill};
use crate::error::{Error, Result, require, valid};
use crate::handles::Handle;
use crate::operation::Operation;
use crate::{array, device, module};

/// `cudaMemcpy3DParms`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Parameters {
    from: Volume,
    to: Volume,
    extent: Extent,
    direction: Direction,
}

/// An array or pitched memory, and a corner in it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Volume {
    array: Handle,
    corner: [usize; 3],
    memory: Pitched,
}

impl Parameters {
    /// Widths count texels if either side is an array, and otherwise bytes.
    pub fn copy(&self) -> Result<Copy> {
        valid([self.from, self.to].iter().all(|side| (side.array == 0) != (side.memory.first == 0)))?;
        let array = [self.from.array, self.to.array].into_iter().find(|&array| array != 0);
        let texel = array.map_or(Ok(1), |array| array::HANDLES.get(array)?.format.texel_bytes())?;
        let extent = Extent { width: self.extent.width.saturating_mul(texel), ..self.extent };
        let rows = |Volume { array, corner: [x, y, z], memory }: Volume| {
            if array != 0 {
                return array::HANDLES.get(array)?.part([x * texel, y, z], extent);
            }
            let whole = volume(memory);
            Ok(Rows { first: whole.row(y, z) + x, ..whole })
        };
        Ok(Copy { to: rows(self.to)?, from: rows(self.from)?, extent, direction: self.direction })
    }

    pub fn of(copy: &Copy) -> Self {
        let side = |Rows { first, pitch, slice }| {
            let height = slice.checked_div(pitch).unwrap_or(0).max(copy.extent.height);
            Volume {
                array: 0,
                corner: [0; 3],
                memory: Pitched { first, pitch, width: copy.extent.width, height },
            }
        };
        Parameters {
            from: side(copy.from),
            to: side(copy.to),
            extent: copy.extent,
            direction: copy.direction,
        }
    }
}

fn volume(memory: Pitched) -> Rows {
    Rows { first: memory.first, pitch: memory.pitch, slice: memory.pitch.saturating_mul(memory.height) }
}

fn rows(first: Address, pitch: usize, width: usize) -> Result<Rows> {
    require(width <= pitch, Error::InvalidPitchValue).map(|()| Rows { first, pitch, slice: 0 })
}

fn area(width: usize, height: usize) -> Extent {
    Extent { width, height, depth: 1 }
}

fn in_array(array: Handle, x: usize, y: usize, extent: Extent) -> Result<Rows> {
    array::HANDLES.get(array)?.part([x, y, 0], extent)
}

/// For the old calls, whose bytes run on from one row of an array into the next.
fn texel(array: Handle, x: usize, y: usize) -> Result<Address> {
    Ok(in_array(array, x, y, Extent::line(0))?.first)
}

/// A part of the current device's copy of a variable.
pub fn in_symbol(host: Address, offset: usize, bytes: usize) -> Result<Address> {
    let (session, symbol) = (device::session()?, module::symbol_at(host)?);
    valid(offset.checked_add(bytes).is_some_and(|end| end <= symbol.variable().bytes))?;
    Ok(session.address_of(symbol.module, Passed::Variable(symbol.index))? + offset)
}

pub fn to_symbol(
    symbol: Address,
    from: Address,
    bytes: usize,
    offset: usize,
    direction: Direction,
) -> Result<Copy> {
    require(!matches!(direction, copy::HOST_TO_HOST | copy::DEVICE_TO_HOST), Error::InvalidMemcpyDirection)?;
    Ok(Copy::line(in_symbol(symbol, offset, bytes)?, from, bytes, direction))
}

pub fn from_symbol(
    to: Address,
    symbol: Address,
    bytes: usize,
    offset: usize,
    direction: Direction,
) -> Result<Copy> {
    require(!matches!(direction, copy::HOST_TO_HOST | copy::HOST_TO_DEVICE), Error::InvalidMemcpyDirection)?;
    Ok(Copy::line(to, in_symbol(symbol, offset, bytes)?, bytes, direction))
}

fn now(copy: Copy) -> Result {
    Operation::Copy(copy).submit(&stream(0)?, Synchronous)
}

fn in_stream(copy: Copy, handle: Handle) -> Result {
    Operation::Copy(copy).submit(&stream(handle)?, Asynchronous)
}

fn fill(to: Rows, value: u32, extent: Extent, handle: Handle, call: Call) -> Result {
    valid(extent.width <= to.pitch)?;
    Operation::Fill(Fill { to, extent, value, element_bytes: 1 }).submit(&stream(handle)?, call)
}

fn between_devices(to: Address, target: i32, from: Address, source: i32, bytes: usize) -> Result<Copy> {
    device::number(target)
        .and(device::number(source))
        .map(|_| Copy::line(to, from, bytes, copy::DEVICE_TO_DEVICE))
}

api!(
    fn cudaMemcpy(to: Address, from: Address, bytes: usize, direction: Direction) -> Result {
        now(Copy::line(to, from, bytes, direction))
    }

    fn cudaMemcpyAsync(
        to: Address,
        from: Address,
        bytes: usize,
        direction: Direction,
        handle: Handle,
    ) -> Result {
        in_stream(Copy::line(to, from, bytes, direction), handle)
    }

    fn cudaMemcpy2D(
        to: Address,
        to_pitch: usize,
        from: Address,
        from_pitch: usize,
        width: usize,
        height: usize,
        direction: Direction,
    ) -> Result {
        now(Copy {
            to: rows(to, to_pitch, width)?,
            from: rows(from, from_pitch, width)?,
            extent: area(width, height),
            direction,
        })
    }

    fn cudaMemcpy2DAsync(
        to: Address,
        to_pitch: usize,
        from: Address,
        from_pitch: usize,
        width: usize,
        height: usize,
        direction: Direction,
        handle: Handle,
    ) -> Result {
        let (to, from) = (rows(to, to_pitch, width)?, rows(from, from_pitch, width)?);
        in_stream(Copy { to, from, extent: area(width, height), direction }, handle)
    }

    fn cudaMemcpy3D(parameters: Option<&Parameters>) -> Result {
        now(given(parameters)?.copy()?)
    }

    fn cudaMemcpy3DAsync(parameters: Option<&Parameters>, handle: Handle) -> Result {
        in_stream(given(parameters)?.copy()?, handle)
    }

    /// It is ordered against the work of both devices, and not only of the current one.
    fn cudaMemcpyPeer(to: Address, target: i32, from: Address, source: i32, bytes: usize) -> Result {
        let copy = between_devices(to, target, from, source, bytes)?;
        let is_involved = |ordinal| ordinal == target || ordinal == source;
        device::open_sessions()
            .iter()
            .filter(|it| is_involved(it.device.ordinal))
            .try_for_each(|it| it.finish())?;
        now(copy).and_then(|()| stream(0)?.synchronize())
    }

    fn cudaMemcpyPeerAsync(
        to: Address,
        target: i32,
        from: Address,
        source: i32,
        bytes: usize,
        handle: Handle,
    ) -> Result {
        in_stream(between_devices(to, target, from, source, bytes)?, handle)
    }

    fn cudaMemset(to: Address, value: u32, bytes: usize) -> Result {
        fill(rows(to, bytes, bytes)?, value, Extent::line(bytes), 0, Synchronous)
    }

    fn cudaMemsetAsync(to: Address, value: u32, bytes: usize, handle: Handle) -> Result {
        fill(rows(to, bytes, bytes)?, value, Extent::line(bytes), handle, Asynchronous)
    }

    fn cudaMemset2D(to: Address, pitch: usize, value: u32, width: usize, height: usize) -> Result {
        fill(rows(to, pitch, 0)?, value, area(width, height), 0, Synchronous)
    }

    fn cudaMemset2DAsync(
        to: Address,
        pitch: usize,
        value: u32,
        width: usize,
        height: usize,
        handle: Handle,
    ) -> Result {
        fill(rows(to, pitch, 0)?, value, area(width, height), handle, Asynchronous)
    }

    fn cudaMemset3D(to: Pitched, value: u32, extent: Extent) -> Result {
        fill(volume(to), value, extent, 0, Synchronous)
    }

    fn cudaMemset3DAsync(to: Pitched, value: u32, extent: Extent, handle: Handle) -> Result {
        fill(volume(to), value, extent, handle, Asynchronous)
    }

    fn cudaMemcpyToSymbol(
        symbol: Address,
        from: Address,
        bytes: usize,
        offset: usize,
        direction: Direction,
    ) -> Result {
        now(to_symbol(symbol, from, bytes, offset, direction)?)
    }

    fn cudaMemcpyToSymbolAsync(
        symbol: Address,
        from: Address,
        bytes: usize,
        offset: usize,
        direction: Direction,
        handle: Handle,
    ) -> Result {
        in_stream(to_symbol(symbol, from, bytes, offset, direction)?, handle)
    }

    fn cudaMemcpyFromSymbol(
        to: Address,
        symbol: Address,
        bytes: usize,
        offset: usize,
        direction: Direction,
    ) -> Result {
        now(from_symbol(to, symbol, bytes, offset, direction)?)
    }

    fn cudaMemcpyFromSymbolAsync(
        to: Address,
        symbol: Address,
        bytes: usize,
        offset: usize,
        direction: Direction,
        handle: Handle,
    ) -> Result {
        in_stream(from_symbol(to, symbol, bytes, offset, direction)?, handle)
    }

    fn cudaGetSymbolAddress(address: Out<Address>, symbol: Address) -> Result {
        address.set(in_symbol(symbol, 0, 0)?)
    }

    fn cudaGetSymbolSize(bytes: Out<usize>, symbol: Address) -> Result {
        bytes.set(module::symbol_at(symbol)?.variable().bytes)
    }

    fn cudaMemcpyToArray(
        array: Handle,
        x: usize,
        y: usize,
        from: Address,
        bytes: usize,
        direction: Direction,
    ) -> Result {
        now(Copy::line(texel(array, x, y)?, from, bytes, direction))
    }

    fn cudaMemcpyToArrayAsync(
        array: Handle,
        x: usize,
        y: usize,
        from: Address,
        bytes: usize,
        direction: Direction,
        handle: Handle,
    ) -> Result {
        in_stream(Copy::line(texel(array, x, y)?, from, bytes, direction), handle)
    }

    fn cudaMemcpyFromArray(
        to: Address,
        array: Handle,
        x: usize,
        y: usize,
        bytes: usize,
        direction: Direction,
    ) -> Result {
        now(Copy::line(to, texel(array, x, y)?, bytes, direction))
    }

    fn cudaMemcpyFromArrayAsync(
        to: Address,
        array: Handle,
        x: usize,
        y: usize,
        bytes: usize,
        direction: Direction,
        handle: Handle,
    ) -> Result {
        in_stream(Copy::line(to, texel(array, x, y)?, bytes, direction), handle)
    }

    fn cudaMemcpyArrayToArray(
        to: Handle,
        to_x: usize,
        to_y: usize,
        from: Handle,
        x: usize,
        y: usize,
        bytes: usize,
        direction: Direction,
    ) -> Result {
        now(Copy::line(texel(to, to_x, to_y)?, texel(from, x, y)?, bytes, direction))
    }

    fn cudaMemcpy2DToArray(
        array: Handle,
        x: usize,
        y: usize,
        from: Address,
        pitch: usize,
        width: usize,
        height: usize,
        direction: Direction,
    ) -> Result {
        let extent = area(width, height);
        now(Copy { to: in_array(array, x, y, extent)?, from: rows(from, pitch, width)?, extent, direction })
    }

    fn cudaMemcpy2DToArrayAsync(
        array: Handle,
        x: usize,
        y: usize,
        from: Address,
        pitch: usize,
        width: usize,
        height: usize,
        direction: Direction,
        handle: Handle,
    ) -> Result {
        let extent = area(width, height);
        in_stream(
            Copy { to: in_array(array, x, y, extent)?, from: rows(from, pitch, width)?, extent, direction },
            handle,
        )
    }

    fn cudaMemcpy2DFromArray(
        to: Address,
        pitch: usize,
        array: Handle,
        x: usize,
        y: usize,
        width: usize,
        height: usize,
        direction: Direction,
    ) -> Result {
        let extent = area(width, height);
        now(Copy { to: rows(to, pitch, width)?, from: in_array(array, x, y, extent)?, extent, direction })
    }

    fn cudaMemcpy2DFromArrayAsync(
        to: Address,
        pitch: usize,
        array: Handle,
        x: usize,
        y: usize,
        width: usize,
        height: usize,
        direction: Direction,
        handle: Handle,
    ) -> Result {
        let extent = area(width, height);
        in_stream(
            Copy { to: rows(to, pitch, width)?, from: in_array(array, x, y, extent)?, extent, direction },
            handle,
        )
    }

    fn cudaMemcpy2DArrayToArray(
        to: Handle,
        to_x: usize,
        to_y: usize,
        from: Handle,
        x: usize,
        y: usize,
        width: usize,
        height: usize,
        direction: Direction,
    ) -> Result {
        let extent = area(width, height);
        now(Copy {
            to: in_array(to, to_x, to_y, extent)?,
            from: in_array(from, x, y, extent)?,
            extent,
            direction,
        })
    }
);
