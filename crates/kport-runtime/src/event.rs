//! Events, and the time between two of them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::graph::capture::Branch;
use crate::handles::Handles;
use crate::process::IS_IN_CALLBACK;
use crate::stream::{Point, Stream};

pub static HANDLES: Handles<Event> = Handles::new(Error::InvalidResourceHandle);

pub struct Event {
    pub device: &'static Device,
    pub is_timed: bool,
    pub state: Mutex<State>,
}

#[derive(Clone)]
pub enum State {
    Unrecorded,
    Recorded(Record),
    /// It was recorded in a stream that captures a graph, and stands for the nodes that came before.
    Captured(Branch),
}

#[derive(Clone)]
pub struct Record {
    pub point: Point,
    /// How many pauses the session had had.
    pauses: usize,
}

impl Event {
    pub fn record(&self, stream: &Arc<Stream>) -> Result {
        let session = &stream.session;
        require(session.device.ordinal == self.device.ordinal, Error::InvalidResourceHandle)?;
        session.is_timed.fetch_or(self.is_timed, Relaxed);
        let point = stream.with_turn(|turn| turn.mark(self.is_timed))?;
        let record = Record { point, pauses: session.pauses.lock().len() };
        *self.state.lock() = State::Recorded(record);
        Ok(())
    }

    pub fn latest(&self) -> Result<Option<Record>> {
        match self.state.lock().clone() {
            State::Unrecorded => Ok(None),
            State::Recorded(record) => record.point.stream.session.check().map(|()| Some(record)),
            State::Captured(_) => Err(Error::CapturedEvent),
        }
    }

    pub fn query(&self) -> Result {
        self.latest()?.map_or(Ok(()), |record| record.require_reached().and_then(|()| record.settle()))
    }

    pub fn synchronize(&self) -> Result {
        require(!IS_IN_CALLBACK.get(), Error::NotPermitted)?;
        let Some(record) = self.latest()? else { return Ok(()) };
        record.point.stream.session.watch(record.point.marker.wait())?;
        record.settle()
    }

    /// Without the time in which the device waited for a compiler.
    pub fn milliseconds_since(&self, earlier: &Event) -> Result<f64> {
        let is_pair = self.is_timed && earlier.is_timed && self.device.ordinal == earlier.device.ordinal;
        let (Some(start), Some(stop), true) = (earlier.latest()?, self.latest()?, is_pair) else {
            return Err(Error::InvalidResourceHandle);
        };
        start.require_reached().and(stop.require_reached())?;
        let elapsed = stop.point.marker.milliseconds_since(&*start.point.marker)?;
        let pauses =
            stop.point.stream.session.pauses.lock().get(start.pauses..stop.pauses).map(<[_]>::to_vec);
        let mut paused = 0.0;
        for [from, to] in pauses.unwrap_or_default() {
            if to.is_reached()? && stop.point.marker.milliseconds_since(&*to)? >= 0.0 {
                paused +=
                    to.milliseconds_since(&*from)?.min(to.milliseconds_since(&*start.point.marker)?).max(0.0);
            }
        }
        Ok(if paused > 0.0 { (elapsed - paused).max(0.0) } else { elapsed })
    }
}

impl Record {
    fn require_reached(&self) -> Result {
        let Point { stream, position, marker } = &self.point;
        // A marker takes a moment even on an idle queue.
        let outcome = match stream.progress.has_finished(position - 1) {
            true => marker.wait().map(|()| true),
            false => marker.is_reached(),
        };
        require(stream.session.watch(outcome)?, Error::NotReady)
    }

    fn settle(&self) -> Result {
        self.point.stream.reached(self.point.position)?;
        self.point.stream.session.after_wait()
    }
}
