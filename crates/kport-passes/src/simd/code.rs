//! The low-level code that the CPU back end works on.
//!
//! It describes what one thread does, with numbers and addresses alone: structs and arrays are loads and stores.
//! A [`Value`] is assigned once, and is visible to the end of its statement list. What crosses a branch or a loop
//! goes through a [`Variable`]. Control flow is structured as in WebAssembly, so a mask can follow it: a `Break`
//! leaves a `Block` around it, and a `Loop` repeats until one does.

use std::ops::Index;
use std::rc::Rc;

use kport_ir::{FunctionId, GlobalId, Query};
use kport_syntax::{At, Symbol};

macro_rules! handle {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handle!(Value, Variable, Label, Slot);

/// Integers have no sign: operations do. Narrower ones are kept extended to 32 bits, and an address is an `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ty {
    Void,
    Bool,
    I32,
    I64,
    F32,
    F64,
}

impl Ty {
    pub fn bits(self) -> u32 {
        match self {
            Ty::Void => 0,
            Ty::Bool => 1,
            Ty::I32 | Ty::F32 => 32,
            Ty::I64 | Ty::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.bits().max(1))
    }

    /// The bits of a constant as a signed number.
    pub fn signed(self, bits: u64) -> i64 {
        if self == Ty::I64 { bits as i64 } else { (bits as i32).into() }
    }

    /// The integer type of the same size.
    pub fn integer(self) -> Ty {
        if self.bits() == 64 { Ty::I64 } else { Ty::I32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    /// Of floats, or of signed integers. Division by zero gives some number, as on a GPU.
    Divide,
    UnsignedDivide,
    Remainder,
    UnsignedRemainder,
    And,
    Or,
    Xor,
    /// A count of the width or more shifts everything out.
    ShiftLeft,
    ShiftRight,
    UnsignedShiftRight,
    Min,
    UnsignedMin,
    Max,
    UnsignedMax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    UnsignedLess,
    UnsignedLessEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Update(Binary),
    Exchange,
    CompareAndSwap,
    Increment,
    Decrement,
}

/// A load extends what is narrower than 32 bits with zeros, and a store cuts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub bytes: u8,
    pub is_volatile: bool,
    /// With a scale, the address is two operands: a base, and a 32-bit index that is extended and then scaled.
    pub index: Option<Scale>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scale {
    pub bytes: u8,
    pub is_signed: bool,
}

impl Access {
    pub fn plain(bytes: u64) -> Self {
        Access { bytes: bytes as u8, is_volatile: false, index: None }
    }
}

/// A function of the back end's library, whose operands and result have one type if it `has_vector_form`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Math {
    pub name: &'static str,
    pub has_vector_form: bool,
}

/// The first operand of each is the mask of the lanes that take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Warp {
    Sync,
    ActiveMask,
    Ballot,
    /// Of a word and the lane to read.
    Shuffle,
    Match,
    Reduce(Binary),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u64),
    Undefined,
    Launch(Query, u8),
    /// The thread's place in its warp, or in its gang where the kernel has no warp operations.
    Lane,
    /// The index in the block of the gang's first thread.
    GangStart,
    /// The address of the bytes of a kernel's argument.
    Argument(u32),
    /// Of a function that was not inlined.
    Parameter(u32),
    /// The address of a variable outside functions.
    Global(GlobalId),
    /// The address of a word of shared memory that counting barriers use.
    Counter,
    /// The address of one of `Code::strings`.
    String(u32),
    /// The address of a thread's own memory.
    Slot(Slot),
    /// The address of the memory that holds the slots of all threads of a gang.
    GangMemory,

    Binary(Binary),
    Compare(Compare),
    Select,
    /// Between integers and floats of any size. The sign is the integer's, and a float saturates.
    Convert {
        is_signed: bool,
    },
    Reinterpret,
    /// Its operand, which the C++ compiler must not fuse with what uses it.
    Rounded,
    Math(Math),
    /// What an affine value is in the gang's first lane, whether or not that lane is running.
    FirstLane,
    /// A load from a kernel's arguments, which never change.
    ReadArgument(u8),

    Get(Variable),
    Load(Access),
    /// The value comes last.
    Store(Access),
    /// With its size in bytes.
    Atomic(Atomic, u8),
    Fence {
        reaches_other_blocks: bool,
    },
    Barrier,
    Warp(Warp),
    Call(FunctionId),
    /// The C library's `printf`, for a file that has no runtime to print for it.
    Print,
    /// Ends the thread from within a function that was not inlined.
    Stop,
    /// Tells the sanitiser that the thread leaves the kernel by a `return`, and so skips no barrier.
    Return,
}

