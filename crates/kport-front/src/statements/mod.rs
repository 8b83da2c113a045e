//! Statements, with local declarations and inline PTX.

pub mod asm;
pub mod local;
pub mod ptx;
pub mod statement;
