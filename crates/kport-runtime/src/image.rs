//! Textures and surfaces. Each is the address of a header that tells device code where its texels are, and how to read
//! them.

use std::collections::BTreeMap;

use kport_module::Passed;
use parking_lot::Mutex;

use crate::array::{self, CUBEMAP, Format};
use crate::backend::{Address, Extent, Memory, MemoryKind, Rows};
use crate::device::Device;
use crate::error::{Error, Result, require, valid};
use crate::handles::{Handle, Handles};
use crate::memory;
use crate::module::{Module, SymbolKind};
use crate::session::Session;

pub static HANDLES: Handles<Image> = Handles::new(Error::InvalidValue);
/// By the device's ordinal and the reference's address.
static BINDINGS: Mutex<BTreeMap<(i32, Address), Binding>> = Mutex::new(BTreeMap::new());

const CLAMP: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Resource {
    Array(Handle),
    Linear { first: Address, format: Format, bytes: usize },
    Pitched { first: Address, format: Format, width: usize, height: usize, pitch: usize },
}

/// `cudaTextureDesc`
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct Sampling {
    address_modes: [u32; 3],
    is_linear: u32,
    reads_normalized: u32,
    is_srgb: i32,
    border: [f32; 4],
    has_normalized_coordinates: i32,
    mipmapping: [u32; 5],
}

/// `textureReference`
#[repr(C)]
struct Reference {
    has_normalized_coordinates: i32,
    is_linear: u32,
    address_modes: [u32; 3],
    format: Format,
    is_srgb: i32,
    reads_normalized: u32,
}

pub struct Image {
    pub device: &'static Device,
    pub resource: Resource,
    pub sampling: Sampling,
    pub header: Memory,
}

#[derive(Default)]
struct Binding {
    /// `None` for a texture that was never bound.
    resource: Option<Resource>,
    /// The one that the last launch used, which goes stale when the program edits the reference.
    image: Option<Image>,
    /// What an unbound texture reads.
    zeros: Option<Memory>,
    /// The device variables that hold that image's address.
    holders: Vec<Address>,
}

impl Resource {
    /// Gives its rows, its size in texels, its format and an array's flags.
    fn layout(&self) -> Result<(Rows, Extent, Format, u32)> {
        Ok(match *self {
            Resource::Array(handle) => {
                array::HANDLES.get(handle).map(|it| (it.rows, it.extent, it.format, it.flags))?
            }
            Resource::Linear { first, format, bytes } => (
                Rows { first, pitch: bytes, slice: 0 },
                Extent::line(bytes / format.texel_bytes()?),
                format,
                0,
            ),
            Resource::Pitched { first, format, width, height, pitch } => {
                valid(pitch >= width.saturating_mul(format.texel_bytes()?))?;
                (Rows { first, pitch, slice: 0 }, Extent { width, height, depth: 1 }, format, 0)
            }
        })
    }

    pub fn check(self) -> Result<Self> {
        let (rows, extent, ..) = self.layout()?;
        valid(memory::find(rows.first).is_some() && extent.width <= i32::MAX as usize).map(|()| self)
    }
}

