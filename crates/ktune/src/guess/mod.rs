//! Reads a kernel's launch and its buffers' lengths from its indices, for a guessed spec.
//!
//! `launch` finds the block that the index arithmetic was written for, and how many of them have work. `arguments` finds
//! the integers that a guess would make nonsense of. Each length is then the largest index at a few sizes, and `formula`
//! gives the polynomial in the size that passes through those.

mod arguments;
mod formula;
mod launch;

use formula::{Formula, UNIT};
use kport_translate::indexing::{Access, Bound, Indexing, Launch, Polynomial, Variable};
use ktune_core::guess::{Guessed, Inference, Inferred, Sketch};
use ktune_core::variant::Translation;

/// By the number of dimensions that the data has.
const DEFAULT_SIZES: [i128; 4] = [1 << 20, 1024, 128, 32];
/// The size is halved until the threads' accesses are as few as this: a product of matrices of 1024.
const MAX_WORK: i128 = 1 << 30;
/// The same where all pairs of a list meet, which is no product and runs more slowly: 4096 bodies.
const MAX_PAIRS: i128 = 1 << 24;
const MAX_LENGTH: i128 = 1 << 26;

/// `None` if the translator cannot read the kernel.
pub fn infer(request: &Translation, sketch: &Sketch) -> Option<Inference> {
    let indexing = crate::translate::indexing(request)?;
    let guessed = sketch.parameters.iter().map(|parameter| parameter.guessed).collect();
    let mut model = Model { indexing: &indexing, sketch, guessed, block: [1; 3], grid: Default::default() };
    let required = launch::required_block(&model);
    let block = required.clone().or(sketch.local_array_shape.clone());
    model.set_block(block.as_ref().unwrap_or(&sketch.usual_block));
    let objections = arguments::settle(&mut model);
    model.set_block(block.as_ref().unwrap_or(&sketch.usual_block));
    let lengths = model.lengths();
    // What changes with the block's size shows whether the launch counts threads, and whether the block may vary.
    let mut wider = model.clone();
    wider.set_block(
        &model.block[..sketch.usual_block.len()].iter().map(|size| 2 * *size as i64).collect::<Vec<_>>(),
    );
    let is_even = |model: &Model| model.threads().iter().all(Formula::is_whole);
    let counts_groups =
        if required.is_some() { !is_even(&model) } else { wider.threads() != model.threads() };
    let is_bound = wider.lengths() != lengths || counts_groups && wider.grid != model.grid;
    let range = if counts_groups { model.grid.to_vec() } else { model.threads() };
    let arguments = lengths.iter().enumerate().map(|(index, length)| {
        let own = || model.accesses_of(index);
        let is_direct = own().all(|access| !indexing.sources(&access.offset).any(Variable::is_data));
        Inferred {
            guessed: model.guessed[index],
            len: length.as_ref().map(|length| length.text(&sketch.size_name)),
            is_len_certain: length.is_some() && is_direct,
            is_written: (!indexing.is_partial).then(|| own().any(|access| access.writes)),
            is_updated_in_place: is_direct
                && own().any(|access| access.reads)
                && length.as_ref().is_some_and(|length| model.may_cover(index, length)),
        }
    });
    Some(Inference {
        block: block.or_else(|| is_bound.then(|| sketch.usual_block.clone())),
        is_block_required: required.is_some(),
        range: range[..sketch.usual_block.len()].iter().map(|range| range.text(&sketch.size_name)).collect(),
        counts_groups,
        default_size: model.default_size(&lengths) as i64,
        arguments: arguments.collect(),
        objections,
    })
}

/// A kernel with a guess at its arguments and its launch.
#[derive(Clone)]
struct Model<'a> {
    indexing: &'a Indexing,
    sketch: &'a Sketch,
    guessed: Vec<Guessed>,
    block: [i128; 3],
    grid: [Formula; 3],
}

impl<'a> Model<'a> {
    fn set_block(&mut self, block: &[i64]) {
        self.block = std::array::from_fn(|axis| block.get(axis).map_or(1, |&size| size.into()));
        self.grid = std::array::from_fn(|axis| launch::groups(self, axis));
    }

    fn threads(&self) -> Vec<Formula> {
        self.grid.iter().zip(self.block).map(|(groups, size)| groups.times(size)).collect()
    }

