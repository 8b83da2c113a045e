//! How each value depends on the thread.
//!
//! A *gang* is the threads that run as one vector. A value is the same in a whole block, the same in a gang, affine
//! (the first lane's value plus a constant stride for each lane), or varying. The analysis starts from the launch's
//! indices and goes over the code until nothing changes:
//!
//! - Sums and constant multiples of affine values are affine.
//! - It also knows how many low bits of the first lane's value are zero. So with gangs of 32, `threadIdx.x / 32`
//!   and `threadIdx.x < 64` are the same in a gang, and `threadIdx.x % 32` has a stride of 1.
//! - A variable that joins paths depends on whatever chose between the paths. A loop's own variables do not, since
//!   all lanes that are still in a loop are in the same iteration.
//!
//! A 32-bit index may wrap around between two lanes, and is then no longer affine once it is extended to 64 bits.
//! Unless its range rules that out, the result is marked inexact. It is computed for each lane, and only as an
//! address does it count as affine: lanes on both sides of the wrap cannot all be inside an object of under 2³²
//! elements. [`Dependence::least_wrapping_bytes`] lets the runtime check that.

use kport_ir::Query;

use super::code::*;

/// The largest `blockIdx.x * blockDim.x` that vector code is launched with.
pub const MAX_GRID_THREADS: u64 = (1 << 31) - (1 << 16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Block,
    /// From an address that is the same in the block, which each gang reads at its own time.
    Loaded,
    Gang,
    Lane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// For an affine value, that of the first lane's.
    pub level: Level,
    pub stride: i64,
    pub is_exact: bool,
    /// The low bits of the first lane's value that are zero.
    zeros: u32,
}

impl Shape {
    const VARYING: Shape = Shape { level: Level::Lane, stride: 0, is_exact: false, zeros: 0 };

    fn uniform(level: Level, zeros: u32) -> Self {
        Shape::affine(level, 0, zeros, true)
    }

    fn affine(level: Level, stride: i64, zeros: u32, is_exact: bool) -> Self {
        match level == Level::Lane || stride == 0 && !is_exact {
            true => Shape::VARYING,
            false => Shape { level, stride, is_exact, zeros: zeros.min(64) },
        }
    }

    pub fn is_varying(self) -> bool {
        self.level == Level::Lane
    }

    pub fn is_scalar(self) -> bool {
        self.is_exact && self.stride == 0
    }

    fn join(self, other: Shape) -> Shape {
        let level = if self.stride == other.stride { self.level.max(other.level) } else { Level::Lane };
        Shape::affine(level, self.stride, self.zeros.min(other.zeros), self.is_exact && other.is_exact)
    }
}

/// What is known of the launch.
#[derive(Clone, Copy)]
pub struct Facts {
    /// The lanes of a gang, which are neighbours along x.
    pub width: u32,
    /// `blockDim.x` is a multiple of the width.
    pub has_whole_gangs: bool,
    /// Blocks that are neighbours along x run as one, each with its own shared memory.
    pub joins_blocks: bool,
    /// The kernel has shared memory, and its blocks are joined.
    pub interleaves_blocks: bool,
}

#[derive(Clone)]
pub struct Dependence {
    values: Vec<Shape>,
    variables: Vec<Option<Shape>>,
    labels: Vec<Level>,
    /// For values that are never negative, in any lane.
    largest: Vec<Option<u64>>,
    counters: Vec<Option<u64>>,
    pub facts: Facts,
    /// `gridDim.x` times this, and times `blockDim.x` if it is not 0, must be at most [`MAX_GRID_THREADS`].
    pub index_scale: u64,
    has_changed: bool,
}

impl Dependence {
    pub fn of(code: &Code, facts: Facts) -> Self {
        let mut this = Dependence {
            values: vec![Shape::VARYING; code.instructions.len()],
            variables: vec![None; code.variables.len()],
            labels: vec![Level::Block; code.labels as usize],
            largest: Vec::new(),
            counters: vec![None; code.variables.len()],
            facts,
            index_scale: 0,
            has_changed: true,
        };
        // A loop's counter may be bounded by an outer loop's.
        for _ in 0..3 {
            this.largest.clear();
            for instruction in &code.instructions {
                let largest =
                    this.range(code, instruction).filter(|&it| it <= instruction.ty.all_ones() >> 1);
                this.largest.push(largest);
            }
            this.bound_counters(code);
        }
        for (index, instruction) in code.instructions.iter().enumerate().filter(|(_, it)| it.op.is_leaf()) {
            this.values[index] = this.transfer(code, instruction);
        }
        while std::mem::take(&mut this.has_changed) {
            this.visit(code, &code.body, &mut Vec::new());
        }
        this
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.values[value.index()]
    }

