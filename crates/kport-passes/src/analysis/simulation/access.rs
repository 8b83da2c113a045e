//! Decides which of a simulated warp's accesses are watched, and which of those count as races.

use std::hash::{DefaultHasher, Hash, Hasher};

use kport_ir::{Expr, Type};

use super::history::{Access, Action};
use super::memory::{Region, distinct, is_aggregate, object_of};
use super::strides::Strides;
use super::value::{Mask, Value, lanes_of};
use super::warp::Warp;
use super::{Numbers, Sample, Site, Watched};

impl Warp<'_> {
    /// What the emulation does at a meeting.
    pub fn meet(&mut self) {
        self.history.synchronise(self.active, Mask::MAX);
    }

    pub fn barrier(&mut self) {
        self.history.synchronise(Mask::MAX, Mask::MAX);
        self.strides = Strides::default();
    }

    /// Records that `expr` makes the active lanes access an object of type `ty`. They meet first if that races.
    pub fn access(&mut self, expr: &Expr, action: Action, address: &Value, ty: &Type, value: &Value) {
        let lanes_in = |region| self.active & address.lanes_where(|address| Region::of(address) == region);
        let (shared, global) = (lanes_in(Region::Shared), lanes_in(Region::Global));
        if shared | global == 0 || address.is_data && self.findings.watched == Watched::KnownAddresses {
            return;
        }
        let value = if is_aggregate(ty) { &Value::from(0) } else { value };
        let bytes = self.module.size_of(ty) as i64;
        let mut access = Access { action, lanes: shared | global, address, bytes, value };
        if action != Action::Atomic && !self.findings.revisits_strided_memory {
            self.findings.revisits_strided_memory = self.strides.record(&access, is_aggregate(ty));
        }
        access.lanes = self.watched_in_shared(&access, shared) | self.watched_in_global(&access, ty, global);
        let site = if action == Action::Store { Site::store(expr) } else { Site::read(expr) };
        let array = lanes_of(shared).next().map(|lane| object_of(address.lane(lane)));
        self.findings.sites.extend(array.map(|array| (array, site)));
        // Wrong guesses make stores overlap: those of a tile and of its halo, and those of a scatter.
        let is_exact = self.is_one_row() && !address.is_data;
        let conflicts = |earlier| match (earlier, action) {
            (Action::Read, Action::Read) | (Action::Atomic, Action::Atomic) => false,
            (Action::Store, Action::Store) => shared != 0 && is_exact,
            // A stencil that works in place races between warps too, so lock-step would not make it right.
            (Action::Read, _) => shared != 0 || self.findings.first_race.is_some(),
            _ => true,
        };
        if self.findings.races.contains(&site) || self.history.races(&access, conflicts) {
            self.findings.races.insert(site);
            self.findings.racing_arrays.extend(array);
            self.findings.first_race.get_or_insert(self.frame.entered_at.unwrap_or(expr.at));
            self.meet();
        }
        self.history.record(&access);
        if shared != 0 {
            let mut hasher = DefaultHasher::new();
            (site, shared).hash(&mut hasher);
            lanes_of(shared).for_each(|lane| address.lane(lane).hash(&mut hasher));
            self.footprint.0 = self.footprint.0.wrapping_add(hasher.finish());
            self.footprint.1 += u64::from(action == Action::Store);
        }
    }

    /// Whether the kernel ignores `y` and `z`. Otherwise its real block may be narrower than a warp.
    fn is_one_row(&self) -> bool {
        self.findings.axes[1..] == [false; 2]
    }

    /// Leaves out a store in which rows of the block overlap. For `s[8 * y + x]` that shows that the guessed block is
    /// too wide, and for `s[x]` that the real one has a single row.
    fn watched_in_shared(&self, access: &Access, lanes: Mask) -> Mask {
        let width = self.sample.block[0] as u32;
        let spans_rows = |&(_, lanes): &(i64, Mask)| lanes.ilog2() / width != lanes.trailing_zeros() / width;
        let is_store = access.action == Action::Store;
        if is_store && width < Mask::BITS && distinct(access.address, lanes).iter().any(spans_rows) {
            0
        } else {
            lanes
        }
    }

    /// Lanes that all store to one place in global memory are most likely those of a kernel for a single thread.
    fn watched_in_global(&self, access: &Access, ty: &Type, lanes: Mask) -> Mask {
        let Sample { watches_global_memory, numbers, block, .. } = self.sample;
        let suits_sample = watches_global_memory && self.is_one_row()
            || ty.is_volatile() && numbers == Numbers::Large && block[1] == 1;
        let is_watched = match access.action {
            _ if !suits_sample || access.address.is_data => false,
            Action::Read => true,
            Action::Store => distinct(access.address, lanes).len() == lanes.count_ones() as usize,
            Action::Atomic => false,
        };
        if is_watched { lanes } else { 0 }
    }
}
