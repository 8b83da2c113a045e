//! CUDA's arrays, which here are packed rows of texels in device memory.

use crate::backend::{Extent, MemoryKind, Rows};
use crate::device::Device;
use crate::error::{Error, Result, require, valid};
use crate::handles::Handles;
use crate::memory::{self, Origin, Owned};

pub static HANDLES: Handles<Array> = Handles::new(Error::InvalidResourceHandle);
pub const CUBEMAP: u32 = 4;

/// `cudaChannelFormatDesc`
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct Format {
    pub bits: [i32; 4],
    pub kind: u32,
}

impl Format {
    pub const UNSIGNED: u32 = 1;
    pub const FLOAT: u32 = 2;

    pub fn texel_bytes(&self) -> Result<usize> {
        let [x, y, z, w] = self.bits;
        let is_uniform = (y == 0 || y == x) && z == w && (z == 0 || z == x && y != 0);
        let has_width = x == 32 || x == 16 || x == 8 && self.kind != Self::FLOAT;
        require(is_uniform && has_width && self.kind <= Self::FLOAT, Error::InvalidChannelDescriptor)?;
        Ok((x + y + z + w) as usize / 8)
    }
}

pub struct Array {
    pub device: &'static Device,
    pub format: Format,
    /// In texels, with 0 for an axis that it does not have.
    pub extent: Extent,
    pub flags: u32,
    pub rows: Rows,
    _texels: Owned,
}

impl Array {
    pub fn new(device: &'static Device, format: Format, extent: Extent, flags: u32) -> Result<Self> {
        let Extent { width, height, depth } = extent;
        valid(width > 0 && width.max(height).max(depth) <= i32::MAX as usize)?;
        valid(flags & CUBEMAP == 0 || width == height && depth.is_multiple_of(6))?;
        let bytes =
            Extent { width: width * format.texel_bytes()?, height: height.max(1), depth: depth.max(1) };
        let texels = Owned(memory::allocate(device, MemoryKind::Device, bytes.bytes(), Origin::Variable)?);
        Ok(Array { device, format, extent, flags, rows: Rows::packed(texels.0, bytes), _texels: texels })
    }

    /// The part at a corner. Its `x` and the part's width count bytes.
    pub fn part(&self, [x, y, z]: [usize; 3], extent: Extent) -> Result<Rows> {
        let fits = |start: usize, length, limit: usize| start.saturating_add(length) <= limit.max(1);
        let Extent { height, depth, .. } = self.extent;
        valid(
            fits(x, extent.width, self.rows.pitch)
                && fits(y, extent.height, height)
                && fits(z, extent.depth, depth),
        )?;
        Ok(Rows { first: self.rows.row(y, z) + x, ..self.rows })
    }
}