    pub fn variable(&self, variable: Variable) -> Shape {
        self.variables[variable.index()].unwrap_or(Shape::uniform(Level::Block, 64))
    }

    /// Among which threads a branch takes one arm, or a block is left at one time by one path.
    pub fn control(&self, label: Label) -> Level {
        self.labels[label.index()]
    }

    pub fn is_never_negative(&self, value: Value) -> bool {
        self.largest[value.index()].is_some()
    }

    /// Whether it is the lane's own number.
    pub fn is_lane(&self, value: Value) -> bool {
        self.is_aligned(self.shape(value), 1)
            && self.largest[value.index()].is_some_and(|it| it < self.facts.width.into())
    }

    /// Whether the two would lead to the same code.
    pub fn agrees_with(&self, other: &Dependence) -> bool {
        let form = |shape: &Shape| (shape.level, shape.stride, shape.is_exact);
        self.values.iter().map(form).eq(other.values.iter().map(form))
    }

    /// The size of the smallest object in which an inexact address of the code could wrap around.
    pub fn least_wrapping_bytes(&self, code: &Code) -> u64 {
        let sizes = code.values_in(&code.body).into_iter().filter_map(|value| {
            let bytes = match code[value].op {
                Op::Load(access) | Op::Store(access) => access.bytes,
                Op::Atomic(_, bytes) => bytes,
                _ => return None,
            };
            let address = self.shape(code[value].operands[0]);
            (!address.is_exact && !address.is_varying()).then_some(u64::from(bytes) * ((1 << 32) - (1 << 22)))
        });
        // A signed index that wrapped around would be far before its array, however large that is.
        let wraps = |value: Value| {
            code[value].op == Op::Convert { is_signed: false }
                && self.shape(value).stride != 0
                && !self.shape(value).is_exact
        };
        sizes.min().filter(|_| code.values_in(&code.body).into_iter().any(wraps)).unwrap_or(u64::MAX)
    }

    fn range(&mut self, code: &Code, instruction: &Instruction) -> Option<u64> {
        let operand = |index: usize| self.largest[instruction.operands[index].index()];
        let constant = |index: usize| code.constant(instruction.operands[index]);
        match instruction.op {
            _ if instruction.ty.is_float() => None,
            Op::Constant(bits) => Some(bits),
            Op::Lane => Some(31),
            Op::Get(variable) => self.counters[variable.index()],
            Op::GangStart => Some(1024 - u64::from(self.facts.width)),
            Op::Launch(Query::ThreadIndex, _) => Some(1023),
            Op::Launch(Query::BlockSize, _) => Some(1024),
            Op::Launch(_, axis) => Some(if axis == 0 { i32::MAX as u64 } else { 65535 }),
            Op::Load(Access { bytes: bytes @ (1 | 2), .. }) => Some((1 << (8 * bytes)) - 1),
            Op::FirstLane => operand(0),
            Op::Select => Some(operand(1)?.max(operand(2)?)),
            Op::Convert { is_signed } if !code[instruction.operands[0]].ty.is_float() => {
                operand(0).or((!is_signed).then_some(u32::MAX.into()))
            }
            Op::Binary(Binary::Add) => operand(0)?.checked_add(operand(1)?),
            Op::Binary(Binary::Multiply) => {
                let block = instruction
                    .operands
                    .iter()
                    .position(|&it| code[it].op == Op::Launch(Query::BlockIndex, 0));
                let factor = block.and_then(|block| match code[instruction.operands[1 - block]].op {
                    Op::Launch(Query::BlockSize, 0) => Some(1),
                    Op::Constant(factor @ ..=1024) => Some(factor),
                    _ => None,
                });
                let product = operand(0)?.checked_mul(operand(1)?);
                self.index_scale = self.index_scale.max(factor.unwrap_or(0));
                factor.map_or(product, |_| Some(MAX_GRID_THREADS))
            }
            Op::Binary(Binary::And | Binary::UnsignedMin) => operand(0).into_iter().chain(operand(1)).min(),
            Op::Binary(Binary::ShiftRight | Binary::UnsignedShiftRight) => {
                Some(operand(0)? >> constant(1).unwrap_or(0).min(63))
            }
            Op::Binary(Binary::Divide | Binary::UnsignedDivide) => {
                operand(0)?.checked_div(operand(1).and(constant(1))?)
            }
            Op::Binary(Binary::Or | Binary::Xor) => {
                Some((operand(0)?.max(operand(1)?) + 1).next_power_of_two() - 1)
            }
            Op::Binary(Binary::Remainder) => operand(0).and(operand(1).and(constant(1))?.checked_sub(1)),
            Op::Binary(Binary::UnsignedRemainder) => constant(1)?.checked_sub(1),
            _ => None,
        }
    }

