//! Copies and fills: what is valid, and when the call waits. Each is a box of rows; a plain one has a single row.

use std::sync::Arc;

use crate::backend::{Command, Extent, MemoryKind, Rows};
use crate::error::{Error, Result, require, valid};
use crate::memory::{self, Allocation};
use crate::profile;
use crate::stream::{Stream, Turn};

/// A larger source in pageable memory is not staged if the stream is idle: the call makes the copy instead.
const ALWAYS_STAGED_BYTES: usize = 1 << 20;

/// `cudaMemcpyKind`
pub type Direction = u32;
pub const HOST_TO_HOST: Direction = 0;
pub const HOST_TO_DEVICE: Direction = 1;
pub const DEVICE_TO_HOST: Direction = 2;
pub const DEVICE_TO_DEVICE: Direction = 3;
pub const INFERRED: Direction = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Synchronous,
    Asynchronous,
    /// It has been stored, so the program's memory is read when the copy runs.
    InGraph,
}

#[derive(Clone, Copy)]
pub struct Copy {
    pub to: Rows,
    pub from: Rows,
    pub extent: Extent,
    pub direction: Direction,
}

#[derive(Clone, Copy)]
pub struct Fill {
    pub to: Rows,
    pub extent: Extent,
    /// Its lowest `element_bytes` are repeated.
    pub value: u32,
    pub element_bytes: usize,
}

/// The allocation that holds one whole side. `None` for pageable memory.
fn side(rows: Rows, extent: Extent) -> Result<Option<Arc<Allocation>>> {
    valid(rows.first != 0)?;
    require(extent.height == 1 || rows.pitch >= extent.width, Error::InvalidPitchValue)?;
    let span = rows.span(extent).ok_or(Error::InvalidValue)?;
    let found = memory::find(rows.first);
    valid(found.as_ref().is_none_or(|it| span <= it.start + it.bytes - rows.first)).map(|()| found)
}

fn is_on_device(side: &Option<Arc<Allocation>>) -> bool {
    side.as_ref().is_some_and(|allocation| allocation.kind == MemoryKind::Device)
}

/// The allocation, if the stream's queue cannot use it.
fn foreign(side: &Option<Arc<Allocation>>, stream: &Stream) -> Option<Arc<Allocation>> {
    let is_foreign = |it: &Arc<Allocation>| {
        it.device.ordinal != stream.session.device.ordinal
            && !it.device.context().is_ok_and(|context| stream.session.context.reaches(&*context))
    };
    side.clone().filter(|it| it.kind == MemoryKind::Device && is_foreign(it))
}

/// Host memory that holds a box between two steps of a copy.
struct Staging(Vec<u8>);

impl Staging {
    fn new(extent: Extent) -> Result<(Self, Rows)> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(extent.bytes()).map_err(|_| Error::MemoryAllocation)?;
        let rows = Rows::packed(bytes.as_mut_ptr() as usize, extent);
        Ok((Staging(bytes), rows))
    }
}

impl Copy {
    pub fn line(to: usize, from: usize, bytes: usize, direction: Direction) -> Self {
        let extent = Extent::line(bytes);
        Copy { to: Rows::packed(to, extent), from: Rows::packed(from, extent), extent, direction }
    }

    /// Gives the allocations of the target and of the source.
    pub fn check(&self) -> Result<[Option<Arc<Allocation>>; 2]> {
        require(self.direction <= INFERRED, Error::InvalidMemcpyDirection)?;
        if self.extent.bytes() == 0 {
            return Ok([None, None]);
        }
        let [to, from] = [side(self.to, self.extent)?, side(self.from, self.extent)?];
        valid(to.is_some() || !matches!(self.direction, HOST_TO_DEVICE | DEVICE_TO_DEVICE))?;
        valid(from.is_some() || !matches!(self.direction, DEVICE_TO_HOST | DEVICE_TO_DEVICE))?;
        Ok([to, from])
    }

