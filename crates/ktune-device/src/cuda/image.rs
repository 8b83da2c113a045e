//! CUDA's driver API: an image is an array, with the texture and the surface that kport's `kp_image` holds.

use super::describe_error;
use crate::{Error, Image, Result};
use cudarc::driver::result::DriverError;
use cudarc::driver::sys::{self, CUarray_format::*, CUmemorytype::*};
use std::{mem::MaybeUninit, ptr};

pub struct Array {
    array: sys::CUarray,
    texture: sys::CUtexObject,
    surface: sys::CUsurfObject,
}

/// A driver's struct as zeros. Some of its enums have no value 0, so it is never made a Rust value.
fn zeroed<T>() -> MaybeUninit<T> {
    MaybeUninit::zeroed()
}

impl Array {
    pub fn new(image: &Image) -> Result<Self> {
        let refused = |error| {
            Error::Launch(format!(
                "the driver has no image of {:?} texels in this format: {}",
                image.size,
                describe_error(&error)
            ))
        };
        Self::create(image).map_err(refused)
    }

    fn create(image: &Image) -> std::result::Result<Self, DriverError> {
        // By the values of cl_channel_type.
        let (format, bytes) = match image.data_type {
            0x10d0 | 0x10d7 => (CU_AD_FORMAT_SIGNED_INT8, 1),
            0x10d1 | 0x10d8 => (CU_AD_FORMAT_SIGNED_INT16, 2),
            0x10d2 | 0x10da => (CU_AD_FORMAT_UNSIGNED_INT8, 1),
            0x10d3 | 0x10db => (CU_AD_FORMAT_UNSIGNED_INT16, 2),
            0x10d9 => (CU_AD_FORMAT_SIGNED_INT32, 4),
            0x10dc => (CU_AD_FORMAT_UNSIGNED_INT32, 4),
            0x10dd => (CU_AD_FORMAT_HALF, 2),
            _ => (CU_AD_FORMAT_FLOAT, 4),
        };
        let length = |axis: usize| image.size.get(axis).copied().unwrap_or(0);
        let description = sys::CUDA_ARRAY3D_DESCRIPTOR {
            Width: length(0),
            Height: length(1),
            Depth: length(2),
            Format: format,
            NumChannels: (image.texel_bytes / bytes) as u32,
            Flags: sys::CUDA_ARRAY3D_SURFACE_LDST,
        };
        let mut made = Array { array: ptr::null_mut(), texture: 0, surface: 0 };
        let (mut resource, mut sampling) =
            (zeroed::<sys::CUDA_RESOURCE_DESC>(), zeroed::<sys::CUDA_TEXTURE_DESC>());
        let is_integer = (0x10d7..=0x10dc).contains(&image.data_type);
        // SAFETY: each pointer is to a live struct. Zeros mean an array, point filtering and unnormalised coordinates.
        unsafe {
            sys::cuArray3DCreate_v2(&mut made.array, &description).result()?;
            (*resource.as_mut_ptr()).res.array.hArray = made.array;
            (*sampling.as_mut_ptr()).addressMode = [sys::CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP; 3];
            (*sampling.as_mut_ptr()).flags = if is_integer { sys::CU_TRSF_READ_AS_INTEGER } else { 0 };
            sys::cuTexObjectCreate(&mut made.texture, resource.as_ptr(), sampling.as_ptr(), ptr::null())
                .result()?;
            sys::cuSurfObjectCreate(&mut made.surface, resource.as_ptr()).result()?;
        }
        Ok(made)
    }

    /// Enqueues a copy between the array and the texels at `address`.
    pub fn copy_texels(&self, image: &Image, address: sys::CUdeviceptr, into_image: bool) -> Result<()> {
        let ([width, height, depth], mut copy) = (image.extent(), zeroed::<sys::CUDA_MEMCPY3D>());
        let (row, fields) = (width * image.texel_bytes, copy.as_mut_ptr());
        let sides = if into_image {
            (CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_ARRAY)
        } else {
            (CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_DEVICE)
        };
        // SAFETY: the struct is live, and the buffer holds every texel. The driver reads the fields that `sides` names.
        unsafe {
            ((*fields).srcMemoryType, (*fields).dstMemoryType) = sides;
            ((*fields).srcArray, (*fields).dstArray) = (self.array, self.array);
            ((*fields).srcDevice, (*fields).dstDevice) = (address, address);
            ((*fields).srcPitch, (*fields).dstPitch, (*fields).srcHeight, (*fields).dstHeight) =
                (row, row, height, height);
            ((*fields).WidthInBytes, (*fields).Height, (*fields).Depth) = (row, height, depth);
            Ok(sys::cuMemcpy3DAsync_v2(fields, ptr::null_mut()).result()?)
        }
    }

    /// The bytes of a `kp_image`.
    pub fn argument(&self, image: &Image) -> Vec<u8> {
        let [width, height, depth] = image.extent().map(|length| length as u32);
        let numbers = [width, height, depth, 1, image.channel_order, image.data_type];
        [self.texture, self.surface]
            .into_iter()
            .flat_map(u64::to_ne_bytes)
            .chain(numbers.into_iter().flat_map(u32::to_ne_bytes))
            .collect()
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: the run has ended, and each handle is destroyed once; the driver refuses a null one.
        unsafe {
            sys::cuSurfObjectDestroy(self.surface);
            sys::cuTexObjectDestroy(self.texture);
            sys::cuArrayDestroy(self.array);
        }
    }
}
