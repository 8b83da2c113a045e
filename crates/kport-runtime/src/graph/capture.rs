//! Stream capture: what streams are given becomes nodes of a graph, and does not run.
//!
//! Each capturing stream is a branch, which knows the nodes that its next operation depends on. An event that is
//! recorded there remembers them. A stream that waits for such an event adds them to its own, and so joins the capture.
//! At the end, the first stream must have waited for all the others.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::Graph;
use crate::error::{Error, Result, require};
use crate::handles::{self, Handle};
use crate::operation::Operation;
use crate::session::Session;
use crate::stream::{Kind, Stream};

pub struct Capture {
    pub id: Handle,
    pub graph: Arc<Graph>,
    pub graph_handle: Handle,
    /// The one that began it comes first. Empty once it has ended.
    streams: Mutex<Vec<Arc<Stream>>>,
    /// Why it can no longer give a graph.
    failure: Mutex<Option<Error>>,
}

#[derive(Clone)]
pub struct Branch {
    pub capture: Arc<Capture>,
    pub dependencies: Vec<Handle>,
}

impl Capture {
    pub fn is_invalid(&self) -> bool {
        self.failure.lock().is_some()
    }

    fn fail(&self, error: Error) -> Error {
        self.failure.lock().get_or_insert(error);
        error
    }
}

pub fn begin(stream: &Arc<Stream>, graph_handle: Handle, dependencies: Vec<Handle>) -> Result {
    require(stream.kind != Kind::Default, Error::StreamCaptureUnsupported)?;
    let (graph, mut branch) = (super::HANDLES.get(graph_handle)?, stream.branch.lock());
    require(branch.is_none(), Error::IllegalState)?;
    let streams = Mutex::new(vec![stream.clone()]);
    let capture =
        Arc::new(Capture { id: handles::fresh(), graph, graph_handle, streams, failure: Mutex::default() });
    let mut captures = stream.session.captures.lock();
    captures.push(capture.clone());
    stream.session.is_capturing.store(true, Relaxed);
    *branch = Some(Branch { capture, dependencies });
    Ok(())
}

/// Gives the graph's handle.
pub fn end(stream: &Arc<Stream>) -> Result<Handle> {
    let Branch { capture, dependencies } = stream.branch.lock().clone().ok_or(Error::IllegalState)?;
    if !capture.streams.lock().first().is_some_and(|first| Arc::ptr_eq(first, stream)) {
        return Err(capture.fail(Error::StreamCaptureUnmatched));
    }
    let streams = std::mem::take(&mut *capture.streams.lock());
    let branches = Vec::from_iter(streams.iter().filter_map(|stream| stream.branch.lock().take()));
    let mut captures = stream.session.captures.lock();
    captures.retain(|other| other.id != capture.id);
    stream.session.is_capturing.store(!captures.is_empty(), Relaxed);
    let joined = with_ancestors(&capture.graph, dependencies);
    let failure = match capture.is_invalid() {
        true => Error::StreamCaptureInvalidated,
        false if branches.iter().flat_map(|it| &it.dependencies).all(|it| joined.contains(it)) => {
            return Ok(capture.graph_handle);
        }
        false => Error::StreamCaptureUnjoined,
    };
    _ = super::HANDLES.remove(capture.graph_handle).map(|graph| graph.destroy());
    Err(failure)
}

fn with_ancestors(graph: &Graph, mut pending: Vec<Handle>) -> BTreeSet<Handle> {
    let (nodes, mut found) = (graph.nodes.lock(), BTreeSet::new());
    while let Some(handle) = pending.pop() {
        if found.insert(handle) {
            pending.extend(nodes.get(&handle).iter().flat_map(|node| &node.dependencies));
        }
    }
    found
}

/// Fails for the default stream while a stream that it would wait for captures.
pub fn is_active(stream: &Stream) -> Result<bool> {
    if !stream.session.is_capturing.load(Relaxed) {
        return Ok(false);
    }
    if stream.kind == Kind::Default {
        let captures = stream.session.captures.lock().clone();
        let blocks =
            |capture: &&Arc<Capture>| capture.streams.lock().iter().any(|it| it.kind == Kind::Blocking);
        return captures
            .iter()
            .find(blocks)
            .map_or(Ok(false), |capture| Err(capture.fail(Error::StreamCaptureImplicit)));
    }
    Ok(stream.branch.lock().is_some())
}

/// For a call that waits for a stream or asks about its progress. It ends a capture there.
pub fn forbid(stream: &Stream) -> Result {
    let branch = is_active(stream)?.then(|| stream.branch.lock().clone()).flatten();
    branch.map_or(Ok(()), |branch| Err(branch.capture.fail(Error::StreamCaptureUnsupported)))
}

/// The same for a call that waits for the whole device.
pub fn forbid_all(session: &Session) -> Result {
    let captures = session.captures.lock();
    captures.iter().for_each(|capture| _ = capture.fail(Error::StreamCaptureUnsupported));
    require(captures.is_empty(), Error::StreamCaptureUnsupported)
}

pub fn add(stream: &Stream, operation: Operation) -> Result {
    let mut branch = stream.branch.lock();
    let Branch { capture, dependencies } = branch.as_mut().ok_or(Error::IllegalState)?;
    require(!capture.is_invalid(), Error::StreamCaptureInvalidated)?;
    *dependencies = vec![capture.graph.add(dependencies, operation)?];
    Ok(())
}

/// Makes the stream's next operation depend on the nodes of another branch too.
pub fn join(stream: &Arc<Stream>, other: Branch) -> Result {
    let capture = other.capture.clone();
    if stream.kind == Kind::Default {
        return Err(capture.fail(Error::StreamCaptureImplicit));
    }
    require(!capture.streams.lock().is_empty(), Error::CapturedEvent)?;
    match &mut *stream.branch.lock() {
        Some(own) if own.capture.id != capture.id => {
            own.capture.fail(Error::StreamCaptureMerge);
            return Err(capture.fail(Error::StreamCaptureMerge));
        }
        Some(own) => own.depend_on(&other.dependencies),
        empty => {
            capture.streams.lock().push(stream.clone());
            *empty = Some(other);
        }
    }
    Ok(())
}

impl Branch {
    pub fn depend_on(&mut self, nodes: &[Handle]) {
        for node in nodes {
            if !self.dependencies.contains(node) {
                self.dependencies.push(*node);
            }
        }
    }
}
