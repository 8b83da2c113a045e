//! Tells whether a kernel reads an output that has no fill, as `out[i] += x` and `atomic_max` do.
//! Poison would then swallow the result, and a variant that left it out would pass.

use ktune_core::data::{Fill, Number, Scalar};
use ktune_core::variant::Buffer;

/// Poison spreads through floats as NaN. In integers it leaves no sign.
pub fn may_have_spread(buffer: &Buffer, output: &[u8]) -> bool {
    let has_integers = buffer.element.fields.iter().any(|(_, scalar)| !scalar.is_real());
    buffer.fill == Fill::Poison && (has_integers || nans(buffer, output) > 0)
}

/// Whether a value that the kernel wrote depends on what the buffer held before.
pub fn was_read(buffer: &Buffer, from_poison: &[u8], from_zeros: &[u8]) -> bool {
    from_poison != from_zeros
        && values(buffer, from_poison).zip(values(buffer, from_zeros)).any(|(poisoned, clean)| {
            let was_written = clean.real().abs() > 0.0;
            was_written
                && match poisoned {
                    Number::Real(real) => real.is_nan(),
                    Number::Integer(_) => poisoned != clean,
                }
        })
}

pub fn nans(buffer: &Buffer, bytes: &[u8]) -> usize {
    match buffer.element.uniform() {
        Some(Scalar::Float) => {
            bytes.as_chunks().0.iter().filter(|&&bits| f32::from_le_bytes(bits).is_nan()).count()
        }
        Some(scalar) if !scalar.is_real() => 0,
        _ => values(buffer, bytes).filter(|value| value.real().is_nan()).count(),
    }
}

fn values<'a>(buffer: &'a Buffer, bytes: &'a [u8]) -> impl Iterator<Item = Number> + 'a {
    buffer.element.scalars(bytes.len()).map(|(at, scalar)| scalar.read(&bytes[at..]))
}
