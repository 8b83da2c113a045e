//! Rewrites what the output language lacks, or means something else by.

pub mod alignment;
pub mod arithmetic;
pub mod cuda;
pub mod lockstep;
pub mod machine;
pub mod one_target;
pub mod predication;
pub mod recursion;
pub mod respell;
pub mod spaces;
pub mod stopping;