impl Op {
    /// Whether it has no statement, and may be used anywhere.
    pub fn is_leaf(self) -> bool {
        use Op::*;
        matches!(self, Constant(_) | Undefined | Launch(..) | Lane | GangStart | Argument(_) | Parameter(_))
            || matches!(self, Global(_) | Counter | String(_) | Slot(_) | GangMemory)
    }

    /// Whether its result depends on its operands alone, and computing it early or twice does no harm.
    pub fn is_pure(self) -> bool {
        use Op::*;
        self.is_leaf()
            || matches!(self, Binary(_) | Compare(_) | Select | Convert { .. } | Reinterpret | Rounded)
            || matches!(self, Math(_) | FirstLane | ReadArgument(_))
    }

    /// Whether it must run even if its result is unused.
    pub fn has_effect(self) -> bool {
        !self.is_pure() && !matches!(self, Op::Get(_) | Op::Load(Access { is_volatile: false, .. }))
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub ty: Ty,
    pub operands: Vec<Value>,
    /// The nearest place in the user's own code.
    pub at: At,
}

pub type Statements = Vec<Statement>;

#[derive(Clone, Debug)]
pub enum Statement {
    Let(Value),
    Set(Variable, Value),
    /// The slot's life starts here, so nothing in it comes from an earlier iteration.
    Fresh(Slot),
    If(Label, Value, Statements, Statements),
    Block(Label, Statements),
    Loop(Label, Statements),
    Break(Label),
}

#[derive(Clone, Copy, Debug)]
pub struct VariableInfo {
    pub ty: Ty,
    /// After `simplify`, the statement at whose end the variable joins several values; for a loop, at whose start.
    pub owner: Option<Label>,
}

#[derive(Clone, Debug)]
pub struct SlotInfo {
    pub bytes: u64,
    pub alignment: u64,
    /// The user's variable that it is, for a debugger.
    pub source: Option<(Symbol, kport_ir::Type)>,
}

/// A kernel, or a function that is called and not inlined.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub variables: Vec<VariableInfo>,
    pub slots: Vec<SlotInfo>,
    pub strings: Vec<Rc<[u8]>>,
    pub labels: u32,
    pub body: Statements,
}

impl Index<Value> for Code {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.instructions[value.index()]
    }
}