impl Image {
    pub fn new(session: &Session, resource: Resource, sampling: Sampling) -> Result<Self> {
        let (rows, extent, format, flags) = resource.layout()?;
        let is_float = format.kind == Format::FLOAT;
        let scales = sampling.reads_normalized != 0 && !is_float;
        let filters = sampling.is_linear != 0 && !matches!(resource, Resource::Linear { .. });
        require(!scales || format.bits[0] < 32, Error::InvalidNormSetting)?;
        require(!filters || is_float || scales, Error::InvalidFilterSetting)?;
        if sampling.is_srgb != 0 {
            return Err(Error::NotSupported.because("sRGB textures are not supported; convert in the kernel"));
        }
        // The fields of `__kp_image` in the front end's `texture.h`.
        let bits = format.bits[0] as u32;
        let narrow = [extent.width, extent.height.max(1), extent.depth.max(1)]
            .map(|size| size as u32)
            .into_iter()
            .chain([8 * format.texel_bytes()? as u32 / bits, bits, format.kind])
            .chain(if flags & CUBEMAP != 0 { [CLAMP; 3] } else { sampling.address_modes })
            .chain([filters, sampling.has_normalized_coordinates != 0, scales].map(u32::from))
            .chain(sampling.border.map(f32::to_bits));
        let narrow = Vec::from_iter(narrow.flat_map(u32::to_ne_bytes));
        let header =
            memory::reserve(session.device, MemoryKind::Device, size_of::<[usize; 3]>() + narrow.len())?;
        let wide = [rows.first.wrapping_sub(header.address), rows.pitch, rows.slice].map(usize::to_ne_bytes);
        session.context.write(header.address, &[wide.as_flattened(), &narrow].concat())?;
        Ok(Image { device: session.device, resource, sampling, header })
    }
}

/// With `None` it unbinds the reference.
pub fn bind(session: &Session, reference: Address, resource: Option<Resource>) -> Result {
    require(reference != 0, Error::InvalidTexture)?;
    let mut bindings = BINDINGS.lock();

    bindings.entry((session.device.ordinal, reference)).or_default().resource = resource;
    Ok(())
}

/// A reference's variable on the device holds the address of the image that it is bound to.
pub fn update_reference(session: &Session, module: &'static Module, index: usize) -> Result {
    let Some((reference, kind)) = module.host_copy(index) else { return Ok(()) };
    let mut sampling = Sampling::default();
    if kind == SymbolKind::Texture {
        // SAFETY: the program registered a `textureReference` at this address.
        let Reference {
            has_normalized_coordinates, is_linear, address_modes, is_srgb, reads_normalized, ..
        } = *unsafe { &*(reference as *const Reference) };
        sampling = Sampling {
            has_normalized_coordinates,
            is_linear,
            address_modes,
            is_srgb,
            reads_normalized,
            ..sampling
        };
    }
    let variable = session.address_of(module, Passed::Variable(index))?;
    let mut bindings = BINDINGS.lock();

    let binding = bindings.entry((session.device.ordinal, reference)).or_default();
    let resource = match binding.resource {
        Some(resource) => resource,
        None if kind == SymbolKind::Surface => {
            let name = &module.code.variables[index].name;
            return Err(Error::InvalidSurface.because(format!("the surface `{name}` is not bound")));
        }
        // A kernel may name a reference on a path that it does not take, so an unbound one reads as zeros.
        None => binding.zeros(session)?,
    };
    if !binding.image.as_ref().is_some_and(|image| image.resource == resource && image.sampling == sampling) {
        let fresh = Image::new(session, resource, sampling)?;
        // Kernels that are under way still read the variable.
        if binding.image.is_some() {
            session.finish()?;
        }
        (binding.image, binding.holders) = (Some(fresh), Vec::new());
    }
    if let Some(image) = binding.image.as_ref().filter(|_| !binding.holders.contains(&variable)) {
        session.context.write(variable, &image.header.address.to_ne_bytes())?;
        binding.holders.push(variable);
    }
    Ok(())
}

impl Binding {
    fn zeros(&mut self, session: &Session) -> Result<Resource> {
        const ZEROS: [u8; 16] = [0; 16];
        let zeros = match &mut self.zeros {
            Some(zeros) => zeros,
            empty => empty.insert(memory::reserve(session.device, MemoryKind::Device, ZEROS.len())?),
        };
        session.context.write(zeros.address, &ZEROS)?;
        let format = Format { bits: [8; 4], kind: Format::UNSIGNED };
        Ok(Resource::Linear { first: zeros.address, format, bytes: ZEROS.len() })
    }
}

pub fn forget(device: &Device) {
    HANDLES.remove_where(|image| image.device.ordinal == device.ordinal);
    BINDINGS.lock().retain(|(ordinal, _), _| *ordinal != device.ordinal);
}
