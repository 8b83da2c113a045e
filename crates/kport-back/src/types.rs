//! Types and declarators.

use kport_ir::{Kind, Scalar, Spaces, Type};

use crate::Printer;
use crate::inventory::Definition;

/// OpenCL lets no `bool` cross from the host, alone or in a struct.
pub fn with_bools_as_bytes(ty: &Type) -> Type {
    match &ty.kind {
        Kind::Scalar(Scalar::Bool) => ty.with_kind(Kind::Scalar(Scalar::UChar)),
        Kind::Array(element, length) => with_bools_as_bytes(element).array(length.clone()),
        _ => ty.clone(),
    }
}

pub fn aligned(alignment: Option<u64>) -> String {
    alignment.map_or_else(String::new, |bytes| format!(" __attribute__((aligned({bytes})))"))
}

impl Printer<'_> {
    pub(crate) fn type_name(&self, ty: &Type) -> String {
        self.declarator(&ty.unqualified(), "", Spaces::PRIVATE)
    }

    /// Declares `inner` as an object of type `ty` that lies in `space`.
    pub(crate) fn declarator(&self, ty: &Type, inner: &str, space: Spaces) -> String {
        if self.names.is_cuda() {
            return self.cuda_declarator(ty, inner);
        }
        if let Kind::Array(element, length) = &ty.kind {
            let length = match &length.spelled {
                Some(spelled) => self.expr(spelled),
                None if length.value == 0 => String::new(),
                None => length.value.to_string(),
            };
            return self.declarator(element, &format!("{inner}[{length}]"), space);
        }
        let mut qualifiers =
            if space == Spaces::PRIVATE { String::new() } else { format!("__{} ", space.name()) };
        qualifiers += if ty.is_const() && space != Spaces::CONSTANT { "const " } else { "" };
        qualifiers += if ty.is_volatile() { "volatile " } else { "" };
        let base = match (&ty.kind, ty.alias) {
            (_, Some(alias)) => self.name_of(Definition::Alias(alias)),
            (Kind::Pointer(pointee, spaces), _) if !spaces.is_tagged() => {
                let restrict = if ty.qualifiers().is_restrict { "restrict " } else { "" };
                let pointer = format!("*{qualifiers}{restrict}{inner}");
                return self.declarator(
                    pointee,
                    &if pointee.is_array() { format!("({})", pointer.trim_end()) } else { pointer },
                    *spaces,
                );
            }
            (Kind::Scalar(scalar) | Kind::Enum(_, scalar), _) => scalar.opencl_name(),
            (Kind::Record(record), _) => self.module[*record]
                .spelling
                .map_or_else(|| self.name_of(Definition::Record(*record)), |name| name.as_str()),
            (Kind::Pointer(..), _) => "ulong",
            _ => "void",
        };
        format!("{qualifiers}{base} {inner}").trim_end().to_owned()
    }
}
