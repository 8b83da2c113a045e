//! Sizes, alignments and offsets, as nvcc lays them out on 64-bit Linux.

use serde::{Deserialize, Serialize};

use crate::{Kind, Module, Record, Type};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
}

impl Module {
    /// `None` for an incomplete type, and for one too large to measure.
    pub fn layout(&self, ty: &Type) -> Option<Layout> {
        let size = match &ty.kind {
            Kind::Scalar(scalar) | Kind::Enum(_, scalar) => scalar.size(),
            Kind::Pointer(..) | Kind::Reference(..) | Kind::Null => 8,
            Kind::Record(record) => return self[*record].layout,
            Kind::Void | Kind::Function => return None,
            Kind::Array(element, length) => {
                let element = self.layout(element)?;
                let size = element.size.checked_mul(length.value).filter(|&size| size < 1 << 40)?;
                return Some(Layout { size, ..element });
            }
        };
        Some(Layout { size, alignment: size })
    }

    pub fn size_of(&self, ty: &Type) -> u64 {
        self.layout(ty).map_or(0, |layout| layout.size)
    }

    /// Places the fields, whose types must be complete.
    pub fn lay_out(&self, record: &mut Record) {
        let (mut end, mut alignment) = (0u64, record.alignment.unwrap_or(1));
        for field in &mut record.fields {
            let layout = self.layout(&field.ty).unwrap_or(Layout { size: 0, alignment: 1 });
            let field_alignment =
                field.alignment.unwrap_or(1).max(if record.packed { 1 } else { layout.alignment });
            field.offset = if record.is_union { 0 } else { end.next_multiple_of(field_alignment) };
            end = end.max(field.offset + layout.size);
            alignment = alignment.max(field_alignment);
        }
        record.layout = Some(Layout { size: end.max(1).next_multiple_of(alignment), alignment });
    }

    /// Whether `ty`, or any element or field stored in it, passes `test`.
    pub fn stores(&self, ty: &Type, test: &mut impl FnMut(&Type) -> bool) -> bool {
        test(ty)
            || match &ty.kind {
                Kind::Array(element, _) => self.stores(element, test),
                Kind::Record(record) => self[*record].fields.iter().any(|field| self.stores(&field.ty, test)),
                _ => false,
            }
    }

    pub fn stores_pointer(&self, ty: &Type) -> bool {
        self.stores(ty, &mut |part| part.pointee().is_some())
    }
}