    /// Bounds the `i` of `for (i = start; i < limit; i += step)`, where those three are bounded.
    fn bound_counters(&mut self, code: &Code) {
        let mut assigned = vec![Vec::new(); code.variables.len()];
        walk(&code.body, &mut |statement| {
            if let Statement::Set(variable, value) = statement {
                assigned[variable.index()].push(*value);
            }
        });
        let bound = |test: &Statement, label: Label| {
            let Statement::If(_, condition, then, _) = test else { return None };
            let Instruction { op: Op::Compare(op), operands, .. } = &code[*condition] else { return None };
            let Op::Get(variable) = code[operands[1]].op else { return None };
            let leaves = matches!(then.last(), Some(Statement::Break(_)))
                && !matches!(op, Compare::Equal | Compare::NotEqual);
            let [start, next] = assigned[variable.index()][..] else { return None };
            let (_, step) =
                code.as_binary(next, Binary::Add).filter(|&(counter, _)| counter == operands[1])?;
            (leaves && code.variables[variable.index()].owner == Some(label)).then_some(())?;
            let parts = [start, operands[0], step].map(|part| self.largest[part.index()]);
            Some((variable, parts.into_iter().try_fold(0u64, |sum, part| sum.checked_add(part?))))
        };
        walk(&code.body, &mut |statement| {
            if let Statement::Loop(label, body) = statement {
                let bounds = body.iter().filter_map(|test| bound(test, *label));
                bounds.for_each(|(variable, bound)| self.counters[variable.index()] = bound);
            }
        });
    }

    /// `around` holds the statements around the list, outermost first.
    fn visit(&mut self, code: &Code, statements: &[Statement], around: &mut Vec<Label>) {
        for statement in statements {
            match statement {
                Statement::Let(value) => self.values[value.index()] = self.transfer(code, &code[*value]),
                Statement::Set(variable, value) if code[*value].op != Op::Undefined => {
                    let owner = code.variables[variable.index()].owner;
                    let (mut shape, known) = (self.shape(*value), self.variables[variable.index()]);
                    shape.level = shape.level.max(owner.map_or(Level::Block, |owner| self.control(owner)));
                    let joined = Some(shape.join(known.unwrap_or(shape)));
                    self.has_changed |= joined != known;
                    self.variables[variable.index()] = joined;
                }
                Statement::If(label, condition, ..) => self.raise(*label, self.shape(*condition).level),
                Statement::Break(label) => {
                    let between = around.iter().rev().take_while(|outer| *outer != label);
                    self.raise(
                        *label,
                        between.map(|&outer| self.control(outer)).max().unwrap_or(Level::Block),
                    );
                }
                _ => {}
            }
            around.extend(statement.label());
            statement.lists().for_each(|list| self.visit(code, list, around));
            around.truncate(around.len() - usize::from(statement.label().is_some()));
        }
    }

    fn raise(&mut self, label: Label, level: Level) {
        self.has_changed |= level > self.control(label);
        self.labels[label.index()] = level.max(self.control(label));
    }

