//! The generator of random kernels. They have no undefined behaviour, so the host compiler can give their results.
//!
//! `program` writes a kernel's frame and helpers, and fills them with statements. Each statement comes from one of
//! the `Topic`s of the kernel's `Family`, which are written in `statement`, `control`, `copies` and `cooperation`.
//! `batch` runs the kernels.

pub mod batch;
mod control;
mod cooperation;
mod copies;
mod expression;
mod program;
mod statement;

use expression::{TYPES, Type};

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    /// Assignments, declarations, references and calls, in every integer type.
    Arithmetic,
    /// Branches, `switch`, loops and `goto`.
    Control,
    /// Structs and bit-fields that are copied and swapped, `memcpy`, and pointers that are chosen at run time.
    Copies,
    Barriers,
    /// Shuffles, votes and reductions, of a whole warp and under masks.
    Warps,
    /// Lanes that pass values through shared memory with no barrier.
    LockStep,
}

pub struct Family {
    pub name: &'static str,
    /// One that is listed twice is twice as likely.
    topics: &'static [Topic],
    /// In the kernel's outermost block.
    statements: usize,
    /// How deep expressions nest.
    depth: u32,
}

pub const FAMILIES: [Family; 7] = {
    use Topic::*;
    [
        Family { name: "arithmetic", topics: &[Arithmetic, Arithmetic, Control], statements: 16, depth: 3 },
        Family { name: "loops", topics: &[Arithmetic, Control], statements: 6, depth: 1 },
        Family {
            name: "copies",
            topics: &[Arithmetic, Copies, Copies, Copies, Control],
            statements: 10,
            depth: 1,
        },
        Family { name: "barriers", topics: &[Arithmetic, Barriers, Control], statements: 6, depth: 1 },
        Family { name: "warps", topics: &[Arithmetic, Warps, Control], statements: 6, depth: 1 },
        Family { name: "lock-step", topics: &[Arithmetic, LockStep, Control], statements: 4, depth: 1 },
        Family {
            name: "mixed",
            topics: &[Arithmetic, Arithmetic, Copies, Barriers, Warps, Control, Control, Control],
            statements: 7,
            depth: 2,
        },
    ]
};

#[derive(Clone)]
enum Shape {
    Scalar(Type),
    Array(Type, usize),
    /// A pointer to the thread's own elements of a buffer or a shared array.
    Row(usize),
    Vector(Type, usize),
    /// The program's one struct, `S`.
    Record,
    Records(usize),
}

#[derive(Clone)]
struct Variable {
    name: String,
    shape: Shape,
    is_mutable: bool,
}

/// `R name<N>(A a, B &b, S &s)`. A pure one takes its references as `const`.
#[derive(Clone)]
struct Helper {
    name: String,
    types: [Type; 3],
    is_pure: bool,
}

/// The threads that are certain to reach a statement together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Thread,
    /// The lanes in the variable `mask` with this number.
    Lanes(usize),
    Warp,
    Block,
}

/// Where a statement stands.
#[derive(Clone, Copy)]
struct Place {
    /// How much deeper statements may nest.
    depth: u32,
    group: Group,
    /// The threads that must agree on a `break`, on a `continue` and on a `return`, where these are allowed.
    breaking: Option<Group>,
    continuing: Option<Group>,
    returning: Option<Group>,
}

struct Generator {
    rng: fastrand::Rng,
    family: &'static Family,
    /// Those in scope.
    variables: Vec<Variable>,
    /// The loop counters in scope, each with the threads in which it is the same.
    counters: Vec<(String, Group)>,
    fields: Vec<Variable>,
    /// Each with its width.
    bit_fields: Vec<(String, u32)>,
    helpers: Vec<Helper>,
    /// How many of the helpers `g0`, `g1`… are declared. All threads of a block call these together.
    group_helpers: usize,
    /// Whether the function in hand knows its thread and the kernel's memory.
    knows_thread: bool,
    /// The statement that leaves the function in hand.
    exit: &'static str,
    /// Whether barriers stand in plain loops alone, which PoCL is given as they are.
    has_plain_barriers: bool,
    names: usize,
}

impl Generator {
    fn has(&self, topic: Topic) -> bool {
        self.family.topics.contains(&topic)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn declare(&mut self, shape: Shape, is_mutable: bool) -> String {
        let name = self.name("v");
        self.variables.push(Variable { name: name.clone(), shape, is_mutable });
        name
    }

    fn ty(&mut self) -> Type {
        self.pick(&TYPES)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// An expression of the depth that the family asks for.
    fn value(&mut self) -> String {
        self.expression(self.family.depth).text
    }
}
