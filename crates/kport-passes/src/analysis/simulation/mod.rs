//! Runs one warp of a kernel on guessed inputs, to find the accesses at which its lanes race with each other.
//!
//! Comparing index expressions cannot tell a tree reduction with barriers, a bitonic sort or a scan from code that
//! needs lock-step: each reads and writes one array between two barriers. Running the kernel can.
//!
//! 1. `warp` interprets the kernel for the 32 lanes of one warp, in step, and follows calls and pointers.
//! 2. What only a launch decides is guessed: the block's shape, the arguments, and the contents of memory. Each
//!    `Sample` is one such guess. Long loops are cut short.
//! 3. `history` records each access to memory. One races if another lane made a conflicting access to the same bytes,
//!    and no barrier or warp function lies between the two.
//! 4. Where branches depend on the launch or on data, more samples vary those, to try the paths through them.
//! 5. If no lane has entered some branch that uses memory, the sample that reached it runs again. This time the lanes
//!    that only a guessed value keeps out, as in `if (mode == 7)`, are forced in. Then the other warps are tried.
//! 6. Samples cannot try every path. So if a kernel with such branches races on a shared array, all its accesses to
//!    that array count as races.
//!
//! A race that the real launch does not have costs only speed. The same runs also feed `strides`.

mod access;
mod expression;
mod history;
mod memory;
mod strides;
mod value;
mod warp;

use std::collections::{BTreeSet, HashMap, HashSet};

use kport_ir::*;
use kport_syntax::At;

use crate::analysis::uniformity::Reach;
use warp::Warp;

/// Further warps are tried only until the samples have taken this many steps in all.
const MAX_STEPS: u64 = 100_000;
const SEEDS: i64 = 15;

/// The read or the store that an expression makes. It identifies the expression by its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site(*const Expr, bool);

impl Site {
    pub fn read(expr: &Expr) -> Self {
        Site(expr, false)
    }

    pub fn store(expr: &Expr) -> Self {
        Site(expr, true)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Volatile {
    IsOrdinary,
    /// The lanes will meet around each store to `volatile` shared memory in any case.
    StoresMeet,
}

/// Which accesses to shared memory may count as races.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Watched {
    #[default]
    All,
    /// Those at addresses that do not depend on data. On a GPU that runs its lanes in step, only the compiler's
    /// reordering breaks a kernel, and it cannot move an access whose address it does not know.
    KnownAddresses,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Numbers {
    /// Arguments are 4 and data is below 32, so that an index made from them stays among the warp's elements.
    Small,
    /// Both are large and unrelated, so that every lane passes tests such as `i < n`.
    Large,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Sample {
    pub block: [i64; 3],
    pub warp: i64,
    pub numbers: Numbers,
    /// Varies the data, the block's index and the `bool` arguments.
    pub seed: i64,
    pub forces_branches: bool,
    /// Small numbers or a wrong shape would make the rows of most global arrays overlap, so one sample has this.
    pub watches_global_memory: bool,
}

/// One way out of a condition: the condition's address, and the outcome.
pub type Edge = (*const Expr, bool);

/// What the samples have shown so far.
#[derive(Default)]
pub struct Findings {
    /// The later access of each pair that races.
    pub races: HashSet<Site>,
    /// In the user's code.
    pub first_race: Option<At>,
    /// Whether a lane comes back to what it stored in an array that the warp accesses with a stride.
    pub revisits_strided_memory: bool,
    /// Each edge that was seen. If it uses memory and no lane has taken it yet, the sample that first saw it.
    missed_by: HashMap<Edge, Option<Sample>>,
    /// The edges that lanes had to be forced along. Later samples force them again, to reach what lies behind.
    forced: HashSet<Edge>,
    /// The axes of the thread's index that the user's code reads.
    axes: [bool; 3],
    /// Whether some branch around an access depends on the launch or on data.
    has_choices: bool,
    /// Each shared array with each site that accesses it.
    sites: HashSet<(i64, Site)>,
    racing_arrays: HashSet<i64>,
    steps: u64,
    watched: Watched,
}

pub fn run(module: &Module, kernel: FunctionId, volatile: Volatile, watched: Watched) -> Findings {
    let atomics = Reach::reaching(module, [kernel], |intrinsic| matches!(intrinsic, Intrinsic::Atomic(_)));
    let mut findings = Findings { watched, ..Findings::default() };
    let run =
        |findings: &mut Findings, sample| Warp::new(module, &atomics, volatile, sample, findings).run(kernel);
    let row = |threads| Sample {
        block: [threads, 1, 1],
        warp: 0,
        numbers: Numbers::Large,
        seed: 0,
        forces_branches: false,
        watches_global_memory: false,
    };
    let mut samples = vec![Sample { watches_global_memory: true, ..row(256) }];
    run(&mut findings, samples[0]);
    if !has_shared_memory(module, kernel) {
        run(&mut findings, Sample { numbers: Numbers::Small, ..row(256) });
        run(&mut findings, Sample { forces_branches: true, ..row(256) });
        return findings;
    }
    let mut shapes = vec![[32, 1, 1], [1024, 1, 1]];
    shapes.extend([[16, 16, 1], [4, 8, 1]].into_iter().filter(|_| findings.axes[1]));
    shapes.extend(findings.axes[2].then_some([4, 4, 4]));
    for (block, numbers) in shapes.into_iter().flat_map(|it| [(it, Numbers::Large), (it, Numbers::Small)]) {
        samples.push(Sample { block, numbers, ..row(0) });
        run(&mut findings, Sample { block, numbers, ..row(0) });
    }
    for seed in 1..=SEEDS {
        if findings.has_choices && findings.steps < MAX_STEPS / 2 {
            samples.push(Sample { seed, ..row(1024) });
            run(&mut findings, Sample { seed, ..row(1024) });
        }
    }
    for sample in samples {
        if findings.missed_by.values().any(|&missed_by| missed_by == Some(sample)) {
            run(&mut findings, Sample { forces_branches: true, watches_global_memory: false, ..sample });
        }
    }
    let block = if findings.axes[1] { [32, 32, 1] } else { [1024, 1, 1] };
    for warp in 1..32 {
        let missing = findings.missed_by.values().flatten();
        for (numbers, seed) in BTreeSet::from_iter(missing.map(|sample| (sample.numbers, sample.seed))) {
            if warp == 1 || findings.steps < MAX_STEPS {
                run(&mut findings, Sample { block, warp, numbers, seed, forces_branches: true, ..row(0) });
            }
        }
    }
    if findings.has_choices {
        let suspects = findings.sites.iter().filter(|(array, _)| findings.racing_arrays.contains(array));
        findings.races.extend(suspects.map(|(_, site)| site));
    }
    findings
}

fn has_shared_memory(module: &Module, kernel: FunctionId) -> bool {
    let mut found = module[kernel].parameters().iter().any(|it| memory::points_to_shared(&it.ty));
    for id in module.reachable([kernel]) {
        walk_exprs(module[id].statements(), &mut |expr| {
            found |= matches!(expr.kind, ExprKind::Global(id)
                if module[id].storage.space() == Spaces::LOCAL && !module[id].identity.builtin)
        });
    }
    found
}
