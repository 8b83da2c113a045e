//! The block and the grid that a kernel's indices were written for.
//!
//! An index is read as a number with digits. In `(blockIdx.x * 256 + threadIdx.x) * n + k`, the terms with the factor `n`
//! are one digit and `k` is another. Within a digit, a variable runs up to the next larger stride: `threadIdx.x` up to 256.

use super::{Formula, Model};
use kport_translate::indexing::{Access, Bound, Polynomial, Variable, VariableId};

const MAX_THREADS: i128 = 1024;
/// Neighbours that are closer than this belong to a stencil, and not to a thread's other items.
const LEAST_BLOCK: i128 = 16;

/// A term of an index with one factor that varies.
pub struct Term<'a> {
    pub variable: &'a Variable,
    pub id: VariableId,
    /// The arguments and grid sizes that it is multiplied by.
    pub digit: Vec<VariableId>,
    /// With the model's block sizes multiplied in.
    pub stride: i128,
}

impl<'a> Model<'a> {
    pub(super) fn terms(&self, polynomial: &Polynomial) -> Vec<Term<'a>> {
        let terms = polynomial.terms().filter_map(|(factors, coefficient)| {
            let (mut varying, mut digit, mut stride) = (Vec::new(), Vec::new(), coefficient.abs());
            for &id in factors {
                match &self.indexing.variables[id] {
                    Variable::BlockSize(axis) => stride *= self.block[*axis],
                    Variable::Argument(_) | Variable::GridSize(_) => digit.push(id),
                    _ => varying.push(id),
                }
            }
            let [id] = varying[..] else { return None };
            Some(Term { variable: &self.indexing.variables[id], id, digit, stride })
        });
        terms.collect()
    }

    /// The indices into global memory, and what they are computed from.
    pub(super) fn indices(&self) -> impl Iterator<Item = &'a Polynomial> {
        self.accesses().flat_map(|access| self.indexing.parts(&access.offset))
    }

    fn may_hide_its_position(&self) -> bool {
        let has_unknown = |index| self.has(index, |variable| matches!(variable, Variable::Unknown { .. }));
        self.indexing.is_partial || self.indices().any(has_unknown)
    }

    fn id_of(&self, variable: &Variable) -> Option<VariableId> {
        self.indexing.variables.iter().position(|known| known == variable)
    }
}

/// The block that the kernel's attribute or its indices demand, if they do.
pub fn required_block(model: &Model) -> Option<Vec<i64>> {
    let sketch = model.sketch;
    if sketch.required_block.is_some() {
        return sketch.required_block.clone();
    }
    let sizes: Vec<_> = (0..sketch.usual_block.len()).map(|axis| required_size(model, axis)).collect();
    // The usual threads of an axis that the kernel ignores go to the first.
    let is_flat = sizes.iter().skip(1).all(|size| *size == Some(1));
    let flat = vec![sketch.usual_block.iter().product(); sizes.len()];
    let otherwise =
        sketch.local_array_shape.as_ref().unwrap_or(if is_flat { &flat } else { &sketch.usual_block });
    let block: Vec<i64> =
        sizes.iter().zip(otherwise).map(|(size, &usual)| size.map_or(usual, |size| size as i64)).collect();
    let fits = block.iter().map(|&size| i128::from(size)).product::<i128>() <= MAX_THREADS;
    (fits && sizes.iter().any(Option::is_some)).then_some(block)
}

fn required_size(model: &Model, axis: usize) -> Option<i128> {
    let Some(thread) = model.id_of(&Variable::Thread(axis)).map(Polynomial::variable) else {
        // More threads would only repeat each other's work.
        return (!model.may_hide_its_position()).then_some(1);
    };
    // How many threads one step of a variable stands for, as 32 do for a warp's number.
    let threads_in = |variable: &Variable| match variable {
        Variable::Thread(own) if *own == axis => Some(1),
        Variable::Quotient(of, by) if *of == thread => by.as_constant(),
        _ => None,
    };
    let mut sizes = Vec::new();
    for access in model.accesses() {
        for index in model.indexing.parts(&access.offset) {
            if model.has(index, |variable| *variable == Variable::BlockSize(axis)) {
                continue;
            }
            let terms = model.terms(index);
            for (own, threads) in terms.iter().filter_map(|term| Some((term, threads_in(term.variable)?))) {
                let Some(next) = next_stride(&terms, own) else { continue };
                let next = if *index == access.offset { next_item(model, access, own, next) } else { next };
                sizes.push(next / own.stride * threads);
            }
        }
    }
    sizes.into_iter().min().filter(|size| (1..=MAX_THREADS).contains(size))
}