    fn transfer(&self, code: &Code, instruction: &Instruction) -> Shape {
        let Instruction { op, ty, operands, .. } = instruction;
        let (shape, gang_bits) = (|index: usize| self.shape(operands[index]), self.facts.width.ilog2());
        let level_of = |operand: &Value| {
            Some(self.shape(*operand)).filter(|it| it.is_scalar()).map_or(Level::Lane, |it| it.level)
        };
        let widest = operands.iter().map(level_of).max().unwrap_or(Level::Block);
        match *op {
            Op::Constant(bits) => Shape::uniform(Level::Block, bits.trailing_zeros()),
            Op::Lane => Shape::affine(Level::Gang, 1, 64, true),
            Op::Launch(Query::ThreadIndex, 0) => Shape::affine(Level::Gang, 1, gang_bits, true),
            Op::Launch(Query::ThreadIndex, _) | Op::GangMemory => Shape::uniform(Level::Gang, 0),
            Op::Launch(Query::BlockIndex, 0) if self.facts.joins_blocks => Shape::uniform(Level::Gang, 0),
            Op::Global(_) | Op::Counter if self.facts.interleaves_blocks => Shape::uniform(Level::Gang, 0),
            Op::FirstLane => Shape::uniform(shape(0).level, 0),
            Op::GangStart => Shape::uniform(Level::Gang, gang_bits),
            Op::Launch(Query::BlockSize, 0) if self.facts.has_whole_gangs => {
                Shape::uniform(Level::Block, gang_bits)
            }
            Op::Slot(_) | Op::Parameter(_) | Op::Atomic(..) | Op::Call(_) | Op::Warp(Warp::Match) => {
                Shape::VARYING
            }
            Op::Get(variable) => self.variable(variable),
            Op::Load(_) => Shape::uniform(widest.max(Level::Loaded), 0),
            Op::Warp(Warp::Shuffle) => Shape::uniform(level_of(&operands[2]).max(Level::Gang), 0),
            Op::Warp(_) => Shape::uniform(level_of(&operands[0]).max(Level::Gang), 0),
            Op::Select if shape(0).is_scalar() => {
                let joined = shape(1).join(shape(2));
                Shape { level: joined.level.max(shape(0).level), ..joined }
            }
            Op::Binary(op) if !ty.is_float() => {
                self.arithmetic(code, op, *ty, operands[0], operands[1]).unwrap_or(Shape::uniform(widest, 0))
            }
            Op::Compare(op) => {
                let (counted, limit) = match op {
                    Compare::Less | Compare::UnsignedLess => (shape(0), shape(1)),
                    Compare::LessEqual | Compare::UnsignedLessEqual => (shape(1), shape(0)),
                    _ => return Shape::uniform(widest, 0),
                };
                let splits_no_gang = self.is_aligned(counted, 1) && self.is_aligned(limit, 0);
                Shape::uniform(if splits_no_gang { Level::Gang } else { widest }, 0)
            }
            Op::Convert { .. } if !ty.is_float() && !code[operands[0]].ty.is_float() => {
                let from = shape(0);
                if *ty == Ty::I32 {
                    return Shape::affine(from.level, (from.stride as i32).into(), from.zeros, true);
                }
                let span = from.stride.unsigned_abs() * u64::from(self.facts.width);
                let cannot_wrap = self.is_never_negative(operands[0]) && span < 1 << 22
                    || from.stride >= 0 && span <= 1 << from.zeros.min(31);
                let level = if cannot_wrap || span < 1 << 22 { from.level } else { Level::Lane };
                Shape::affine(level, from.stride, from.zeros, cannot_wrap)
            }
            _ => Shape::uniform(widest, 0),
        }
    }

    /// Whether it has this stride, from a multiple of the gang's width.
    fn is_aligned(&self, shape: Shape, stride: i64) -> bool {
        shape.is_exact && shape.stride == stride && shape.zeros >= self.facts.width.ilog2()
    }

    fn arithmetic(&self, code: &Code, op: Binary, ty: Ty, left: Value, right: Value) -> Option<Shape> {
        use Binary::*;
        let (first, second, constant) = (self.shape(left), self.shape(right), code.constant(right));
        let (level, gang_bits) = (first.level.max(second.level), self.facts.width.ilog2());
        let linear = |stride: i64, zeros| {
            Shape::affine(level, ty.signed(stride as u64), zeros, first.is_exact && second.is_exact)
        };
        let (least_zeros, counts_lanes) = (first.zeros.min(second.zeros), self.is_aligned(first, 1));
        let divides_gangs = counts_lanes && self.is_aligned(second, 0);
        let (are_scalar, low_bits) =
            (first.is_scalar() && second.is_scalar(), u64::from(self.facts.width - 1));
        Some(match op {
            Add => linear(first.stride.wrapping_add(second.stride), least_zeros),
            Subtract => linear(first.stride.wrapping_sub(second.stride), least_zeros),
            Multiply if are_scalar => linear(0, first.zeros + second.zeros),
            Multiply => linear(first.stride.wrapping_mul(ty.signed(constant?)), first.zeros + second.zeros),
            And if are_scalar || divides_gangs => linear(0, first.zeros.max(second.zeros)),
            And if counts_lanes && constant? & low_bits == low_bits => linear(1, first.zeros),
            Or | Xor if divides_gangs => linear(1, least_zeros),
            ShiftRight | UnsignedShiftRight if counts_lanes && constant? >= gang_bits.into() => linear(0, 0),
            Divide | Remainder if !self.is_never_negative(left) => return None,
            Divide | UnsignedDivide if divides_gangs => linear(0, 0),
            Remainder | UnsignedRemainder if divides_gangs => linear(1, gang_bits),
            _ => return None,
        })
    }
}
