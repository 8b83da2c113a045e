//! The contents of buffers: their layout, how they are filled, and how they are compared.

mod compare;
mod fill;
mod layout;
pub mod npy;
#[cfg(test)]
mod tests;

pub use crate::expression::Number;
pub use compare::{Expected, Tolerance};
pub use fill::Fill;
pub use layout::{Layout, Scalar};
