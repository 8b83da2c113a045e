//! Copies and fills.

use std::ptr::null;
use std::sync::Arc;

use super::blocks::{Block, Residence};
use super::queue::Parts;
use crate::backend::{Extent, Rows};
use crate::copy::{fill_on_host, on_host};
use crate::error::Result;

/// One side of a copy. It has no block if the host can use it directly.
struct Side {
    rows: Rows,
    block: Option<Arc<Block>>,
}

impl Side {
    fn new(parts: &Parts, rows: Rows) -> Result<Self> {
        let context = &parts.queue.context;
        let block = context.blocks.at(rows.first).filter(|block| !block.is_on_host());
        if let Some(block) = block.as_ref().filter(|block| block.residence == Residence::Migrating) {
            context.migration.lend(block, &parts.queue.line)?;
        }
        Ok(Side { rows, block })
    }

    /// Within the block.
    fn offset(&self, y: usize, z: usize) -> usize {
        self.block.as_ref().map_or(0, |block| self.rows.row(y, z) - block.start)
    }
}

pub fn copy(parts: &mut Parts, to: Rows, from: Rows, extent: Extent) -> Result {
    let (target, source) = (Side::new(parts, to)?, Side::new(parts, from)?);
    let end = |rows: Rows| rows.first + rows.span(extent).unwrap_or_default();
    match (&target.block, &source.block) {
        (None, None) if parts.queue.was_idle() => on_host(to, from, extent),
        (None, None) => parts.add_step(move || on_host(to, from, extent))?,
        // OpenCL refuses ranges that overlap.
        (Some(_), Some(_)) if to.first < end(from) && from.first < end(to) => {
            let mut staging = vec![0u8; extent.bytes()];
            let host = Side { rows: Rows::packed(staging.as_mut_ptr() as usize, extent), block: None };
            parts.needs.push(Box::new(staging));
            enqueue(parts, &host, &source, extent)?;
            enqueue(parts, &target, &host, extent)?;
        }
        _ => enqueue(parts, &target, &source, extent)?,
    }
    Ok(())
}

fn enqueue(parts: &mut Parts, to: &Side, from: &Side, extent: Extent) -> Result {
    for z in 0..extent.depth {
        // OpenCL refuses some rectangles, such as two pitches within one buffer.
        if extent.height > 1 && slice(parts, to, from, z, extent) == Some(0) {
            continue;
        }
        for y in 0..extent.height {
            let status = row(parts, to, from, (y, z), extent.width);
            parts.queue.context.driver.check(status, "a copy")?;
        }
    }
    Ok(())
}

fn row(parts: &mut Parts, to: &Side, from: &Side, (y, z): (usize, usize), bytes: usize) -> Option<i32> {
    let (target, source) = (to.offset(y, z), from.offset(y, z));
    parts.enqueue(|queue, event| match (&to.block, &from.block) {
        (Some(to), Some(from)) => cl!(clEnqueueCopyBuffer(
            queue,
            from.buffer(),
            to.buffer(),
            source,
            target,
            bytes,
            0,
            null(),
            event
        )),
        (Some(to), None) => cl!(clEnqueueWriteBuffer(
            queue,
            to.buffer(),
            0,
            target,
            bytes,
            from.rows.row(y, z) as _,
            0,
            null(),
            event
        )),
        (None, from) => cl!(clEnqueueReadBuffer(
            queue,
            from.as_ref()?.buffer(),
            0,
            source,
            bytes,
            to.rows.row(y, z) as _,
            0,
            null(),
            event
        )),
    })
}

#[rustfmt::skip]
fn slice(parts: &mut Parts, to: &Side, from: &Side, z: usize, extent: Extent) -> Option<i32> {
    let triples = [[to.offset(0, z), 0, 0], [from.offset(0, z), 0, 0], [extent.width, extent.height, 1]];
    let [target, source, region] = triples.each_ref().map(|triple| triple.as_ptr());
    let (to_pitch, from_pitch) = (to.rows.pitch, from.rows.pitch);
    parts.enqueue(|queue, event| match (&to.block, &from.block) {
        (Some(to), Some(from)) => cl!(clEnqueueCopyBufferRect(
            queue, from.buffer(), to.buffer(), source, target, region, from_pitch, 0, to_pitch, 0, 0, null(), event
        )),
        (Some(to), None) => cl!(clEnqueueWriteBufferRect(
            queue, to.buffer(), 0, target, source, region, to_pitch, 0, from_pitch, 0, from.rows.row(0, z) as _,
            0, null(), event
        )),
        (None, from) => cl!(clEnqueueReadBufferRect(
            queue, from.as_ref()?.buffer(), 0, source, target, region, from_pitch, 0, to_pitch, 0,
            to.rows.row(0, z) as _, 0, null(), event
        )),
    })
}

pub fn fill(parts: &mut Parts, to: Rows, extent: Extent, pattern: &[u8]) -> Result {
    let target = Side::new(parts, to)?;
    let Some(block) = &target.block else {
        let pattern = pattern.to_vec();
        let fill = move || fill_on_host(to, extent, &pattern);
        return if parts.queue.was_idle() {
            fill();
            Ok(())
        } else {
            parts.add_step(fill)
        };
    };
    if extent.height * extent.depth > 1 {
        // OpenCL fills no rectangles, so one slice is copied into each.
        let slice = pattern.repeat(extent.width * extent.height / pattern.len());
        let rows = Rows { first: slice.as_ptr() as usize, pitch: extent.width, slice: 0 };
        parts.needs.push(Box::new(slice));
        return enqueue(parts, &target, &Side { rows, block: None }, extent);
    }
    // A longer pattern is faster.
    let (offset, wide) = (target.offset(0, 0), pattern.repeat(16 / pattern.len()));
    let step = [16, 4]
        .into_iter()
        .find(|&step| (offset | extent.width).is_multiple_of(step))
        .unwrap_or(pattern.len());
    let status = parts.enqueue(|queue, event| {
        cl!(clEnqueueFillBuffer(
            queue,
            block.buffer(),
            wide.as_ptr().cast(),
            step,
            offset,
            extent.width,
            0,
            null(),
            event
        ))
    });
    parts.queue.context.driver.check(status, "a memset")
}
