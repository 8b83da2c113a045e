//! OpenCL 1.2: images and samplers.

use super::{OpenCl, describe};
use crate::{Error, Image, Result};
use opencl3::command_queue::{enqueue_copy_buffer_to_image, enqueue_copy_image_to_buffer};
use opencl3::memory::{
    self, CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D, CL_MEM_READ_WRITE, ClMem,
    Sampler,
};
use opencl3::types::{cl_image_desc, cl_image_format};
use opencl3::{error_codes::ClError, event::Event};
use std::ptr;

const CL_ADDRESS_NONE: u32 = 0x1130;
const CL_FILTER_NEAREST: u32 = 0x1140;

impl OpenCl {
    pub(super) fn create_image(&self, image: &Image) -> Result<memory::Image> {
        let format = cl_image_format {
            image_channel_order: image.channel_order,
            image_channel_data_type: image.data_type,
        };
        // SAFETY: the description is integers and a handle, for which zero is null.
        let mut description: cl_image_desc = unsafe { std::mem::zeroed() };
        description.image_type =
            [CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D][image.size.len() - 1];
        [description.image_width, description.image_height, description.image_depth] = image.extent();
        // SAFETY: both structs outlive the call, and no host pointer is given.
        let created = unsafe {
            memory::Image::create(&self.context, CL_MEM_READ_WRITE, &format, &description, ptr::null_mut())
        };
        created.map_err(|error| {
            Error::Launch(format!(
                "the driver has no image of {:?} texels in this format: {}",
                image.size,
                describe(&error)
            ))
        })
    }

    pub(super) fn copy_texels(&self, image: &Image, object: &memory::Image, into_image: bool) -> Result<()> {
        let (queue, buffer, object) = (self.queue.get(), self.memory(image.id)?.buffer.get(), object.get());
        let (origin, region) = ([0; 3], image.extent());
        let (origin, region) = (origin.as_ptr(), region.as_ptr());
        // SAFETY: both objects live, each array has three entries, and the driver checks the range.
        let copy = unsafe {
            match into_image {
                true => enqueue_copy_buffer_to_image(
                    queue,
                    buffer,
                    object,
                    image.offset,
                    origin,
                    region,
                    0,
                    ptr::null(),
                ),
                false => enqueue_copy_image_to_buffer(
                    queue,
                    object,
                    buffer,
                    origin,
                    region,
                    image.offset,
                    0,
                    ptr::null(),
                ),
            }
        };
        drop(Event::new(copy.map_err(ClError)?));
        Ok(())
    }

    pub(super) fn create_sampler(&self, flags: u32) -> Result<Sampler> {
        // Its replacement needs OpenCL 2.0.
        #[allow(deprecated)]
        Ok(Sampler::create(
            &self.context,
            flags & 1,
            CL_ADDRESS_NONE + (flags & 14) / 2,
            CL_FILTER_NEAREST + (flags >> 5 & 1),
        )?)
    }
}
