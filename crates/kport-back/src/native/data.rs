//! Variables outside functions: constant tables, the layout of shared memory, and what is passed to a kernel.

use std::collections::{BTreeMap, BTreeSet};

use kport_ir::{Evaluator, Expr, ExprKind, GlobalId, Kind, Module, Storage, Type};
use kport_passes::simd::code::Op;
use kport_passes::simd::{Function, Kernel};
use kport_syntax::Diagnostic;

use super::Context;

/// Shared memory starts with the word of `Op::Counter`.
const FIRST_SHARED_OFFSET: u64 = 64;
/// Between shared variables, so that the sanitiser sees an access past the end of one.
const RED_ZONE_BYTES: u64 = 1024;

/// Where one kernel finds its variables.
pub struct Places {
    /// An offset in shared memory, or the position of an argument that holds the address.
    places: BTreeMap<GlobalId, u64>,
    pub passed: Vec<GlobalId>,
    pub dynamic_start: u64,
}

impl Places {
    pub fn of(context: &Context, kernel: &Kernel) -> Self {
        let module = context.module;
        let (mut places, mut passed, mut end) = (BTreeMap::new(), Vec::new(), FIRST_SHARED_OFFSET);
        let gap = if context.options.sanitizes { RED_ZONE_BYTES } else { 0 };
        for &id in &kernel.globals {
            match module[id].storage {
                Storage::Shared => {
                    let size = module.size_of(&module[id].ty);
                    let natural = module.layout(&module[id].ty).map_or(1, |layout| layout.alignment);
                    let alignment =
                        size.next_power_of_two().min(64).max(natural).max(module[id].alignment.unwrap_or(1));
                    let start = (end + gap).next_multiple_of(alignment);
                    end = start + size;
                    places.insert(id, start);
                }
                Storage::ConstantSymbol | Storage::DeviceSymbol => {
                    places.insert(id, (module[kernel.id].parameter_count + passed.len()) as u64);
                    passed.push(id);
                }
                Storage::Table | Storage::DynamicShared => {}
            }
        }
        let dynamic = kernel.globals.iter().filter(|&&id| module[id].storage == Storage::DynamicShared);
        let alignment = dynamic.clone().filter_map(|&id| module[id].alignment).fold(128, u64::max);
        let dynamic_start = (end + gap).next_multiple_of(alignment);
        places.extend(dynamic.map(|&id| (id, dynamic_start)));
        Places { places, passed, dynamic_start }
    }

    pub fn place(&self, id: GlobalId) -> u64 {
        self.places.get(&id).copied().unwrap_or(0)
    }

    /// The places for called functions, and the start and end of each shared variable for the sanitiser.
    pub fn tables(&self, context: &Context, index: usize) -> String {
        let module = context.module;
        let places: String = context.indirect.iter().map(|&id| format!("{}, ", self.place(id))).collect();
        let shared = self.places.iter().filter(|(id, _)| module[**id].storage == Storage::Shared);
        let extents: String = shared
            .map(|(&id, start)| format!("{start}, {}, ", start + module.size_of(&module[id].ty)))
            .collect();
        format!("static const u32 places{index}[] = {{{places}0}}, extents{index}[] = {{{extents}0}};\n")
    }
}

/// The address of a variable, where `place` is C++ for its entry in [`Places`].
pub fn address(module: &Module, id: GlobalId, place: &str) -> String {
    match module[id].storage {
        Storage::Table => format!("(u64)table{}", id.0),
        Storage::Shared | Storage::DynamicShared => format!("(kp_shared + {place})"),
        _ => format!("*(const u64 *)kp_thread->launch->arguments[{place}]"),
    }
}

pub fn used_by<'a>(functions: impl Iterator<Item = &'a Function>) -> Vec<GlobalId> {
    let global = |op| if let Op::Global(id) = op { Some(id) } else { None };
    Vec::from_iter(BTreeSet::from_iter(functions.flat_map(|it| it.code.leaves()).filter_map(global)))
}

pub fn string_literal(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[derive(Default)]
pub struct Tables {
    pub declarations: String,
    pub definitions: String,
}

/// Defines the kernels' tables as 64-bit words. A kernel whose table has no constant value is refused.
pub fn tables(module: &Module, kernels: &mut [kport_syntax::Result<Kernel>]) -> Tables {
    let used =
        BTreeSet::from_iter(kernels.iter().flatten().flat_map(|kernel| kernel.globals.iter().copied()));
    let mut tables = Tables::default();
    for id in used.into_iter().filter(|&id| module[id].storage == Storage::Table) {
        let global = &module[id];
        let mut bytes = vec![0; module.size_of(&global.ty).max(1).next_multiple_of(8) as usize];
        let mut strings = BTreeMap::new();
        if global
            .initializer
            .iter()
            .any(|it| write(module, it, &global.ty, 0, &mut bytes, &mut strings).is_none())
        {
            let message =
                format!("the device `native` cannot compute the value of `{}`", global.identity.name);
            for kernel in kernels.iter_mut().filter(|it| it.as_ref().is_ok_and(|it| it.globals.contains(&id)))
            {
                *kernel =
                    Err(Diagnostic::refusal(global.identity.at, message.clone(), "set it from the host"));
            }
        }
        let words = bytes.as_chunks::<8>().0.iter().enumerate().map(|(index, word)| {
            match strings.get(&(8 * index)) {
                Some(text) => format!("(u64){text},"),
                None => format!("{}u,", u64::from_le_bytes(*word)),
            }
        });
        let (words, alignment): (String, _) = (words.collect(), global.alignment.unwrap_or(1).max(64));
        tables.declarations += &format!("KP_HIDDEN extern const u64 table{}[];\n", id.0);
        tables.definitions +=
            &format!("const u64 table{}[] __attribute__((aligned({alignment}))) = {{{words}}};\n", id.0);
    }
    tables
}

fn write(
    module: &Module,
    value: &Expr,
    ty: &Type,
    offset: usize,
    bytes: &mut [u8],
    strings: &mut BTreeMap<usize, String>,
) -> Option<()> {
    match (&value.kind, &ty.kind) {
        (ExprKind::String(text), Kind::Array(..)) => {
            let length = text.len().min(module.size_of(ty) as usize);
            bytes[offset..][..length].copy_from_slice(&text[..length]);
        }
        (ExprKind::String(text), _) => drop(strings.insert(offset, string_literal(text))),
        (ExprKind::Cast { operand, .. } | ExprKind::Decay(operand), Kind::Pointer(..))
            if operand.ty.scalar().is_none() =>
        {
            return write(module, operand, ty, offset, bytes, strings)
                .filter(|()| !matches!(operand.kind, ExprKind::Global(_)));
        }
        (ExprKind::Aggregate(parts), Kind::Array(..) | Kind::Record(_)) => {
            for (index, part) in parts.iter().enumerate() {
                let (ty, start) = match ty.record() {
                    Some(id) => (&module[id].fields[index].ty, module[id].fields[index].offset),
                    None => (ty.element()?, index as u64 * module.size_of(ty.element()?)),
                };
                write(module, part, ty, offset + start as usize, bytes, strings)?;
            }
        }
        _ => {
            let datum = Evaluator::new(module).evaluate(value)?;
            datum.to_expr(ty, value.at, module)?;
            datum.write(ty, module, &mut bytes[offset..]);
        }
    }
    Some(())
}
