//! Rewrites that keep the meaning and suit every target.

pub mod constant_branches;
pub mod inline;
pub mod tidy;
pub mod whole_copies;
