//! Textures and surfaces: objects, and the references that CUDA 12 removed.

use super::{Out, given, unless_exited};
use crate::array::Format;
use crate::backend::Address;
use crate::error::{Error, Result, valid};
use crate::handles::Handle;
use crate::image::{self, HANDLES, Image, Resource, Sampling};
use crate::{device, memory};

const ARRAY: u32 = 0;
const LINEAR: u32 = 2;
const PITCHED: u32 = 3;

/// `cudaResourceDesc`. The members of its union all start in the same way.
#[repr(C)]
struct Description {
    kind: u32,
    /// Or an array's handle.
    first: Address,
    format: Format,
    /// The bytes of linear memory, or the width, the height and the pitch.
    sizes: [usize; 3],
}

impl Description {
    fn resource(&self) -> Result<Resource> {
        let Description { first, format, sizes: [width, height, pitch], .. } = *self;
        match self.kind {
            ARRAY => Resource::Array(first).check(),
            LINEAR => Resource::Linear { first, format, bytes: width }.check(),
            PITCHED => Resource::Pitched { first, format, width, height, pitch }.check(),
            _ => Err(Error::InvalidValue),
        }
    }

    fn of(resource: Resource) -> Self {
        let (kind, first, format, sizes) = match resource {
            Resource::Array(handle) => (ARRAY, handle, Format { bits: [0; 4], kind: 0 }, [0; 3]),
            Resource::Linear { first, format, bytes } => (LINEAR, first, format, [bytes, 0, 0]),
            Resource::Pitched { first, format, width, height, pitch } => {
                (PITCHED, first, format, [width, height, pitch])
            }
        };
        Description { kind, first, format, sizes }
    }
}

fn create(resource: Resource, sampling: Sampling) -> Result<Handle> {
    let image = Image::new(&*device::session()?, resource, sampling)?;
    Ok(HANDLES.insert(image.header.address, image))
}

fn destroy(handle: Handle) -> Result {
    unless_exited(|| {
        if handle != 0 {
            HANDLES.get(handle)?.device.default_stream()?.session.finish()?;
            HANDLES.remove(handle)?;
        }
        Ok(())
    })
}

fn bind(reference: Address, resource: Resource) -> Result {
    image::bind(&*device::session()?, reference, Some(resource.check()?))
}

api!(
    fn cudaCreateTextureObject(
        texture: Out<Handle>,
        resource: Option<&Description>,
        sampling: Option<&Sampling>,
        view: Address,
    ) -> Result {
        valid(view == 0)?;
        texture.set_with(|| create(given(resource)?.resource()?, *given(sampling)?))
    }

    fn cudaCreateSurfaceObject(surface: Out<Handle>, resource: Option<&Description>) -> Result {
        valid(given(resource)?.kind == ARRAY)?;
        surface.set_with(|| create(given(resource)?.resource()?, Sampling::default()))
    }

    fn cudaDestroyTextureObject(texture: Handle) -> Result {
        destroy(texture)
    }

    fn cudaDestroySurfaceObject(surface: Handle) -> Result {
        destroy(surface)
    }

    fn cudaGetTextureObjectResourceDesc(resource: Out<Description>, texture: Handle) -> Result {
        resource.set(Description::of(HANDLES.get(texture)?.resource))
    }

    fn cudaGetSurfaceObjectResourceDesc(resource: Out<Description>, surface: Handle) -> Result {
        resource.set(Description::of(HANDLES.get(surface)?.resource))
    }

    fn cudaGetTextureObjectTextureDesc(sampling: Out<Sampling>, texture: Handle) -> Result {
        sampling.set(HANDLES.get(texture)?.sampling)
    }

    fn cudaBindTexture(
        offset: Out<usize>,
        reference: Address,
        first: Address,
        format: Option<&Format>,
        bytes: usize,
    ) -> Result {
        let within = memory::find(first).ok_or(Error::InvalidValue)?;
        offset.offer(0);
        bind(
            reference,
            Resource::Linear {
                first,
                format: *given(format)?,
                bytes: bytes.min(within.start + within.bytes - first),
            },
        )
    }

    fn cudaBindTexture2D(
        offset: Out<usize>,
        reference: Address,
        first: Address,
        format: Option<&Format>,
        width: usize,
        height: usize,
        pitch: usize,
    ) -> Result {
        offset.offer(0);
        bind(reference, Resource::Pitched { first, format: *given(format)?, width, height, pitch })
    }

    fn cudaBindTextureToArray(reference: Address, array: Handle, _format: Address) -> Result {
        bind(reference, Resource::Array(array))
    }

    fn cudaBindSurfaceToArray(reference: Address, array: Handle, _format: Address) -> Result {
        bind(reference, Resource::Array(array))
    }

    fn cudaUnbindTexture(reference: Address) -> Result {
        unless_exited(|| image::bind(&*device::session()?, reference, None))
    }
);
