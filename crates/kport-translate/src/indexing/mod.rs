//! Which elements of its buffers a kernel touches, for guessing how to launch it.
//!
//! The kernel is run once on symbols (`statements`, `expressions`). Each integer becomes a polynomial in the thread's
//! indices, the kernel's arguments and the iterations of the loops around it, and each access is recorded with the
//! conditions that lead to it. From
//!
//! ```text
//! int r = blockIdx.x * 256 + threadIdx.x;
//! if (r < n) for (int c = 0; c < n; c++) y[r] += a[r * n + c];
//! ```
//!
//! the read of `a` is at `256 * block * n + thread * n + iteration`, where `n - 1 - 256 * block - thread >= 0` and
//! `n - 1 - iteration >= 0`. Once the arguments and the launch have values, `bounds` finds the largest such index.
//!
//! What is not understood becomes a variable without bounds, so a bound that is found holds. Overflow is ignored.

mod bounds;
mod expressions;
mod polynomial;
mod statements;

use std::path::Path;

use kport_syntax::Diagnostic;

use crate::{Error, Options, front, variants};
pub use bounds::{Bound, Launch};
pub use polynomial::{Polynomial, VariableId};

/// Polynomials that are not negative.
pub type Facts = Vec<Polynomial>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// The kernel's integer parameter at this position.
    Argument(usize),
    /// These four are along an axis.
    Thread(usize),
    Block(usize),
    BlockSize(usize),
    GridSize(usize),
    /// Of a loop, from 0.
    Iteration,
    /// An integer from the buffer that is this parameter.
    Loaded(usize),
    Quotient(Polynomial, Polynomial),
    Remainder(Polynomial, Polynomial),
    /// One of the values, where its facts hold.
    Choice(Vec<(Polynomial, Facts)>),
    /// From 0 up to and including this.
    AtMost(Polynomial),
    Unknown {
        is_data: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Access {
    /// The parameter, or `None` for local and private memory.
    pub buffer: Option<usize>,
    /// In bytes.
    pub offset: Polynomial,
    pub bytes: u64,
    pub reads: bool,
    pub writes: bool,
    pub is_atomic: bool,
    pub facts: Facts,
    /// The iterations of the loops around it.
    pub loops: Vec<VariableId>,
}

#[derive(Debug, Default)]
pub struct Indexing {
    pub variables: Vec<Variable>,
    pub accesses: Vec<Access>,
    /// Each loop's iteration, with what its condition says.
    pub loops: Vec<(VariableId, Facts)>,
    /// The variables that are floating-point data converted to an integer, such as a histogram's bin.
    pub rounded: Vec<VariableId>,
    /// The parameters that point to local memory.
    pub local_buffers: Vec<usize>,
    /// Some accesses may be missing, as after a `goto` or through a pointer that was stored.
    pub is_partial: bool,
}

/// The kernel is the one that `options` names.
pub fn analyse(path: &Path, source: &str, is_opencl: bool, options: &Options) -> Result<Indexing, Error> {
    crate::on_large_stack(path, |unit| {
        let mut analyse = || {
            if is_opencl {
                let program = crate::opencl::read(unit, path, source, &options.defines, options, Some(&[]))?;
                let kernel = variants::only(program.kernels, program.failures)?;
                return Ok(statements::run(&program.module, kernel.id));
            }
            let parsed =
                crate::read_cuda(unit, path, source, &Default::default(), &options.defines, options)?;
            let lowered = front::lower(unit, &parsed, &options.kernels)?;
            Ok(statements::run(&lowered.module, variants::only(lowered.kernels, lowered.failures)?))
        };
        analyse().map_err(|error: Box<Diagnostic>| vec![*error])
    })
}

impl Variable {
    /// The polynomials that it is computed from.
    pub fn operands(&self) -> Vec<&Polynomial> {
        match self {
            Self::Quotient(left, right) | Self::Remainder(left, right) => vec![left, right],
            Self::Choice(alternatives) => alternatives.iter().map(|(value, _)| value).collect(),
            Self::AtMost(limit) => vec![limit],
            _ => Vec::new(),
        }
    }

    pub fn is_data(&self) -> bool {
        matches!(self, Self::Loaded(_) | Self::Unknown { is_data: true })
    }
}

impl Indexing {
    /// The polynomial, and those that its variables are computed from, at any depth.
    pub fn parts<'a>(&'a self, whole: &'a Polynomial) -> Vec<&'a Polynomial> {
        let (mut parts, mut seen, mut next) = (vec![whole], std::collections::HashSet::new(), 0);
        while let Some(&part) = parts.get(next) {
            parts.extend(
                part.variables().filter(|&id| seen.insert(id)).flat_map(|id| self.variables[id].operands()),
            );
            next += 1;
        }
        parts
    }

    /// The variables of all its [`Indexing::parts`], with repeats.
    pub fn sources<'a>(&'a self, whole: &'a Polynomial) -> impl Iterator<Item = &'a Variable> {
        self.parts(whole).into_iter().flat_map(Polynomial::variables).map(|id| &self.variables[id])
    }

    /// Whether a negative float in the data may index before the start of a local, private or constant array.
    pub fn indexes_arrays_by_reals(&self) -> bool {
        let launch = Launch { arguments: Vec::new(), block: [1024; 3], grid: [1024; 3] };
        self.accesses.iter().any(|access| {
            let mut variables = self.parts(&access.offset).into_iter().flat_map(Polynomial::variables);
            access.buffer.is_none_or(|buffer| self.local_buffers.contains(&buffer))
                && variables.any(|id| self.rounded.contains(&id))
                && self.maximum(&-access.offset.clone(), &access.facts, &launch) == Bound::Unbounded
        })
    }

    /// Whether what memory holds may choose an address, or the length of a loop.
    pub fn follows_data(&self) -> bool {
        let conditions = self.loops.iter().flat_map(|(_, facts)| facts);
        let mut all = self.accesses.iter().map(|access| &access.offset).chain(conditions);
        self.is_partial || all.any(|polynomial| self.sources(polynomial).any(Variable::is_data))
    }
}