/// The least larger stride in a term's digit.
fn next_stride(terms: &[Term], own: &Term) -> Option<i128> {
    let larger = terms.iter().filter(|term| term.digit == own.digit && term.stride > own.stride);
    larger.map(|term| term.stride).min().filter(|stride| stride % own.stride == 0)
}

/// The distance between a thread's items where they are written out, as in `x[i] + x[i + 256]` for a `span` of 512.
fn next_item(model: &Model, access: &Access, own: &Term, span: i128) -> i128 {
    let others = model.accesses().filter(|other| other.buffer == access.buffer);
    let mut offsets: Vec<_> = others
        .filter_map(|other| {
            let gap = other.offset.clone() - access.offset.clone();
            (gap.terms().all(|(factors, _)| factors == own.digit)).then(|| gap.coefficient(&own.digit))
        })
        .collect();
    offsets.sort();
    offsets.dedup();
    let gap = span / offsets.len().max(1) as i128;
    let is_regular = offsets.windows(2).all(|pair| pair[1] - pair[0] == gap);
    if is_regular && gap >= LEAST_BLOCK * own.stride { gap } else { span }
}

/// The number of blocks along an axis.
pub fn groups(model: &Model, axis: usize) -> Formula {
    let size = model.block[axis];
    let Some(block) = model.id_of(&Variable::Block(axis)) else {
        let is_used = model.may_hide_its_position() && axis < model.sketch.usual_block.len();
        return if is_used { Formula::share(size) } else { Formula::constant(1) };
    };
    // `blockIdx.y * gridDim.x + blockIdx.x` only numbers the blocks, and one row of them is enough.
    let is_other_grid =
        |&id: &VariableId| matches!(model.indexing.variables[id], Variable::GridSize(other) if other != axis);
    if model
        .indices()
        .flat_map(|index| model.terms(index))
        .any(|term| term.id == block && term.digit.iter().any(is_other_grid))
    {
        return Formula::constant(1);
    }
    // Reads may reach into a halo, where no block is needed.
    let by_writes =
        guarded_groups(model, axis, block, |access| access.writes).filter(|groups| groups.degree() > 0);
    let guarded = by_writes.or_else(|| guarded_groups(model, axis, block, |_| true));
    guarded.or_else(|| fitting_groups(model, block)).unwrap_or_else(|| {
        let is_per_block = |index: &Polynomial| {
            let terms = model.terms(index);
            let own = terms.iter().find(|term| term.id == block);
            own.map(|own| {
                !terms.iter().any(|term| term.digit == own.digit && *term.variable == Variable::Thread(axis))
            })
        };
        // As where each block has a row.
        let counts_blocks = model.indices().filter_map(is_per_block).min() == Some(true);
        Formula::share(if counts_blocks { 1 } else { size })
    })
}

/// As many as get past a test such as `i < n`.
fn guarded_groups(
    model: &Model,
    axis: usize,
    block: VariableId,
    counts: fn(&Access) -> bool,
) -> Option<Formula> {
    Formula::through(|size| {
        let mut launch = model.launch(size);
        launch.grid = [size * size * size; 3];
        let limit = launch.grid[axis] - 1;
        let lasts = model.accesses().filter(|access| counts(access)).filter_map(|access| {
            match model.indexing.maximum(&Polynomial::variable(block), &access.facts, &launch) {
                // A test that singles out the first block says nothing of the others.
                Bound::AtMost(last) if (1..limit).contains(&last) => Some(last + 1),
                _ => None,
            }
        });
        lasts.max()
    })
}

/// Without such a test, as many as fill their digit of an index that has several.
fn fitting_groups(model: &Model, block: VariableId) -> Option<Formula> {
    let fitting = model.accesses().filter_map(|access| {
        let terms = model.terms(&access.offset);
        let own = terms.iter().find(|term| term.id == block)?;
        let is_size = |&id: &VariableId| matches!(model.indexing.variables[id], Variable::Argument(index) if model.is_size(index));
        if let Some(next) = next_stride(&terms, own) {
            return Some(Formula::constant(next / own.stride));
        }
        let has_rows = terms.iter().any(|term| term.digit.iter().any(is_size)) && terms.iter().any(|term| term.digit != own.digit);
        let element = terms.iter().map(|term| term.stride).min()?.min(access.bytes.into());
        (has_rows && own.stride % element == 0).then(|| Formula::share(own.stride / element))
    });
    fitting.min_by_key(|groups| groups.at(super::formula::UNIT))
}
