//! Questions about the IR, which change nothing.

pub mod effects;
pub mod simulation;
pub mod uniformity;
