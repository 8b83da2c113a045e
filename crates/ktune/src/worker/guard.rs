//! Guard bands: known bytes on both sides of each buffer, which show a write just outside it.

use ktune_core::spec::Role;
use ktune_core::variant::Buffer;
use ktune_device::BUFFER_GRANULE;
use std::ops::Range;

/// A row of a 16384-wide float matrix, and a multiple of every driver's alignment for sub-buffers.
const BYTES: usize = 64 << 10;

/// Where the buffer lies in its image.
pub fn inside(buffer: &Buffer) -> Range<usize> {
    let start = BYTES + buffer.page_offset;
    start..start + buffer.bytes
}

/// The spec's argument `index`, zeroed, between its guards.
pub fn image(buffer: &Buffer, index: usize) -> Vec<u8> {
    let mut image = vec![0; (inside(buffer).end + BYTES).next_multiple_of(BUFFER_GRANULE)];
    for at in outside(buffer, image.len()) {
        image[at] = pattern(buffer, index, at);
    }
    image
}

/// Describes the first change to a guard.
pub fn breach(buffer: &Buffer, index: usize, image: &[u8]) -> Option<String> {
    let at = outside(buffer, image.len()).find(|&at| image[at] != pattern(buffer, index, at))?;
    let element = (at as i64 - inside(buffer).start as i64).div_euclid(buffer.element.bytes as i64);
    let (name, length) = (&buffer.name, buffer.bytes / buffer.element.bytes);
    Some(format!("it wrote to {name}[{element}], and `{name}` has {length} elements"))
}

fn outside(buffer: &Buffer, image_bytes: usize) -> impl Iterator<Item = usize> {
    (0..inside(buffer).start).chain(inside(buffer).end..image_bytes)
}

fn pattern(buffer: &Buffer, index: usize, at: usize) -> u8 {
    match buffer.role {
        // Large as any type, and negative in every other word, so that neither `min` nor `max` ignores it.
        _ if buffer.has_other_guards => {
            [0x41, 0x41, 0x41, 0x41, 0xc1, 0xc1, 0xc1, 0xc1, 0x41, 0x41, 0x41, 0x41][at % 12]
        }
        // NaN as any floating-point type, so that a read outside an input spoils the output.
        Role::Input => [0xc5, 0x7f, 0xfd, 0x7f][at % 4],
        // Tiny as a float, so that `+=` changes it; varied, so that a copy of a neighbour does.
        Role::Output | Role::Scratch => 0x11 + (index % 23 + at % 7) as u8,
    }
}
