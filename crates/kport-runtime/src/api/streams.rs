//! Streams, events and host functions.

use std::ffi::c_void;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Out, Status, stream, unless_exited};
use crate::backend::Address;
use crate::copy::Call;
use crate::device;
use crate::error::{Error, Result, require, valid};
use crate::event::{self, Event, State};
use crate::graph::capture;
use crate::handles::Handle;
use crate::operation::{self, HostFunction, Operation};
use crate::stream::{HANDLES, Kind, Stream};

const NON_BLOCKING: u32 = 1;
const DISABLE_TIMING: u32 = 2;
/// Under capture, the call becomes a node rather than an edge.
const EXTERNAL: u32 = 1;

type Callback = extern "C" fn(Handle, Status, *mut c_void);

fn create_stream(flags: u32, priority: i32) -> Result<Handle> {
    valid(flags <= NON_BLOCKING)?;
    let session = device::session()?;
    let [least, greatest] = session.context.priorities()?;
    let kind = if flags == NON_BLOCKING { Kind::NonBlocking } else { Kind::Blocking };
    let stream = Stream::new(&session, kind, priority.clamp(greatest, least))?;
    Ok(HANDLES.insert(stream.id, stream))
}

fn create_event(flags: u32) -> Result<Handle> {
    valid(flags < 4)?;
    let (device, state) = (device::session()?.device, Mutex::new(State::Unrecorded));
    Ok(event::HANDLES.add(Event { device, is_timed: flags & DISABLE_TIMING == 0, state }))
}

fn record(event: Arc<Event>, stream: &Arc<Stream>, flags: u32) -> Result {
    let branch = capture::is_active(stream)?.then(|| stream.branch.lock().clone()).flatten();
    match branch.filter(|_| flags != EXTERNAL) {
        Some(branch) => *event.state.lock() = State::Captured(branch),
        None => Operation::Record(event).submit(stream, Call::Asynchronous)?,
    }
    Ok(())
}

api!(
    fn cudaStreamCreate(stream: Out<Handle>) -> Result {
        stream.set_with(|| create_stream(0, 0))
    }

    fn cudaStreamCreateWithFlags(stream: Out<Handle>, flags: u32) -> Result {
        stream.set_with(|| create_stream(flags, 0))
    }

    fn cudaStreamCreateWithPriority(stream: Out<Handle>, flags: u32, priority: i32) -> Result {
        stream.set_with(|| create_stream(flags, priority))
    }

    fn cudaStreamDestroy(handle: Handle) -> Result {
        unless_exited(|| HANDLES.remove(handle).map(|stream| stream.destroy()))
    }

    fn cudaStreamGetFlags(handle: Handle, flags: Out<u32>) -> Result {
        flags.set(if stream(handle)?.kind == Kind::NonBlocking { NON_BLOCKING } else { 0 })
    }

    fn cudaStreamGetPriority(handle: Handle, priority: Out<i32>) -> Result {
        priority.set(stream(handle)?.priority)
    }

    fn cudaStreamGetId(handle: Handle, id: Out<u64>) -> Result {
        id.set(stream(handle)?.id as u64)
    }

    fn cudaStreamGetDevice(handle: Handle, ordinal: Out<i32>) -> Result {
        ordinal.set(stream(handle)?.session.device.ordinal)
    }

    fn cudaDeviceGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) -> Result {
        let range = device::session()?.context.priorities()?;
        least.offer(range[0]);
        greatest.offer(range[1]);
        Ok(())
    }

    fn cudaStreamSetAttribute(handle: Handle, _attribute: u32, value: Address) -> Result {
        stream(handle).and(valid(value != 0))
    }

    fn cudaStreamSynchronize(handle: Handle) -> Result {
        let stream = stream(handle)?;
        capture::forbid(&stream).and_then(|()| stream.synchronize())
    }

    fn cudaStreamQuery(handle: Handle) -> Result {
        let stream = stream(handle)?;
        capture::forbid(&stream).and_then(|()| stream.query())
    }

    fn cudaStreamWaitEvent(handle: Handle, event: Handle, flags: u32) -> Result {
        let (stream, event) = (stream(handle)?, event::HANDLES.get(event)?);
        valid(flags <= EXTERNAL)?;
        let state = event.state.lock().clone();
        match state {
            State::Captured(branch) if flags != EXTERNAL => capture::join(&stream, branch),
            State::Unrecorded if flags != EXTERNAL => Ok(()),
            _ => {
                require(flags == EXTERNAL || !capture::is_active(&stream)?, Error::StreamCaptureIsolation)?;
                Operation::Wait(event).submit(&stream, Call::Asynchronous)
            }
        }
    }

    fn cudaLaunchHostFunc(handle: Handle, function: Option<HostFunction>, data: Address) -> Result {
        Operation::Host(function.ok_or(Error::InvalidValue)?, data)
            .submit(&stream(handle)?, Call::Asynchronous)
    }

    fn cudaStreamAddCallback(
        handle: Handle,
        callback: Option<Callback>,
        data: Address,
        flags: u32,
    ) -> Result {
        let (stream, callback) =
            (stream(handle)?, callback.filter(|_| flags == 0).ok_or(Error::InvalidValue)?);
        capture::forbid(&stream)?;
        operation::on_host(&stream, move |earlier| {
            callback(handle, earlier.err().map_or(0, |it| it as Status), data as _)
        })
    }

    fn cudaEventCreate(event: Out<Handle>) -> Result {
        event.set_with(|| create_event(0))
    }

    fn cudaEventCreateWithFlags(event: Out<Handle>, flags: u32) -> Result {
        event.set_with(|| create_event(flags))
    }

    fn cudaEventDestroy(event: Handle) -> Result {
        unless_exited(|| event::HANDLES.remove(event).map(drop))
    }

    fn cudaEventRecord(event: Handle, handle: Handle) -> Result {
        record(event::HANDLES.get(event)?, &stream(handle)?, 0)
    }

    fn cudaEventRecordWithFlags(event: Handle, handle: Handle, flags: u32) -> Result {
        valid(flags <= EXTERNAL)?;
        record(event::HANDLES.get(event)?, &stream(handle)?, flags)
    }

    fn cudaEventQuery(event: Handle) -> Result {
        device::all().and_then(|_| event::HANDLES.get(event)?.query())
    }

    fn cudaEventSynchronize(event: Handle) -> Result {
        device::all().and_then(|_| event::HANDLES.get(event)?.synchronize())
    }

    fn cudaEventElapsedTime(milliseconds: Out<f32>, start: Handle, stop: Handle) -> Result {
        device::all()?;
        milliseconds.set_with(|| {
            Ok(event::HANDLES.get(stop)?.milliseconds_since(&*event::HANDLES.get(start)?)? as f32)
        })
    }
);
