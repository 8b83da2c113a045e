//! The memory of a simulated warp. Each lane's own variables hold what was stored. All else holds guesses.

use foldhash::HashMap;

use kport_ir::*;

use super::value::{Mask, Value, lanes_of};
use super::{Numbers, Sample};

/// An address is a region, the number of an object, and an offset that starts halfway through its range.
const REGION_SHIFT: u32 = 60;
const OBJECT_SHIFT: u32 = 36;
const OBJECTS: i64 = 1 << (REGION_SHIFT - OBJECT_SHIFT);

/// Only so many scalars of a struct or an array are copied. The rest are guessed when they are read.
const MAX_SCALARS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    /// Not watched: null, constant memory, what lies beyond an array, and the library's own variables.
    Other,
    Private,
    Shared,
    Global,
}

impl Region {
    pub fn of(address: i64) -> Self {
        let regions = [Region::Other, Region::Private, Region::Shared, Region::Global];
        regions.get((address >> REGION_SHIFT) as usize).copied().unwrap_or(Region::Other)
    }

    pub fn object(self, number: i64) -> i64 {
        (self as i64) << REGION_SHIFT | number.rem_euclid(OBJECTS) << OBJECT_SHIFT | 1 << (OBJECT_SHIFT - 1)
    }
}

/// Tells apart the variables and buffers that addresses lie in.
pub fn object_of(address: i64) -> i64 {
    address >> OBJECT_SHIFT
}

/// Only OpenCL C says so in the type.
pub fn points_to_shared(ty: &Type) -> bool {
    ty.pointee().is_some_and(|pointee| pointee.qualifiers().space == Some(Space::Local))
}

pub fn is_aggregate(ty: &Type) -> bool {
    ty.record().is_some() || ty.is_array()
}

pub struct Memory<'a> {
    module: &'a Module,
    sample: Sample,
    /// The scalars in private memory, by address. Each lane has its own copy at the same address.
    cells: HashMap<i64, Value>,
    /// The pointers that were stored in shared memory, by address.
    shared_pointers: HashMap<i64, i64>,
    objects: i64,
    guesses: i64,
}

impl<'a> Memory<'a> {
    pub fn new(module: &'a Module, sample: Sample) -> Self {
        Memory {
            module,
            sample,
            cells: HashMap::default(),
            shared_pointers: HashMap::default(),
            objects: 0,
            guesses: 0,
        }
    }

    /// Gives the number of the first of `count` new private objects.
    pub fn reserve(&mut self, count: usize) -> i64 {
        self.objects += count as i64;
        self.objects - count as i64
    }

    pub fn address_of(&self, id: GlobalId) -> i64 {
        let region = match self.module[id].storage {
            _ if self.module[id].identity.builtin => Region::Other,
            // All `extern __shared__` arrays are the same memory.
            Storage::DynamicShared => return Region::Shared.object(0),
            Storage::Shared => Region::Shared,
            Storage::DeviceSymbol => Region::Global,
            Storage::Table | Storage::ConstantSymbol => Region::Other,
        };
        region.object(1 + i64::from(id.0))
    }

    /// A new private object that holds zeros.
    pub fn temporary(&mut self, ty: &Type) -> Value {
        let address = Region::Private.object(self.reserve(1));
        for (offset, _) in self.scalars(ty) {
            self.cells.insert(address + offset, 0.into());
        }
        address.into()
    }

    pub fn load(&mut self, address: &Value, ty: &Type, active: Mask) -> Value {
        if is_aggregate(ty) {
            let copy = self.temporary(ty);
            self.store(&copy, ty, address, active);
            return copy;
        }
        let private = active & address.lanes_where(|address| Region::of(address) == Region::Private);
        let mut value =
            if private == active { 0.into() } else { address.map(|address| self.data(address, ty)).data() };
        for (index, (cell, lanes)) in distinct(address, private).into_iter().enumerate() {
            let own = self.cell(cell, ty);
            value = if index == 0 && private == active { own.clone() } else { own.or_else(lanes, &value) };
        }
        value
    }