    fn launch(&self, size: i128) -> Launch {
        let argument = |guessed: &Guessed| match *guessed {
            Guessed::Size | Guessed::Indices => Some(size),
            Guessed::SizeSquared => Some(size * size),
            Guessed::Integer(value) => Some(value.into()),
            Guessed::Buffer => Some(256),
            Guessed::Other => None,
        };
        let grid = self.grid.each_ref().map(|groups| groups.at(size).max(1));
        Launch { arguments: self.guessed.iter().map(argument).collect(), block: self.block, grid }
    }

    /// Those of global memory.
    fn accesses(&self) -> impl Iterator<Item = &'a Access> {
        let is_global = |index: usize| self.sketch.parameters[index].guessed == Guessed::Buffer;
        self.indexing.accesses.iter().filter(move |access| access.buffer.is_some_and(is_global))
    }

    fn accesses_of(&self, buffer: usize) -> impl Iterator<Item = &'a Access> {
        self.accesses().filter(move |access| access.buffer == Some(buffer))
    }

    fn has(&self, polynomial: &Polynomial, test: impl Fn(&Variable) -> bool) -> bool {
        self.indexing.sources(polynomial).any(test)
    }

    /// By parameter, in elements.
    fn lengths(&self) -> Vec<Option<Formula>> {
        let length = |(index, parameter): (usize, &ktune_core::guess::Sketched)| {
            Formula::through(|size| {
                let launch = self.launch(size);
                let last_byte = |access: &Access| access.offset.clone() + (i128::from(access.bytes) - 1);
                let ends = self
                    .accesses_of(index)
                    .map(|access| self.indexing.maximum(&last_byte(access), &access.facts, &launch));
                match ends.max() {
                    Some(Bound::AtMost(last @ 0..)) if !self.indexing.is_partial => {
                        Some(last / parameter.element_bytes.max(1) as i128 + 1)
                    }
                    _ => None,
                }
            })
            .map(Formula::with_border)
        };
        self.sketch.parameters.iter().enumerate().map(length).collect()
    }

    fn default_size(&self, lengths: &[Option<Formula>]) -> i128 {
        let is_open = |(length, guessed): (&Option<Formula>, &Guessed)| {
            length.is_none() && matches!(guessed, Guessed::Buffer | Guessed::Indices)
        };
        let assumed = if lengths.iter().zip(&self.guessed).any(is_open) {
            self.sketch.data_rank
        } else {
            self.grid.iter().filter(|groups| groups.at(UNIT) > 1).count().max(1)
        };
        let threads = self.grid.iter().map(Formula::degree).sum();
        let rank = lengths.iter().flatten().map(Formula::degree).fold(assumed.max(threads), usize::max);
        let mut size = DEFAULT_SIZES[rank.min(4) - 1];
        let meets_all_pairs = rank == 1 && self.work(size) >= 3 * self.work(size / 2);
        let most_work = if meets_all_pairs { MAX_PAIRS } else { MAX_WORK };
        let is_too_large = |size| {
            self.work(size) > most_work || lengths.iter().flatten().any(|length| length.at(size) > MAX_LENGTH)
        };
        while size > 64 && is_too_large(size) {
            size /= 2;
        }
        size
    }

    /// How often the busiest access is made.
    fn work(&self, size: i128) -> i128 {
        self.indexing.accesses.iter().map(|access| self.repeats(access, size)).max().unwrap_or(1)
    }

    /// How often all threads together may make an access. A loop without a known bound counts once.
    fn repeats(&self, access: &Access, size: i128) -> i128 {
        let launch = self.launch(size);
        let iterations = access.loops.iter().map(|&id| {
            match self.indexing.maximum(&Polynomial::variable(id), &access.facts, &launch) {
                Bound::AtMost(last) => last + 1,
                _ => 1,
            }
        });
        iterations.chain(launch.grid).chain(launch.block).fold(1, i128::saturating_mul)
    }

    /// Whether there are writes enough for most of a buffer's elements.
    fn may_cover(&self, buffer: usize, length: &Formula) -> bool {
        let element_bytes = self.sketch.parameters[buffer].element_bytes.max(1) as u64;
        let elements = |access: &Access| {
            self.repeats(access, UNIT).saturating_mul(access.bytes.div_ceil(element_bytes).into())
        };
        let written = self
            .accesses_of(buffer)
            .filter(|access| access.writes)
            .map(elements)
            .fold(0, i128::saturating_add);
        written >= length.at(UNIT) / 4 * 3
    }
}
