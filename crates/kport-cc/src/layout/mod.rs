//! Fails the build where a type that passes to device code has another layout there than on the host.
//!
//! Both sides read the same macros, but a type can still depend on `__CUDA_ARCH__`, or on a flag such as
//! `-fshort-enums`. The host's layouts come from the debugging information of its object file (`dwarf.rs`), and the
//! device's from the translator. The comparison starts at each kernel's parameters and at each device variable that
//! host code names, and follows members, elements and pointers.
//!
//! It is lenient where programs differ on purpose: a member may be a `__half` on the device and an `unsigned short` on
//! the host, or have another name, so long as sizes and offsets agree.

mod dwarf;

use std::collections::HashSet;

use kport_translate::crossing::{Crossing, Form, Layouts, MemberLayout, TypeIndex, TypeLayout};

use crate::instances::Instance;
use crate::{Error, Result};

pub use dwarf::{KERNEL_MARK, VARIABLE_MARK};

/// `instances` are the kernels of `device`, in order.
pub fn compare(object: &[u8], device: &Layouts, instances: &[Instance]) -> Result<()> {
    let names: HashSet<_> = device.casts.iter().map(|cast| cast.name.as_str()).collect();
    let host = dwarf::read(object, &names).map_err(|cause| {
        Error::Input(format!("cannot read the host's layouts from its object file: {cause}"))
    })?;
    let sides = Sides { host: &host.types, device: &device.types };
    sides.kernels(&host.kernels, instances.iter().zip(&device.kernels).collect())?;
    for (index, ty) in &host.variables {
        device.variables.get(*index).map_or(Ok(()), |variable| sides.crossing(*ty, variable))?;
    }
    device
        .casts
        .iter()
        .try_for_each(|cast| host.classes.get(&cast.name).map_or(Ok(()), |ty| sides.crossing(*ty, cast)))
}

fn mismatch(place: &str, difference: &str) -> Error {
    Error::Input(format!(
        "{place}: host and device code disagree: {difference}\n\
         help: a type that passes between them must not depend on __CUDA_ARCH__, nor on flags that change the host's layouts"
    ))
}

struct Sides<'a> {
    host: &'a [TypeLayout],
    device: &'a [TypeLayout],
}

impl Sides<'_> {
    /// The host's signatures do not say which instance of a template they belong to. So those that are alike pair off,
    /// and a signature that is left over must at least suit some instance of its kernel.
    fn kernels(
        &self,
        host: &[(usize, Vec<TypeIndex>)],
        device: Vec<(&Instance, &Vec<Crossing>)>,
    ) -> Result<()> {
        let (mut free, mut left_over) = (device.clone(), Vec::new());
        let suits = |(kernel, host): &(usize, Vec<TypeIndex>),
                     (instance, own): &(&Instance, &Vec<Crossing>)| {
            instance.kernel == *kernel && self.signatures(instance, host, own).is_ok()
        };
        for signature in host {
            let is_alike = |own: &[Crossing]| {
                signature.1.iter().zip(own).all(|(&host, own)| self.is_alike(host, own.ty))
            };
            match free.iter().position(|partner| suits(signature, partner) && is_alike(partner.1)) {
                Some(partner) => drop(free.swap_remove(partner)),
                None => left_over.push(signature),
            }
        }
        for signature in left_over {
            if let Some((instance, own)) = free.iter().find(|(instance, _)| instance.kernel == signature.0)
                && !device.iter().any(|any| suits(signature, any))
            {
                self.signatures(instance, &signature.1, own)?;
            }
        }
        Ok(())
    }

    /// Whether both are integers, or both are classes, and so on.
    fn is_alike(&self, host: TypeIndex, device: TypeIndex) -> bool {
        match (&self.host[host].form, &self.device[device].form) {
            (Form::Pointer(host), Form::Pointer(device)) => self.is_alike(*host, *device),
            (host, device) => std::mem::discriminant(host) == std::mem::discriminant(device),
        }
    }

    fn signatures(&self, instance: &Instance, host: &[TypeIndex], device: &[Crossing]) -> Result<()> {
        if host.len() != device.len() {
            let (name, on_host, on_device) = (&instance.request.definition.name, host.len(), device.len());
            let difference =
                format!("`{name}` has {on_host} parameters on the host and {on_device} on the device");
            return Err(mismatch(&instance.place, &difference));
        }
        host.iter().zip(device).try_for_each(|(&host, device)| self.crossing(host, device))
    }

    fn crossing(&self, host: TypeIndex, device: &Crossing) -> Result<()> {
        let difference = self.difference(host, device.ty, &device.name, &mut HashSet::new());
        difference.map_or(Ok(()), |difference| Err(mismatch(&device.place, &difference)))
    }

    /// The innermost difference between two types. `path` is how the source would reach an object of them.
    fn difference(
        &self,
        host: TypeIndex,
        device: TypeIndex,
        path: &str,
        seen: &mut HashSet<(TypeIndex, TypeIndex)>,
    ) -> Option<String> {
        seen.insert((host, device)).then_some(())?;
        let (host, device) = (&self.host[host], &self.device[device]);
        let inner = match (&host.form, &device.form) {
            (Form::Pointer(host), Form::Pointer(device)) | (Form::Array(host), Form::Array(device)) => {
                self.difference(*host, *device, &format!("{path}[0]"), seen)
            }
            (Form::Record(host), Form::Record(device)) => self.members(host, device, path, seen),
            _ => None,
        };
        inner.or_else(|| match (&host.form, &device.form, host.size?, device.size?) {
            (.., on_host, on_device) if on_host != on_device => Some(format!(
                "`{path}` has {on_host} bytes on the host, and as `{}` has {on_device} on the device",
                device.name
            )),
            (Form::Float, Form::Integer | Form::Pointer(_), ..)
            | (Form::Integer | Form::Pointer(_), Form::Float, ..) => {
                Some(format!("`{path}` is `{}` on the host and `{}` on the device", host.name, device.name))
            }
            _ => None,
        })
    }

    fn members(
        &self,
        host: &[MemberLayout],
        device: &[MemberLayout],
        path: &str,
        seen: &mut HashSet<(TypeIndex, TypeIndex)>,
    ) -> Option<String> {
        // A class and its base may both have a member of one name, so each partner is used up.
        let mut partners: Vec<_> = host.iter().collect();
        device.iter().find_map(|device| {
            // GCC puts two underscores before the name of a lambda's capture.
            let named = |name: &str| {
                let same_place = partners
                    .iter()
                    .position(|host| host.name == name && host.bit_offset == device.bit_offset);
                same_place.or_else(|| partners.iter().position(|host| host.name == name))
            };
            let host = partners.remove(named(&device.name).or_else(|| named(&format!("__{}", device.name)))?);
            let path = format!("{path}.{}", device.name);
            let position = |member: &MemberLayout| match member.bits {
                Some(bits) => format!("in {bits} bits from bit {}", member.bit_offset),
                None => format!("at byte {}", member.bit_offset / 8),
            };
            if (host.bit_offset, host.bits) != (device.bit_offset, device.bits) {
                return Some(format!(
                    "`{path}` lies {} on the host and {} on the device",
                    position(host),
                    position(device)
                ));
            }
            self.difference(host.ty, device.ty, &path, seen)
        })
    }
}
