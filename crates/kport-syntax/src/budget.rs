//! Bounds on the work of one translation, which has a thread to itself.
//!
//! Work that doubles with each level cannot be bounded where it recurses, and much of it has no error to return or
//! is retried after one. So running out unwinds to [`within`], as cancellation does in rust-analyzer.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use crate::{At, Diagnostic, Result};

#[derive(Clone, Copy)]
pub enum Work {
    /// Tokens read again after a wrong guess.
    Rereading,
    /// Expressions, statements and types, once for each instance of a template.
    Lowering,
    /// Code copied by inlining, or for another address space.
    Copying,
}

impl Work {
    fn limit(self) -> usize {
        match self {
            Work::Rereading => 20_000_000,
            Work::Lowering => 3_000_000,
            Work::Copying => 3_000_000,
        }
    }

    fn refusal(self) -> Box<Diagnostic> {
        let limit = self.limit();
        let (message, help) = match self {
            Work::Rereading => (
                format!("code nests deeper than can be told apart in {limit} steps"),
                "name the inner template arguments and casts with `using` or `constexpr`",
            ),
            Work::Lowering => (
                format!("the kernels and their templates expand to more than {limit} expressions and types"),
                "check that each recursion has a case that ends it, or split the file",
            ),
            Work::Copying => (
                format!("copies of functions come to more than {limit} expressions"),
                "a call is copied for its barriers and its pointers' address spaces; use a loop, or split the file",
            ),
        };
        Diagnostic::refusal(PLACE.get(), message, help)
    }

    /// `at` is where the refusal points, here or at a later call that has none.
    pub fn spend(self, amount: usize, at: impl Into<Option<At>>) {
        at.into().into_iter().for_each(|at| PLACE.set(at));
        let mut spent = SPENT.get();
        spent[self as usize] += amount;
        SPENT.set(spent);
        if spent[self as usize] > self.limit() {
            panic::resume_unwind(self.refusal());
        }
        if stack_position() < STACK_FLOOR.get() {
            let message = "this code nests too deeply for the stack that the process's memory limit allows";
            panic::resume_unwind(Diagnostic::refusal(
                PLACE.get(),
                message,
                "raise `ulimit -v` and `ulimit -d`",
            ));
        }
    }
}

/// The stack grows downwards from where the thread started.
fn stack_position() -> usize {
    let marker = 0u8;
    std::hint::black_box(&raw const marker).addr()
}

thread_local! {
    static SPENT: Cell<[usize; 3]> = const { Cell::new([0; 3]) };
    static PLACE: Cell<At> = const { Cell::new(At::END) };
    static STACK_FLOOR: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work` with a fresh budget. Metered work may take half of the stack, which leaves the rest for the
/// parser and the passes, whose depth has limits of its own.
pub fn within<T>(stack_bytes: usize, work: impl FnOnce() -> T) -> Result<T> {
    STACK_FLOOR.set(stack_position().saturating_sub(stack_bytes / 2));
    SPENT.take();
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    outcome.map_err(|cause| cause.downcast().unwrap_or_else(|panic| panic::resume_unwind(panic)))
}