    /// The same bytes, as one row if they have no gaps.
    pub fn command(&self) -> Command<'static> {
        let is_packed = self.to.is_packed(self.extent) && self.from.is_packed(self.extent);
        let extent = if is_packed { Extent::line(self.extent.bytes()) } else { self.extent };
        Command::Copy { to: self.to, from: self.from, extent }
    }

    pub fn run(mut self, stream: &Arc<Stream>, call: Call) -> Result {
        let [to, from] = self.check()?;
        if self.extent.bytes() == 0 {
            return Ok(());
        }
        // The program may reuse a pageable source, and may read a pageable target, as soon as the call returns.
        let is_staged = stream.session.context.stages_pageable_memory();
        let stages = call == Call::Asynchronous
            && !is_staged
            && from.is_none()
            && to.is_some()
            && (self.extent.bytes() <= ALWAYS_STAGED_BYTES || !stream.session.is_idle());
        let has_read_source = stages || is_staged && is_on_device(&to);
        let waits = match call {
            Call::InGraph => false,
            _ if to.is_none() => true,
            _ if from.is_none() => !has_read_source,
            Call::Asynchronous => false,
            Call::Synchronous => !is_on_device(&to) || !is_on_device(&from),
        };
        let mut kept = Vec::new();
        if stages {
            let (staging, rows) = Staging::new(self.extent)?;
            on_host(rows, self.from, self.extent);
            self.from = rows;
            kept.push(staging);
        }
        let name = match (is_on_device(&from), is_on_device(&to)) {
            (true, true) => "device to device",
            (true, false) => "device to host",
            (false, true) => "host to device",
            (false, false) => "host to host",
        };
        stream.with_turn(|turn| {
            let outcome = self.submit(turn, [foreign(&to, stream), foreign(&from, stream)], name, &mut kept);
            kept.into_iter().for_each(|staging| turn.keep(Box::new(staging.0)));
            outcome
        })?;
        if waits { stream.wait().and_then(|()| stream.session.after_wait()) } else { Ok(()) }
    }

    /// Another device's memory passes through the host, in steps that the stream orders.
    fn submit(
        mut self,
        turn: &mut Turn,
        [foreign_target, foreign_source]: [Option<Arc<Allocation>>; 2],
        name: &'static str,
        kept: &mut Vec<Staging>,
    ) -> Result {
        let (extent, mut last_step) = (self.extent, None);
        if let Some(source) = foreign_source {
            let (staging, rows) = Staging::new(extent)?;
            kept.push(staging);
            turn.submit(
                exchange(&source, std::mem::replace(&mut self.from, rows), rows, extent, true)?,
                false,
            )?;
        }
        if let Some(target) = foreign_target {
            let (staging, rows) = Staging::new(extent)?;
            kept.push(staging);
            last_step = Some(exchange(&target, std::mem::replace(&mut self.to, rows), rows, extent, false)?);
        }
        profile::submit(turn, self.command(), "copy", name, extent.bytes())?;
        last_step.map_or(Ok(()), |step| turn.submit(step, false).map(drop))
    }
}

/// A step that moves rows between a device and the host, without that device's queues.
fn exchange(
    owner: &Allocation,
    device: Rows,
    host: Rows,
    extent: Extent,
    reads: bool,
) -> Result<Command<'static>> {
    let session = owner.device.default_stream()?.session.clone();
    let extent = if device.is_packed(extent) { Extent::line(extent.bytes()) } else { extent };
    Ok(Command::Host(Box::new(move |_| {
        let outcome = extent.rows().try_for_each(|(y, z)| {
            // SAFETY: the stream keeps the staging memory until this step has ended.
            let bytes = unsafe { memory::host_bytes(host.row(y, z), extent.width) };
            if reads {
                session.context.read(device.row(y, z), bytes)
            } else {
                session.context.write(device.row(y, z), bytes)
            }
        });
        // No caller is left to tell.
        _ = outcome.map_err(|error| session.set_fault(error));
    })))
}

/// Both sides are memory that the host can use.
pub fn on_host(to: Rows, from: Rows, extent: Extent) {
    for (y, z) in extent.rows() {
        // SAFETY: the program named these rows.
        unsafe { std::ptr::copy(from.row(y, z) as *const u8, to.row(y, z) as *mut u8, extent.width) };
    }
}

/// Likewise.
pub fn fill_on_host(to: Rows, extent: Extent, pattern: &[u8]) {
    for (y, z) in extent.rows() {
        // SAFETY: the program named these rows.
        let row = unsafe { memory::host_bytes(to.row(y, z), extent.width) };
        match pattern {
            [byte] => row.fill(*byte),
            &[a, b, c, d] => row.as_chunks_mut().0.fill([a, b, c, d]),
            _ => row.chunks_exact_mut(pattern.len()).for_each(|element| element.copy_from_slice(pattern)),
        }
    }
}

impl Fill {
    pub fn check(&self) -> Result<Option<Arc<Allocation>>> {
        valid(matches!(self.element_bytes, 1 | 2 | 4) && self.to.first.is_multiple_of(self.element_bytes))?;
        if self.extent.bytes() == 0 {
            return Ok(None);
        }
        side(self.to, self.extent)?.ok_or(Error::InvalidValue).map(Some)
    }

    pub fn with_command<T>(&self, work: impl FnOnce(Command) -> T) -> T {
        let extent =
            if self.to.is_packed(self.extent) { Extent::line(self.extent.bytes()) } else { self.extent };
        work(Command::Fill { to: self.to, extent, pattern: &self.value.to_le_bytes()[..self.element_bytes] })
    }

    pub fn run(self, stream: &Arc<Stream>, call: Call) -> Result {
        let target = self.check()?;
        if target.is_none() {
            return Ok(());
        }
        if foreign(&target, stream).is_some() {
            let (staging, from) = Staging::new(self.extent)?;
            fill_on_host(from, self.extent, &self.value.to_le_bytes()[..self.element_bytes]);
            let outcome = Copy { to: self.to, from, extent: self.extent, direction: INFERRED }
                .run(stream, Call::Synchronous);
            drop(staging);
            return outcome;
        }
        let bytes = self.extent.bytes();
        stream.with_turn(|turn| {
            self.with_command(|command| profile::submit(turn, command, "copy", "memset", bytes))
        })?;
        if call == Call::Synchronous && !is_on_device(&target) {
            stream.wait().and_then(|()| stream.session.after_wait())?;
        }
        Ok(())
    }
}
