//! Templates: their arguments, deduction, packs and the traits built on them.

pub mod deduce;
pub mod pack;
pub mod template;
pub mod traits;
