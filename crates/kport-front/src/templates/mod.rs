//! Templates: their arguments, deduction, packs and the traits built on them.

pub mod class_deduction;
pub mod constraint;
pub mod deduce;
pub mod pack;
pub mod template;
pub mod traits;
