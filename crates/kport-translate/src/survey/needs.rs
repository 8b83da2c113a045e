//! The OpenCL C version and the extensions that a kernel needs.

use std::collections::HashSet;

use kport_ir::*;
use kport_syntax::At;

use crate::front::opencl::{Entry, Program, SAMPLER, image_name};
use kport_ir::vector::Shape;

#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    pub name: String,
    /// The OpenCL C version that brought it, as in 120.
    pub version: u32,
    /// Any one of these extensions provides it; the first is the usual one. Empty for a part of the core.
    pub extensions: &'static [&'static str],
    /// The macro of OpenCL C 3.0, which made it optional.
    pub optional_as: Option<&'static str>,
}

pub const FP64: &[&str] = &["cl_khr_fp64"];
pub const FP16: &[&str] = &["cl_khr_fp16"];
pub const BASE_ATOMICS: &[&str] = &["cl_khr_int64_base_atomics"];
pub const EXTENDED_ATOMICS: &[&str] = &["cl_khr_int64_extended_atomics"];

pub fn core(name: impl Into<String>, version: u32) -> Feature {
    Feature { name: name.into(), version, extensions: &[], optional_as: None }
}

pub fn extension(name: impl Into<String>, extensions: &'static [&'static str]) -> Feature {
    Feature { extensions, ..core(name, 100) }
}

fn optional(name: impl Into<String>, feature: &'static str) -> Feature {
    Feature { optional_as: Some(feature), ..core(name, 200) }
}

fn static_variable() -> Feature {
    optional("a static variable outside `__constant`", "__opencl_c_program_scope_global_variables")
}

struct Needs<'a> {
    module: &'a Module,
    found: Vec<(Feature, At)>,
}

pub fn of(program: &Program, entry: &Entry) -> Vec<(Feature, At)> {
    let module = &program.module;
    let mut needs = Needs { module, found: Vec::new() };
    for id in module.reachable([entry.id]).into_iter().filter(|&id| module[id].body.is_some()) {
        needs.function(&module[id], if id == entry.id { entry.at } else { module[id].identity.at });
        let selector = program.colour_selectors.get(&module[id].identity.name);
        needs.found.extend(selector.map(|at| (core("naming lanes `r`, `g`, `b` and `a`", 300), *at)));
    }
    let is_nested = |parameter: &Local| parameter.ty.pointee().and_then(Type::pointee).is_some();
    let takes_nested = module[entry.id].parameters().iter().any(is_nested);
    needs.add(takes_nested.then(|| core("a kernel parameter that points to a pointer", 200)), entry.at);
    needs.found.sort_by_key(|(_, at)| *at);
    let mut seen = HashSet::new();
    needs.found.retain(|(feature, _)| seen.insert(feature.name.clone()));
    needs.found
}

impl Needs<'_> {
    fn add(&mut self, feature: Option<Feature>, at: At) {
        self.found.extend(feature.map(|feature| (feature, at)));
    }

    fn function(&mut self, function: &Function, at: At) {
        function.parameters().iter().for_each(|parameter| self.declared(&parameter.ty, at));
        walk_stmts(function.statements(), &mut |stmt| {
            match stmt {
                Stmt::Declare(id, Some(value)) => {
                    self.declared(&function[*id].ty, value.at);
                    self.converted(value, &function[*id].ty);
                }
                Stmt::Return(Some(value)) => self.converted(value, &function.result),
                _ => {}
            }
            stmt.for_each_expr(|expr| self.expr(expr));
        });
    }

    fn declared(&mut self, ty: &Type, at: At) {
        let object =
            std::iter::successors(Some(ty), |ty| ty.pointee()).last().unwrap_or(ty).innermost_element();
        let shape = Shape::of(self.module, object);
        let has_double = self.module.stores(object, &mut |part| part.scalar() == Some(Scalar::Double));
        self.add(has_double.then(|| extension("`double`", FP64)), at);
        // A pointer to scalar halves is core, for vload_half.
        let is_half = shape
            .is_some_and(|shape| shape.lane == Scalar::Half && (shape.width > 1 || ty.pointee().is_none()));
        self.add(is_half.then(|| extension("`half`", FP16)), at);
        self.add(shape.filter(|shape| shape.width == 3).map(|_| core("a vector of three", 110)), at);
        if let Some(image) = image_name(self.module, ty) {
            self.add(
                (!matches!(image, "image2d_t" | "image3d_t")).then(|| core(format!("`{image}`"), 120)),
                at,
            );
            let is_both = ty.qualifiers().space == Some(Space::ReadWrite);
            self.add(is_both.then(|| optional("a `read_write` image", "__opencl_c_read_write_images")), at);
        }
    }

    /// A pointer that loses its address space is a generic one.
    fn converted(&mut self, value: &Expr, to: &Type) {
        let space = |ty: &Type| Some(ty.pointee()?.qualifiers().space);
        let (from, to) = (space(&value.without_implicit_casts().ty), space(to));
        let is_generic = to == Some(Some(Space::Generic))
            || matches!(from, Some(Some(Space::Global | Space::Local))) && to == Some(None);
        self.add(
            is_generic.then(|| {
                optional(
                    "a pointer with no address space into global or local memory",
                    "__opencl_c_generic_address_space",
                )
            }),
            value.at,
        );
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Call(id, arguments) if self.module[*id].body.is_none() => {
                let name = self.module[*id].identity.name;
                self.add(builtin(self.module, &name, arguments), expr.at);
                if name.starts_with("convert_") || name.starts_with("as_") || expr.ty.record().is_some() {
                    self.declared(&expr.ty, expr.at);
                }
                // The front end casts pointers for CUDA's sake.
                return arguments.iter().for_each(|argument| match &argument.kind {
                    ExprKind::Cast { operand, .. } if argument.ty.pointee().is_some() => self.expr(operand),
                    _ => self.expr(argument),
                });
            }
            ExprKind::Call(id, arguments) => {
                arguments
                    .iter()
                    .zip(self.module[*id].parameters())
                    .for_each(|(argument, parameter)| self.converted(argument, &parameter.ty));
                self.declared(&expr.ty, expr.at);
            }
            ExprKind::Assign(None, target, value) => self.converted(value, &target.ty),
            ExprKind::Cast { operand, implicit: false } => {
                self.converted(operand, &expr.ty);
                self.declared(&expr.ty, expr.at);
            }
            ExprKind::AddressOf(object) if matches!(object.kind, ExprKind::Index(..)) => {
                return object.for_each_operand(|part| self.expr(part));
            }
            ExprKind::Global(id)
                if self.module[*id].storage == Storage::Table
                    && expr.ty.qualifiers().space != Some(Space::Constant) =>
            {
                self.add(Some(static_variable()), self.module[*id].identity.at);
            }
            // Macros and enumerators are not `const`, and a sampler needs no address space.
            ExprKind::Constant(id)
                if expr.ty.is_const()
                    && expr.ty.qualifiers().space != Some(Space::Constant)
                    && expr.ty.kind != SAMPLER =>
            {
                self.add(Some(static_variable()), self.module[*id].identity.at);
            }
            // A literal such as 0.5 is left out: a device with no doubles reads it as a float.
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Deref(_)
            | ExprKind::Aggregate(_) => self.declared(&expr.ty, expr.at),
            _ => {}
        }
        expr.for_each_operand(|operand| self.expr(operand));
    }
}