impl Statement {
    pub fn lists(&self) -> impl Iterator<Item = &Statements> {
        match self {
            Statement::If(_, _, then, otherwise) => [Some(then), Some(otherwise)],
            Statement::Block(_, body) | Statement::Loop(_, body) => [Some(body), None],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn lists_mut(&mut self) -> impl Iterator<Item = &mut Statements> {
        match self {
            Statement::If(_, _, then, otherwise) => [Some(then), Some(otherwise)],
            Statement::Block(_, body) | Statement::Loop(_, body) => [Some(body), None],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn label(&self) -> Option<Label> {
        match self {
            Statement::If(label, ..) | Statement::Block(label, _) | Statement::Loop(label, _) => Some(*label),
            _ => None,
        }
    }
}

/// Visits every statement, outer ones first.
pub fn walk<'a>(statements: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in statements {
        visit(statement);
        statement.lists().for_each(|list| walk(list, visit));
    }
}

/// Whether some break in `statements` leaves them.
pub fn escapes(statements: &[Statement]) -> bool {
    let (mut inner, mut found) = (std::collections::HashSet::new(), false);
    walk(statements, &mut |statement| match statement {
        Statement::Block(label, _) => drop(inner.insert(*label)),
        Statement::Break(label) => found |= !inner.contains(label),
        _ => {}
    });
    found
}

/// For passes that edit code in place, and leave folding to `simplify`.
impl Code {
    pub fn add(&mut self, op: Op, ty: Ty, operands: &[Value], out: &mut Statements) -> Value {
        let value = Value(self.instructions.len() as u32);
        self.instructions.push(Instruction { op, ty, operands: operands.into(), at: At::END });
        out.extend((!op.is_leaf()).then_some(Statement::Let(value)));
        value
    }

    pub fn add_variable(&mut self, ty: Ty) -> Variable {
        self.variables.push(VariableInfo { ty, owner: None });
        Variable(self.variables.len() as u32 - 1)
    }

    pub fn add_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn read_instead(&mut self, value: Value, variable: Variable) {
        let instruction = &mut self.instructions[value.index()];
        (instruction.op, instruction.operands) = (Op::Get(variable), Vec::new());
    }
}

impl Code {
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = self[value].op { Some(bits) } else { None }
    }

    /// The operands of `value`, if it is this operation.
    pub fn as_binary(&self, value: Value, op: Binary) -> Option<(Value, Value)> {
        (self[value].op == Op::Binary(op)).then(|| (self[value].operands[0], self[value].operands[1]))
    }

    /// The instructions that have a statement in `statements`, in order.
    pub fn values_in(&self, statements: &[Statement]) -> Vec<Value> {
        let mut values = Vec::new();
        walk(statements, &mut |statement| {
            if let Statement::Let(value) = statement {
                values.push(*value);
            }
        });
        values
    }

    pub fn contains(&self, statements: &[Statement], test: impl Fn(Op) -> bool) -> bool {
        self.values_in(statements).into_iter().any(|value| test(self[value].op))
    }

    /// The values that the statement itself reads.
    pub fn operands<'a>(&'a self, statement: &'a Statement) -> &'a [Value] {
        match statement {
            Statement::Let(value) => &self[*value].operands,
            Statement::Set(_, value) | Statement::If(_, value, ..) => std::slice::from_ref(value),
            _ => &[],
        }
    }

    /// How often each value is read in `statements`.
    pub fn use_counts(&self, statements: &[Statement]) -> Vec<u32> {
        let mut counts = vec![0; self.instructions.len()];
        walk(statements, &mut |statement| {
            self.operands(statement).iter().for_each(|operand| counts[operand.index()] += 1)
        });
        counts
    }

    /// The leaves that the body reads.
    pub fn leaves(&self) -> impl Iterator<Item = Op> {
        let used = self.instructions.iter().zip(self.use_counts(&self.body)).filter(|(_, count)| *count > 0);
        used.map(|(instruction, _)| instruction.op).filter(|op| op.is_leaf())
    }

    /// What an address is an offset from. Pointer arithmetic keeps the pointer on the left.
    pub fn root(&self, mut address: Value) -> Value {
        while let Some((pointer, _)) = self.as_binary(address, Binary::Add) {
            address = pointer;
        }
        address
    }

    /// An address as a base and a constant offset.
    pub fn split(&self, address: Value) -> (Value, u64) {
        let sum = self.as_binary(address, Binary::Add);
        sum.and_then(|(base, offset)| Some((base, self.constant(offset)?))).unwrap_or((address, 0))
    }

    /// For tests and for `KPORT_DUMP`.
    pub fn dump(&self) -> String {
        let mut text = String::new();
        self.dump_list(&self.body, 0, &mut text);
        text
    }

    fn dump_list(&self, statements: &[Statement], depth: usize, text: &mut String) {
        let name = |value: &Value| match self[*value].op {
            Op::Constant(bits) => self[*value].ty.signed(bits).to_string(),
            op if op.is_leaf() => format!("{op:?}"),
            _ => format!("%{}", value.0),
        };
        for statement in statements {
            let line = match statement {
                Statement::Let(value) => {
                    let operands: String =
                        self[*value].operands.iter().map(|it| format!(" {}", name(it))).collect();
                    let op = match self[*value].op {
                        Op::Binary(op) => format!("{op:?}"),
                        Op::Compare(op) => format!("{op:?}"),
                        Op::Load(_) => "Load".into(),
                        Op::Store(_) => "Store".into(),
                        Op::Get(variable) => format!("${}", variable.0),
                        op => format!("{op:?}"),
                    };
                    format!("%{} = {op}{operands}", value.0)
                }
                Statement::Set(variable, value) => format!("${} = {}", variable.0, name(value)),
                Statement::Fresh(slot) => format!("fresh {slot:?}"),
                Statement::If(_, condition, ..) => format!("if {}", name(condition)),
                Statement::Block(label, _) => format!("block {}", label.0),
                Statement::Loop(..) => "loop".into(),
                Statement::Break(label) => format!("break {}", label.0),
            };
            let indent = "    ".repeat(depth);
            *text += &format!("{indent}{line}\n");
            for (index, list) in statement.lists().enumerate().filter(|(_, list)| !list.is_empty()) {
                *text += &if index == 1 { format!("{indent}else\n") } else { String::new() };
                self.dump_list(list, depth + 1, text);
            }
        }
    }
}
