//! Memory: slots, and the loads, stores and copies of objects of any type.

use kport_ir::{Kind, LocalId, Type};

use super::*;

/// A larger object is copied by a loop.
const MAX_UNROLLED_BYTES: u64 = 512;

/// A number in an object: its offset, its size and its type.
type Part = (u64, u64, Ty);

fn words(bytes: u64, alignment: u64) -> impl Iterator<Item = Part> {
    let size = alignment.min(4);
    (0..bytes / size).map(move |index| (index * size, size, Ty::I32))
}

/// The numbers that make an object up, with its padding as bytes if `has_padding`.
fn parts(module: &Module, ty: &Type, offset: u64, has_padding: bool, out: &mut Vec<Part>) {
    let Some(layout) = module.layout(ty) else { return };
    let add_words = |from: u64, bytes: u64, alignment: u64, out: &mut Vec<Part>| {
        out.extend(words(bytes, alignment).map(|(at, size, ty)| (offset + from + at, size, ty)))
    };
    match &ty.kind {
        Kind::Record(id) if module[*id].is_union => add_words(0, layout.size, layout.alignment, out),
        Kind::Record(id) => {
            let mut end = 0;
            for field in &module[*id].fields {
                add_words(end, if has_padding { field.offset.saturating_sub(end) } else { 0 }, 1, out);
                parts(module, &field.ty, offset + field.offset, has_padding, out);
                end = field.offset + module.size_of(&field.ty);
            }
            add_words(end, if has_padding { layout.size.saturating_sub(end) } else { 0 }, 1, out);
        }
        Kind::Array(element, length) => (0..length.value).for_each(|index| {
            parts(module, element, offset + index * module.size_of(element), has_padding, out)
        }),
        _ => out.push((offset, layout.size, if ty.is_bool() { Ty::I32 } else { value_type(ty) })),
    }
}

impl Lowering<'_> {
    fn slot(&mut self, ty: &Type, alignment: Option<u64>, name: Option<Symbol>) -> Value {
        let layout = self.module.layout(ty);
        self.b.code.slots.push(SlotInfo {
            bytes: layout.map_or(0, |layout| layout.size),
            alignment: layout.map_or(1, |layout| layout.alignment).max(alignment.unwrap_or(1)),
            source: name.map(|name| (name, ty.clone())),
        });
        let slot = Slot(self.b.code.slots.len() as u32 - 1);
        self.b.out.push(Statement::Fresh(slot));
        self.b.leaf(Op::Slot(slot), Ty::I64)
    }

    pub(super) fn temporary(&mut self, ty: &Type) -> Value {
        self.slot(ty, None, None)
    }

    /// The address of a variable, whose life starts here if it has not yet.
    pub(super) fn declare(&mut self, id: LocalId) -> Value {
        if let Some(&known) = self.frame.locals.get(&id) {
            return known;
        }
        let (function, local) = (self.function(), &self.function()[id]);
        let address =
            self.slot(&local.ty, local.alignment, (!function.identity.builtin).then_some(local.name));
        self.frame.locals.insert(id, address);
        address
    }

    fn read(&mut self, address: Value, access: Access, ty: Ty) -> Value {
        let is_argument = matches!(self.b.code[self.b.code.root(address)].op, Op::Argument(_));
        self.b.emit(
            if is_argument { Op::ReadArgument(access.bytes) } else { Op::Load(access) },
            ty,
            &[address],
        )
    }

    fn access(&self, ty: &Type) -> Access {
        Access { is_volatile: ty.is_volatile(), ..Access::plain(self.module.size_of(ty)) }
    }

    pub(super) fn load(&mut self, address: Value, ty: &Type) -> Value {
        if is_aggregate(ty) || ty.is_void() {
            return address;
        }
        let wanted = value_type(ty);
        let loaded = self.read(address, self.access(ty), if wanted == Ty::Bool { Ty::I32 } else { wanted });
        match ty.scalar() {
            Some(Scalar::Bool) => self.b.convert(loaded, Ty::Bool, false),
            Some(scalar) if scalar.size() < 4 && !scalar.is_unsigned() => {
                self.b.wrap(loaded, scalar.bits(), true)
            }
            _ => loaded,
        }
    }

    pub(super) fn store(&mut self, address: Value, ty: &Type, value: Value) {
        if is_aggregate(ty) {
            return self.copy(address, Some(value), ty, false);
        }
        let value = if ty.is_bool() { self.b.convert(value, Ty::I32, false) } else { value };
        self.b.emit(Op::Store(self.access(ty)), Ty::Void, &[address, value]);
    }

    /// Copies an object, or fills it with zeros.
    pub(super) fn copy(&mut self, to: Value, from: Option<Value>, ty: &Type, has_padding: bool) {
        let Some(layout) = self.module.layout(ty) else { return };
        if layout.size <= MAX_UNROLLED_BYTES {
            let mut all = Vec::new();
            parts(self.module, ty, 0, has_padding, &mut all);
            return self.copy_parts(to, from, &all, ty.is_volatile());
        }
        let element = ty.innermost_element();
        let size = if is_aggregate(element) { layout.alignment.min(4) } else { self.module.size_of(element) };
        let (counter, zero) = (self.b.variable(Ty::I64, None), self.b.constant(Ty::I64, 0));
        self.b.set(counter, zero);
        self.repeat(|lowering, exit| {
            let offset = lowering.b.get(counter);
            let is_done = lowering.b.compare_with(Compare::Equal, offset, layout.size);
            lowering.when(is_done, |lowering| lowering.leave(exit));
            let to = lowering.b.binary(Binary::Add, to, offset);
            let from = from.map(|from| lowering.b.binary(Binary::Add, from, offset));
            lowering.copy_parts(
                to,
                from,
                &[(0, size, if size == 8 { Ty::I64 } else { Ty::I32 })],
                ty.is_volatile(),
            );
            let next = lowering.b.binary_with(Binary::Add, offset, size);
            lowering.b.set(counter, next);
        });
    }

    /// `memcpy` or `memset` to zero of a few bytes, of which nothing else is known.
    pub(super) fn copy_bytes(&mut self, to: Value, from: Option<Value>, bytes: u64) {
        self.copy_parts(to, from, &Vec::from_iter(words(bytes, 1 << bytes.trailing_zeros().min(2))), false);
    }

    fn copy_parts(&mut self, to: Value, from: Option<Value>, parts: &[Part], is_volatile: bool) {
        let access = |bytes| Access { is_volatile, ..Access::plain(bytes) };
        let values = Vec::from_iter(parts.iter().map(|&(offset, bytes, ty)| match from {
            Some(from) => {
                let address = self.b.binary_with(Binary::Add, from, offset);
                self.read(address, access(bytes), ty)
            }
            None => self.b.constant(ty, 0),
        }));
        for (&(offset, bytes, _), value) in parts.iter().zip(values) {
            let address = self.b.binary_with(Binary::Add, to, offset);
            self.b.emit(Op::Store(access(bytes)), Ty::Void, &[address, value]);
        }
    }
}
