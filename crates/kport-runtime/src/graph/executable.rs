//! An instantiated graph: its nodes in one order that keeps every dependency.
//!
//! A launch gives them to the stream one by one. If the back end can record them as one command, as CUDA's driver can,
//! a graph that is launched again without a change is recorded, and later launches repeat that.

use std::any::Any;
use std::mem::discriminant;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Graph, Node};
use crate::backend::{Command, Launch, Queue, Receipt};
use crate::copy::Call;
use crate::error::{Error, Result, valid};
use crate::handles::{Handle, Handles};
use crate::memory::{HELD_FOR_GRAPHS, Owned};
use crate::operation::Operation;
use crate::session::Session;
use crate::stream::Stream;
use crate::{profile, tuning};

pub static HANDLES: Handles<Mutex<Executable>> = Handles::new(Error::InvalidValue);

pub struct Executable {
    /// Each with whether it is enabled.
    steps: Vec<(Node, bool)>,
    /// Since its last change.
    launches: u32,
    recorded: Option<(Weak<Session>, Arc<dyn Any + Send + Sync>)>,
    /// Launches of one graph do not overlap, whichever their streams.
    last_stream: Weak<Stream>,
}

/// The values of `cudaGraphExecUpdateResult`.
pub enum Mismatch {
    Topology = 2,
    NodeType = 3,
}

/// Notes what a launch leaves allocated, and adds to `used` the memory that must last until the launch ends.
fn track_memory(operation: &Operation, used: &mut Vec<Arc<Owned>>) {
    match operation {
        Operation::Allocate(memory, _) => {
            HELD_FOR_GRAPHS.lock().insert(memory.0, memory.clone());
            used.push(memory.clone());
        }
        Operation::Free(address) => used.extend(HELD_FOR_GRAPHS.lock().remove(address)),
        Operation::Child(graph) => {
            graph.in_order().iter().flatten().for_each(|node| track_memory(&node.operation, used));
        }
        _ => {}
    }
}

impl Executable {
    pub fn new(graph: &Graph) -> Result<Self> {
        let steps = graph.in_order()?.into_iter().map(|node| (node, true)).collect();
        Ok(Executable { steps, launches: 0, recorded: None, last_stream: Weak::new() })
    }

    /// The step that came from this node of the graph, to be changed.
    pub fn step(&mut self, node: Handle) -> Result<&mut (Node, bool)> {
        (self.launches, self.recorded) = (0, None);
        self.steps.iter_mut().find(|(step, _)| step.handle == node).ok_or(Error::InvalidValue)
    }

    pub fn replace(&mut self, node: Handle, operation: Operation) -> Result {
        let (step, _) = self.step(node)?;
        valid(discriminant(&step.operation) == discriminant(&operation))?;
        step.operation = operation;
        Ok(())
    }

    /// Takes the operations of a graph that has the same shape. The error has the first node that differs.
    pub fn update(&mut self, nodes: Vec<Node>) -> std::result::Result<(), (Mismatch, Handle)> {
        if nodes.len() != self.steps.len() {
            return Err((Mismatch::Topology, 0));
        }
        let pairs = std::collections::HashMap::<_, _>::from_iter(
            nodes.iter().zip(&self.steps).map(|(new, (old, _))| (new.handle, old.handle)),
        );
        for (new, (old, _)) in nodes.iter().zip(&self.steps) {
            if !new.dependencies.iter().map(|dependency| &pairs[dependency]).eq(&old.dependencies) {
                return Err((Mismatch::Topology, new.handle));
            }
            if discriminant(&new.operation) != discriminant(&old.operation) {
                return Err((Mismatch::NodeType, new.handle));
            }
        }
        self.steps.iter_mut().zip(nodes).for_each(|((old, _), new)| old.operation = new.operation);
        (self.launches, self.recorded) = (0, None);
        Ok(())
    }

    fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.steps.iter().filter(|(_, is_enabled)| *is_enabled).map(|(node, _)| &node.operation)
    }

    /// For a launch into a stream that captures.
    pub fn as_child(&self) -> Operation {
        let nodes = self.steps.iter().map(|(node, is_enabled)| {
            let operation = if *is_enabled { node.operation.clone() } else { Operation::Empty };
            (node.handle, Node { operation, ..node.clone() })
        });
        Operation::Child(Arc::new(Graph { nodes: Mutex::new(nodes.collect()) }))
    }

    pub fn launch(&mut self, stream: &Arc<Stream>) -> Result {
        let last = std::mem::replace(&mut self.last_stream, Arc::downgrade(stream)).upgrade();
        if let Some(last) = last.filter(|last| !Arc::ptr_eq(last, stream) && last.progress.is_busy()) {
            let end = last.point()?;
            stream.with_turn(|turn| turn.wait_for(&end))?;
        }
        self.launches = self.launches.saturating_add(1);
        if self.launches == 2 && !profile::is_on() && !tuning::capture::is_on() {
            let recorded = stream.session.context.record(&mut |queue| self.replay(&stream.session, queue));
            self.recorded = recorded.map(|recorded| (Arc::downgrade(&stream.session), recorded));
        }
        if let Some((session, recorded)) = &self.recorded
            && session.as_ptr() == Arc::as_ptr(&stream.session)
        {
            stream.with_turn(|turn| turn.submit(Command::Recorded(&**recorded), false))?;
        } else {
            self.operations().try_for_each(|operation| operation.run(stream, Call::InGraph))?;
        }
        // The program may destroy the graph at once, and with it the memory that its nodes allocated.
        let mut owned = Vec::new();
        self.operations().for_each(|operation| track_memory(operation, &mut owned));
        if !owned.is_empty() {
            stream.with_turn(|turn| {
                turn.keep(Box::new(owned));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Fails for an operation that needs the runtime each time that it runs.
    fn replay(&self, session: &Session, queue: &dyn Queue) -> Result {
        let submit = |command: Command| queue.submit(command, &mut Receipt::default());
        self.operations().try_for_each(|operation| match operation {
            Operation::Launch(stored) => {
                let loaded =
                    session.loaded(stored.kernel).filter(|it| it.is_plain()).ok_or(Error::NotSupported)?;
                let arguments = &stored.arguments();
                submit(Command::Launch(Launch { function: &loaded.function, shape: stored.shape, arguments }))
            }
            Operation::Copy(copy) => {
                let is_own = |side: &Option<Arc<crate::memory::Allocation>>| {
                    side.as_ref().is_some_and(|it| it.device.ordinal == session.device.ordinal)
                };
                valid(copy.check()?.iter().all(is_own)).and_then(|()| submit(copy.command()))
            }
            Operation::Fill(fill) => valid(fill.check()?.is_some()).and_then(|()| fill.with_command(submit)),
            Operation::Empty | Operation::Allocate(..) | Operation::Free(_) => Ok(()),
            _ => Err(Error::NotSupported),
        })
    }
}
