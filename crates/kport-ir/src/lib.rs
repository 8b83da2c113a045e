//! The typed, C-level tree that the front end builds, the passes rewrite and the back end prints.
//!
//! Internal to kport: nothing here is a stable API.

mod display;
mod evaluate;
mod expr;
mod helper;
mod intrinsic;
mod layout;
pub mod link;
mod module;
pub mod opencl;
mod stmt;
mod types;
mod validate;
pub mod vector;

pub use evaluate::{Datum, Evaluator};
pub use expr::{Expr, ExprKind};
pub use helper::{HELPERS, Helper, Helpers};
pub use intrinsic::{Atomic, IntegerFunction, Intrinsic, Query, Reduction, Shuffle, WarpOperation};
pub use kport_syntax::ast::{BinaryOp, Qualifiers, Space, UnaryOp};
pub use layout::Layout;
pub use module::*;
pub use stmt::{Asm, Block, Loop, Stmt, Unroll, walk_exprs, walk_exprs_mut, walk_stmts};
pub use types::{Kind, Length, Scalar, Spaces, Type};
pub use validate::{Invalid, Rule};
