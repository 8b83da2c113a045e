//! The contents of buffers: their layout, how they are filled, and how they are compared.

mod compare;
mod fill;
mod layout;
pub mod npy;
#[cfg(test)]
mod tests;

pub use crate::expression::Number;
pub use compare::{Deviation, Expected, Tolerance};
pub use fill::Fill;
pub use layout::{Layout, Scalar};

/// The value of a little-endian integer of up to eight bytes.
pub fn signed(bytes: &[u8]) -> i64 {
    let sign = if bytes.last().is_some_and(|&byte| byte > 127) { 255 } else { 0 };
    i64::from_le_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(sign)))
}