fn builtin(module: &Module, name: &str, arguments: &[Expr]) -> Option<Feature> {
    let (quoted, first) = (format!("`{name}`"), arguments.first().map(|first| &first.ty));
    let is_wide = first.and_then(Type::pointee).is_some_and(|target| module.size_of(target) == 8);
    let is_c11 = ["fetch", "load", "store", "exchange", "compare", "flag", "init", "work_item"]
        .iter()
        .any(|word| name.starts_with(&format!("atomic_{word}")));
    Some(match name {
        "shuffle"
        | "shuffle2"
        | "maxmag"
        | "minmag"
        | "get_global_offset"
        | "async_work_group_strided_copy" => core(quoted, 110),
        "printf" | "popcount" => core(quoted, 120),
        "ctz"
        | "get_global_linear_id"
        | "get_local_linear_id"
        | "get_enqueued_local_size"
        | "work_group_barrier" => core(quoted, 200),
        "to_global" | "to_local" | "to_private" => optional(quoted, "__opencl_c_generic_address_space"),
        "bit_reverse" => extension(quoted, &["cl_khr_extended_bit_ops"]),
        "sub_group_shuffle" | "sub_group_shuffle_xor" => extension(quoted, &["cl_khr_subgroup_shuffle"]),
        "sub_group_shuffle_up" | "sub_group_shuffle_down" => {
            extension(quoted, &["cl_khr_subgroup_shuffle_relative"])
        }
        _ if name.contains("sub_group") => extension(
            "a sub-group function",
            &["cl_khr_subgroups", "cl_intel_subgroups", "__opencl_c_subgroups"],
        ),
        _ if name.starts_with("work_group_") => {
            optional(quoted, "__opencl_c_work_group_collective_functions")
        }
        _ if name.contains("4x8packed") => extension(quoted, &["cl_khr_integer_dot_product"]),
        "(fence)" => Feature {
            version: 100,
            ..optional("an atomic that is not relaxed", "__opencl_c_atomic_order_seq_cst")
        },
        "clamp" if Shape::of(module, first?).is_some_and(|shape| !shape.lane.is_float()) => {
            core("`clamp` of integers", 110)
        }
        "atomic_fetch_add" if first?.pointee()?.scalar()?.is_float() => {
            Feature { version: 200, ..extension(format!("{quoted} on floats"), &["cl_ext_float_atomics"]) }
        }
        _ if is_c11 && is_wide => {
            Feature { version: 200, ..extension(format!("{quoted} on 64 bits"), BASE_ATOMICS) }
        }
        _ if is_c11 => core(quoted, 200),
        _ if name.starts_with("atom") && is_wide => {
            let is_extended = ["min", "max", "and", "or"].iter().any(|operation| name.ends_with(operation));
            extension(
                format!("{quoted} on 64 bits"),
                if is_extended { EXTENDED_ATOMICS } else { BASE_ATOMICS },
            )
        }
        _ if name.starts_with("atomic_") => core(quoted, 110),
        _ if name.starts_with("atom_") => extension(quoted, &["cl_khr_global_int32_base_atomics"]),
        _ if name.starts_with("write_image") && image_name(module, first?) == Some("image3d_t") => {
            extension("a write to a 3D image", &["cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"])
        }
        _ if name.starts_with("read_image") && matches!(arguments[1].kind, ExprKind::Integer(_, None)) => {
            core("an image read with no sampler", 120)
        }
        _ => return None,
    })
}