    pub fn store(&mut self, address: &Value, ty: &Type, value: &Value, active: Mask) {
        if is_aggregate(ty) {
            for (offset, scalar) in self.scalars(ty) {
                let shifted = |base: &Value| base.map(|base| base.wrapping_add(offset));
                let part = self.load(&shifted(value), &scalar, active);
                self.store(&shifted(address), &scalar, &part, active);
            }
            return;
        }
        let private = active & address.lanes_where(|address| Region::of(address) == Region::Private);
        for (cell, lanes) in distinct(address, private) {
            let merged = value.or_else(lanes, self.cells.get(&cell).unwrap_or(value));
            self.cells.insert(cell, merged);
        }
        if ty.pointee().is_some() {
            let shared = lanes_of(active).filter(|&lane| Region::of(address.lane(lane)) == Region::Shared);
            self.shared_pointers.extend(shared.map(|lane| (address.lane(lane), value.lane(lane))));
        }
    }

    /// A variable that nothing has set is an argument of the kernel.
    fn cell(&mut self, address: i64, ty: &Type) -> &Value {
        self.cells.entry(address).or_insert_with(|| {
            self.guesses += 1;
            Value::from(match self.sample.numbers {
                _ if points_to_shared(ty) => Region::Shared.object(-self.guesses),
                _ if ty.pointee().is_some() => Region::Global.object(-self.guesses),
                _ if ty.is_bool() => !self.sample.seed >> (self.guesses % 4) & 1,
                Numbers::Small => 4,
                Numbers::Large => 4096 + 64 * (2 * self.guesses + 1),
            })
            .converted(ty)
            .guess()
        })
    }

    /// What memory holds. Neighbouring elements differ, as the indices of a permutation do.
    fn data(&self, address: i64, ty: &Type) -> i64 {
        let element = (address / self.module.size_of(ty).max(1) as i64).wrapping_add(object_of(address));
        // With a seed, the low bits of distant elements are unrelated too.
        let element = element ^ (element.wrapping_mul(self.sample.seed).wrapping_mul(0x9e37_79b1) >> 24 & 7);
        match self.sample.numbers {
            _ if ty.pointee().is_some() => {
                let unknown = Region::Global.object(element.wrapping_mul(0x9e37_79b1));
                self.shared_pointers.get(&address).copied().unwrap_or(unknown)
            }
            _ if ty.is_bool() => element & 1,
            Numbers::Small => element.wrapping_mul(13).wrapping_add(5) & 31,
            Numbers::Large => element.wrapping_mul(0x9e37_79b1) & 0xf_ffff,
        }
    }

    /// The first scalars in `ty`, with their offsets.
    fn scalars(&self, ty: &Type) -> Vec<(i64, Type)> {
        let mut found = Vec::new();
        self.add_scalars(ty, 0, &mut found);
        found
    }

    fn add_scalars(&self, ty: &Type, offset: u64, found: &mut Vec<(i64, Type)>) {
        match &ty.kind {
            _ if found.len() == MAX_SCALARS => {}
            Kind::Record(id) => {
                for field in &self.module[*id].fields {
                    self.add_scalars(&field.ty, offset + field.offset, found);
                }
            }
            Kind::Array(element, length) => {
                for index in 0..length.value.min(MAX_SCALARS as u64) {
                    self.add_scalars(element, offset + index * self.module.size_of(element), found);
                }
            }
            _ => found.push((offset as i64, ty.clone())),
        }
    }
}

/// The addresses that the lanes of `mask` hold, each with its lanes.
pub fn distinct(address: &Value, mut mask: Mask) -> Vec<(i64, Mask)> {
    let mut found = Vec::new();
    while let Some(lane) = lanes_of(mask).next() {
        let lanes = mask & address.lanes_where(|other| other == address.lane(lane));
        found.push((address.lane(lane), lanes));
        mask &= !lanes;
    }
    found
}
