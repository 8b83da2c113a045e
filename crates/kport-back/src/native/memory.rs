//! Loads, stores and atomics of a gang. Lanes that are not running touch no memory.

use kport_passes::simd::code::*;
use kport_passes::simd::is_shared;

use super::fields::MAX_PERMUTED_STRIDE;
use super::operation::{self, stored_name, type_name};
use super::vector::Printer;

/// A kernel with more gathers and scatters, counted in registers, calls them. Inline, they would take the C++
/// compiler a time that grows with their square.
pub const MAX_INLINE_GATHERS: usize = 100;

impl Printer<'_> {
    /// The start of the library's call for one register. `None` where the lanes must go one by one.
    fn access(&self, verb: &str, value: Value, access: Access, ty: Ty, register: u32) -> Option<String> {
        let addressing = self.addressing(value, access, ty, register)?;
        let is_one_instruction = self.lanes == 16 && access.bytes >= 4 && addressing.starts_with("_indexed");
        Some(match addressing.split_once(">(") {
            Some((function, arguments))
                if self.calls_gathers && access.index.is_some() && !is_one_instruction =>
            {
                format!("kp::call<kp::{verb}{function}>>({arguments}")
            }
            _ => format!("kp::{verb}{addressing}"),
        })
    }

    /// The end of the name of the library's function for one register, and its arguments that give the addresses.
    /// `None` where the lanes must go one by one.
    fn addressing(&self, value: Value, access: Access, ty: Ty, register: u32) -> Option<String> {
        let operands = &self.code[value].operands;
        let (shape, bytes, first) =
            (self.shape(operands[0]), i64::from(access.bytes), register * self.lanes_of(ty));
        let element = stored_name(ty.integer(), access.bytes);
        if let Some(Scale { bytes: scale, is_signed }) = access.index {
            let index = match ty.bits() {
                64 => format!("kp::half<{}>({})", register % 2, self.vector(operands[1], register / 2)),
                _ => self.vector(operands[1], register),
            };
            let tests = scale == access.bytes && self.may_be_regular(operands[1], 6);
            let (name, is_padded) = match tests {
                true => {
                    ("_regular", format!(", {}", is_shared(self.context.module, self.code[operands[0]].op)))
                }
                false => ("_indexed", String::new()),
            };
            return Some(format!(
                "{name}<{element}, {scale}, {is_signed}{is_padded}>({}, {index}",
                self.scalar(operands[0])
            ));
        }
        if shape.is_varying() {
            let addresses = match ty.bits() {
                64 => self.vector(operands[0], register),
                _ => format!(
                    "{}, {}",
                    self.vector(operands[0], 2 * register),
                    self.vector(operands[0], 2 * register + 1)
                ),
            };
            return (bytes >= 4).then(|| format!("_scattered({addresses}"));
        }
        let start =
            format!("{} + {}ul", self.scalar(operands[0]), shape.stride.wrapping_mul(first.into()) as u64);
        let elements = shape.stride / bytes;
        if let Some(group) = self.groups.get(&value) {
            let place = group.members.iter().position(|member| *member == Some(value))?;
            let fields =
                group.members.iter().rev().fold(0, |fields, member| 2 * fields + u32::from(member.is_some()));
            return Some(format!(
                "_fields<{element}, {elements}, {fields}, {place}>({start} - {}",
                place as i64 * bytes
            ));
        }
        if shape.stride % bytes == 0 && (1..=MAX_PERMUTED_STRIDE).contains(&elements) {
            return Some(format!("_strided<{element}, {elements}>({start}"));
        }
        let index = format!("KP_IOTA_u32 * {}u", shape.stride as u32);
        let index = if ty.bits() == 64 { format!("kp::half<0>({index})") } else { index };
        (shape.stride.unsigned_abs() < 1 << 26)
            .then(|| format!("_indexed<{element}, 1, true>({start}, {index}"))
    }

    /// Whether it is worth testing at run time if the lanes' indices are consecutive or equal. They often are
    /// where they come from a division or a clamp, and seldom where they come from memory or a row's length.
    fn may_be_regular(&self, index: Value, depth: u32) -> bool {
        let (shape, Instruction { op, operands, .. }) = (self.shape(index), &self.code[index]);
        match op {
            _ if !shape.is_varying() => matches!(shape.stride, 0 | 1),
            Op::Load(_) | Op::Atomic(..) => false,
            Op::Binary(Binary::Multiply) if operands.iter().any(|&it| self.shape(it).stride != 0) => false,
            Op::Select => operands[1..].iter().any(|&it| depth == 0 || self.may_be_regular(it, depth - 1)),
            _ => depth == 0 || operands.iter().all(|&it| self.may_be_regular(it, depth - 1)),
        }
    }

    /// Fetches what the same access will want two blocks on. A block's rows, and the gaps of a grid-stride loop, hide
    /// that from the processor's own prefetcher.
    fn prefetch(&mut self, value: Value, access: Access) {
        let address = self.code[value].operands[0];
        let (stride, (base, offset)) = (self.shape(address).stride, self.code.split(address));
        let is_dense = (1..=MAX_PERMUTED_STRIDE * i64::from(access.bytes)).contains(&stride);
        if is_dense && !self.is_cached(address) && self.prefetched.insert((base, (offset as i64 + 32) >> 6)) {
            let (width, address) = (self.version.width, self.scalar(address));
            let ahead = if self.dependence.facts.interleaves_blocks {
                "(u64)launch.block[0] * 2 * step"
            } else {
                self.ahead
            };
            self.lines.effect(format!("kp::prefetch<{width} * {stride}>({address} + {ahead} * {stride});"));
        }
    }

    fn is_cached(&self, address: Value) -> bool {
        let root = self.code[self.code.root(address)].op;
        is_shared(self.context.module, root) || matches!(root, Op::GangMemory | Op::Argument(_))
    }

    fn order(&mut self, access: Access) {
        if access.is_volatile {
            self.lines.effect("kp::fence(false);");
        }
    }

    pub fn load(&mut self, value: Value) {
        let access = match self.code[value].op {
            Op::Load(access) => access,
            Op::ReadArgument(bytes) => Access::plain(bytes.into()),
            _ => unreachable!("it is a load"),
        };
        let ty = self.ty(value);
        self.order(access);
        self.prefetch(value, access);
        for ((_, name, vector), register) in self.own_parts(value).into_iter().zip(0..) {
            if register * self.lanes_of(ty) >= self.first_lanes {
                self.lines.assign(&name, &vector, &format!("{vector}{{}}"));
                continue;
            }
            let Some(load) = self.access("load", value, access, ty, register) else {
                return self.plainly_each_lane(value);
            };
            let mask = self.mask_part("m", ty, register);
            self.lines.assign(&name, &vector, &format!("({vector}){load}, {mask})"));
        }
    }

    pub fn store(&mut self, value: Value, access: Access) {
        let operands = &self.code[value].operands;
        let (&stored, address) = operands.split_last().expect("a store has a value");
        let ty = self.ty(stored);
        if address.iter().all(|&part| self.shape(part).is_scalar()) {
            let code = self.code;
            return self.around_lanes(value, &|names, _| {
                let store = operation::scalar(code, value, names).expect("a store is plain");
                format!("const u32 l = 31 - __builtin_clz(m); {store};")
            });
        }
        let fields = match self.groups.get(&value) {
            Some(group) if group.last != value => return,
            Some(group) => {
                group.members.iter().flatten().map(|&member| self.code[member].operands[1]).collect()
            }
            None => vec![stored],
        };
        self.prefetch(value, access);
        for register in self.registers(ty).take(self.first_lanes.div_ceil(self.lanes_of(ty)) as usize) {
            let Some(store) = self.access("store", value, access, ty, register) else {
                return self.plainly_each_lane(value);
            };
            let (mask, bits) = (self.mask_part("m", ty, register), type_name(ty.integer()));
            let values: String =
                fields.iter().map(|&field| format!(", (v{bits}){}", self.vector(field, register))).collect();
            self.lines.effect(format!("{store}, {mask}{values});"));
        }
        self.order(access);
    }

    pub fn atomic(&mut self, value: Value, atomic: Atomic, bytes: u8) {
        let Instruction { ty, ref operands, .. } = self.code[value];
        let root = self.code[self.code.root(operands[0])].op;
        let (is_private, name) = (is_shared(self.context.module, root), type_name(ty));
        let is_deferred = self.version.deferral.atomics.contains(&value);
        let single = move |names: &[String]| match atomic {
            Atomic::Update(op) if is_deferred => {
                format!(
                    "kp::defer(kp::{op:?}(), kp_thread, deferred, ({name} *)({}), ({name}){})",
                    names[0], names[1]
                )
            }
            _ => {
                let is_private =
                    if is_private { "true".into() } else { format!("KP_IS_SHARED({})", names[0]) };
                operation::atomic(atomic, ty, bytes, &is_private, names)
            }
        };
        let is_counter = atomic == Atomic::Update(Binary::Add) && !ty.is_float();
        let combines = self.shape(operands[0]).is_scalar() && (is_counter || self.uses[value.index()] == 0);
        match atomic {
            // With one address, the lanes' operands are combined, and memory is updated once.
            Atomic::Update(op) if combines && op != Binary::Subtract => self.around_lanes(value, &|names, result| {
                let update = single(&[names[0].clone(), "total".into()]);
                let total = format!(
                    "u32 l = __builtin_ctz(m); {name} total = {0}; KP_EACH_LANE(m & (m - 1)) total = kp::{op:?}()(total, ({name}){0});",
                    names[1]
                );
                match result {
                    "" => format!("{total} {update};"),
                    _ => format!("{total} total = {update}; KP_EACH_LANE(m) {result}total, total += {};", names[1]),
                }
            }),
            _ => {
                let width = self.version.width;
                self.around_lanes(value, &|names, result| format!("KP_ALL_LANES({width}, {result}{})", single(names)))
            }
        }
    }
}
