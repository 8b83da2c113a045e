//! A buffer's contents before a run. They depend on its name and on nothing else, so that every
//! variant, device and shard sees the same data.

use super::{Layout, Number, Scalar};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Larger buffers are filled on all cores.
const PIECE_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fill {
    /// NaN, or a pattern for integers: what a kernel fails to write stands out.
    Poison,
    /// Floats from 0 to 1; integers below 256 and below the length, so that they can be indices.
    Random,
    /// Random, from the first up to but not including the second.
    Between(Number, Number),
    /// Random and of this sign, with the first and the last value far larger than all the others together.
    LargeEnds(i8),
    /// 0, 1, 2, ...
    Counting,
    Constant(Number),
    /// A `.npy` file, which the caller reads.
    File(PathBuf),
}

impl Fill {
    pub fn write(&self, name: &str, layout: &Layout, bytes: &mut [u8]) {
        self.write_seeded(name, 0, layout, bytes);
    }

    pub fn write_seeded(&self, name: &str, seed: u64, layout: &Layout, bytes: &mut [u8]) {
        let seed = name.bytes().fold(seed, |seed, byte| mix(seed ^ u64::from(byte)));
        let random = |index: u64| mix(seed.wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        let count = (bytes.len() / layout.bytes * layout.fields.len()) as i128;
        let (zero, one, below) = (Number::Integer(0), Number::Integer(1), Number::Integer(count.min(256)));
        match *self {
            Fill::Poison => fill(layout, bytes, |_, scalar| match scalar.is_real() {
                true => Number::Real(f64::NAN),
                false => Number::Integer(0x5a5a_5a5a_5a5a_5a5a),
            }),
            Fill::Random => fill(layout, bytes, |index, scalar| {
                between(zero, if scalar.is_real() { one } else { below }, scalar, random(index))
            }),
            Fill::Between(low, high) => {
                fill(layout, bytes, |index, scalar| between(low, high, scalar, random(index)))
            }
            Fill::LargeEnds(sign) => fill(layout, bytes, |index, scalar| {
                let (low, high) = match i128::from(index) {
                    last if last == count - 1 => (0.75, 1.0),
                    0 => (0.5, 0.75),
                    _ => (0.0, if scalar.is_real() { 1.0 / 64.0 / count as f64 } else { 1.0 / 64.0 }),
                };
                let scale = if scalar.is_real() { 1.0 } else { 128.0 };
                match between(Number::Real(low * scale), Number::Real(high * scale), scalar, random(index)) {
                    Number::Real(real) => Number::Real(real * f64::from(sign)),
                    Number::Integer(integer) => Number::Integer(integer * i128::from(sign)),
                }
            }),
            Fill::Counting => fill(layout, bytes, |index, _| Number::Integer(index.into())),
            Fill::Constant(number) => fill(layout, bytes, |_, _| number),
            Fill::File(_) => {}
        }
    }
}

fn fill(layout: &Layout, bytes: &mut [u8], value: impl Fn(u64, Scalar) -> Number + Sync) {
    // The usual cases, in loops that the compiler can specialise.
    match layout.uniform() {
        Some(Scalar::Float) => {
            fill_plain::<4>(bytes, |index, to| Scalar::Float.write(value(index, Scalar::Float), to))
        }
        Some(scalar @ (Scalar::Signed(4) | Scalar::Unsigned(4))) => {
            fill_plain::<4>(bytes, |index, to| Scalar::Unsigned(4).write(value(index, scalar), to))
        }
        Some(scalar) if scalar.bytes() == 1 => {
            fill_plain::<1>(bytes, |index, to| scalar.write(value(index, scalar), to))
        }
        _ => {
            for ((offset, scalar), index) in layout.scalars(bytes.len()).zip(0..) {
                scalar.write(value(index, scalar), &mut bytes[offset..]);
            }
        }
    }
}

fn fill_plain<const BYTES: usize>(bytes: &mut [u8], write: impl Fn(u64, &mut [u8]) + Sync) {
    let fill_piece = |(piece, bytes): (usize, &mut [u8])| {
        let values = bytes.as_chunks_mut::<BYTES>().0.iter_mut();
        values.zip((piece * PIECE_BYTES / BYTES) as u64..).for_each(|(to, index)| write(index, to));
    };
    match bytes.len() > PIECE_BYTES {
        true => bytes.par_chunks_mut(PIECE_BYTES).enumerate().for_each(fill_piece),
        false => fill_piece((0, bytes)),
    }
}

#[inline]
fn between(low: Number, high: Number, scalar: Scalar, bits: u64) -> Number {
    if scalar.is_real() {
        // No more digits than the type has, or rounding could reach the upper end.
        let digits = match scalar {
            Scalar::BFloat16 => 8,
            Scalar::Half => 11,
            Scalar::Float => 24,
            _ => 53,
        };
        let unit = (bits >> (64 - digits)) as f64 / (1u64 << digits) as f64;
        return Number::Real(low.real() + unit * (high.real() - low.real()));
    }
    let whole = |number: Number| number.whole().unwrap_or(number.real().ceil() as i128);
    let width = whole(high).saturating_sub(whole(low)).clamp(1, 1 << 64) as u128;
    Number::Integer(whole(low).saturating_add(((u128::from(bits) * width) >> 64) as i128))
}

/// SplitMix64's finaliser.
fn mix(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
