//! Launches the winners of `ktune app`, from the database that `KTUNE_DB` names. A launch that a winner was not made for
//! runs the original kernel.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use kport_module::Passed;
use ktune_capture::Assumptions;

use super::{Tunable, are_aliased, capture, pointers};
use crate::backend::{Function, Shape, Variant};
use crate::error::warn;
use crate::memory;
use crate::module::Kernel;
use crate::session::Session;

/// Beyond this factor of threads from the launch that was tuned, the winner may not be one.
const MAX_SIZE_RATIO: f64 = 4.0;

static STORED: LazyLock<Vec<(Assumptions, ktune_model::Winner)>> = LazyLock::new(|| {
    let Some(path) = std::env::var_os("KTUNE_DB").filter(|path| !path.is_empty() && !capture::is_on()) else {
        return Vec::new();
    };
    let winners =
        ktune_db::Database::open_read_only(Path::new(&path)).and_then(|database| database.each_winner());
    let winners =
        winners.inspect_err(|error| warn(format!("the kernels run untuned, because of KTUNE_DB: {error}")));
    let intact = winners.unwrap_or_default().into_iter().filter_map(|winner| {
        winner
            .inspect_err(|error| warn(format!("a kernel may run untuned, because of KTUNE_DB: {error}")))
            .ok()
    });
    let derived = intact.filter(|winner| setting(winner, "KP_DERIVED") == 1);
    derived.filter_map(|winner| Some((Assumptions::of(&winner.source)?, winner))).collect()
});

pub struct Winner {
    pub function: Arc<dyn Function>,
    /// For the profile.
    pub name: String,
    assumptions: &'static Assumptions,
    passed: Vec<Passed>,
    /// Its block along the original axes, and how many of the original's threads each of its own runs along x.
    block: [u32; 3],
    items: usize,
    swaps_axes: bool,
    fixes_arguments: bool,
    forbids_aliases: bool,
    /// It did not fit the device.
    is_retired: AtomicBool,
}

fn setting(winner: &ktune_model::Winner, name: &str) -> u64 {
    winner.params.get(name).and_then(serde_json::Value::as_u64).unwrap_or(0)
}

/// Programs time their first launch, so the winners are compiled before it.
pub fn prepare(session: &Session, kernels: &[&'static Kernel]) {
    kernels
        .iter()
        .filter(|kernel| stored(session, kernel).is_some())
        .for_each(|kernel| drop(session.load(kernel)));
}

fn stored(
    session: &Session,
    kernel: &Kernel,
) -> Option<(Tunable, &'static (Assumptions, ktune_model::Winner))> {
    // Deriving variants takes a while, so it is done only for a kernel that may have a winner.
    let plain_name = kernel.name().split('<').next()?.rsplit("::").next()?;
    STORED.iter().find(|(_, winner)| winner.problem.kernel.contains(plain_name) || !plain_name.is_ascii())?;
    let tunable = Tunable::of(session, kernel).ok()?;
    let found = STORED.iter().find(|(assumptions, _)| assumptions.key == tunable.key)?;
    Some((tunable, found))
}

pub fn find(session: &Session, kernel: &'static Kernel) -> Option<Winner> {
    let (Tunable { variants, .. }, (assumptions, stored)) = stored(session, kernel)?;
    let variant =
        Variant { source: &stored.source, options: &stored.details.options, signature: &variants.signature };
    let (block, items) =
        (["KP_X", "KP_Y", "KP_Z"].map(|name| setting(stored, name) as u32), setting(stored, "KP_ITEMS"));
    (items > 0 && !block.contains(&0)).then_some(())?;
    Some(Winner {
        function: session.context.load_variant(kernel, &variant).ok()?,
        name: format!("{} (tuned)", kernel.name()),
        assumptions,
        passed: variants.signature.passed,
        block,
        items: items as usize,
        swaps_axes: setting(stored, "KP_SWAP") == 1,
        fixes_arguments: setting(stored, "KP_FIXED") == 1,
        forbids_aliases: setting(stored, "KP_RESTRICT") == 1,
        is_retired: AtomicBool::new(false),
    })
}

impl Winner {
    pub fn retire(&self) {
        self.is_retired.store(true, Relaxed);
    }

    /// Gives its own shape and its three further arguments, if it was made for such a launch.
    pub fn launch_for(
        &self,
        session: &Session,
        kernel: &'static Kernel,
        shape: Shape,
        own: &[&[u8]],
    ) -> Option<(Shape, [[u8; 4]; 3])> {
        let (global, tuned) = (shape.global(), self.assumptions);
        let ratio: f64 =
            global.iter().zip(tuned.global).map(|(&now, then)| now as f64 / then as f64).product();
        let is_alike = shape.block.map(u64::from) == tuned.block
            && global.iter().all(|&size| size <= 1 << 30)
            && (1.0 / MAX_SIZE_RATIO..=MAX_SIZE_RATIO).contains(&ratio);
        (is_alike && !shape.is_cooperative && !self.is_retired.load(Relaxed)).then_some(())?;
        let sizes = global.map(|size| (size as i32).to_ne_bytes());
        let holds = |(&index, value): (&usize, &Option<i64>)| {
            let given =
                own.get(index).copied().or_else(|| sizes.get(index - own.len()).map(|size| &size[..]));
            given.zip(*value).is_some_and(|(given, value)| value.to_le_bytes().starts_with(given))
        };
        (!self.fixes_arguments || tuned.integers.iter().all(holds)).then_some(())?;
        // A winner takes no pointer as a number.
        let pointers = pointers(session, kernel, &self.passed, own).ok()?;
        let is_plain = |&pointer: &usize| {
            memory::find(pointer).is_some_and(|it| it.kind != crate::backend::MemoryKind::Pinned)
        };
        (pointers.iter().flatten().all(is_plain) && !(self.forbids_aliases && are_aliased(&pointers)))
            .then_some(())?;
        let (mut grid, mut block) = ([1; 3], [1; 3]);
        for (axis, extent) in global.into_iter().enumerate() {
            let to = if self.swaps_axes && axis < 2 { 1 - axis } else { axis };
            let threads = extent.div_ceil(if axis == 0 { self.items } else { 1 });
            (grid[to], block[to]) = ((threads as u32).div_ceil(self.block[axis]), self.block[axis]);
        }
        (grid[1].max(grid[2]) <= 65535).then_some((Shape { grid, block, ..shape }, sizes))
    }
}
