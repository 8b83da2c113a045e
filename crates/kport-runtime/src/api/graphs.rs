//! Capturing, inspecting, instantiating and launching graphs. `graph_nodes.rs` has what is particular to each kind of
//! node.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::fmt::Write;

use parking_lot::Mutex;

use super::graph_nodes::kind;
use super::{Out, list, stream, unless_exited};
use crate::backend::Address;
use crate::error::{Error, Result, require, valid};
use crate::graph::executable::{self, Executable};
use crate::graph::{self, Graph, HANDLES, OWNERS, capture};
use crate::handles::Handle;
use crate::operation::Operation;

/// `cudaGraphExecUpdateResultInfo`
#[repr(C)]
struct UpdateResult {
    result: u32,
    node: Handle,
    from_node: Handle,
}

thread_local! {
    static CAPTURE_MODE: Cell<u32> = const { Cell::new(0) };
    /// What the last `cudaStreamGetCaptureInfo` pointed to.
    static DEPENDENCIES: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

/// With a null array, it only counts. Otherwise entries beyond the last are null.
fn give(handles: &[Handle], array: *mut Handle, count: Option<&mut usize>) -> Result {
    let count = count.ok_or(Error::InvalidValue)?;
    if array.is_null() {
        *count = handles.len();
        return Ok(());
    }
    // SAFETY: the program promises room for `count`.
    (0..*count).for_each(|index| unsafe { array.add(index).write(handles.get(index).copied().unwrap_or(0)) });
    *count = handles.len().min(*count);
    Ok(())
}

/// Edges have no properties but the usual ones, which are zeros.
fn clear_edge_data(data: *mut u64, count: Option<&usize>) {
    if let Some(&count) = count.filter(|_| !data.is_null()) {
        // SAFETY: the program promises room for `count` of them, which have 8 bytes.
        unsafe { data.cast::<u8>().write_bytes(0, 8 * count) };
    }
}

fn nodes_where(graph: &Graph, is_wanted: impl Fn(&graph::Node) -> bool) -> Vec<Handle> {
    graph.nodes.lock().values().filter(|node| is_wanted(node)).map(|node| node.handle).collect()
}

/// Gives `edit` the dependencies of each edge's second node, and its first node.
fn edit_edges(
    graph: Handle,
    from: *const Handle,
    to: *const Handle,
    count: usize,
    edit: fn(&mut Vec<Handle>, Handle) -> Result,
) -> Result {
    let graph = HANDLES.get(graph)?;
    let mut nodes = graph.nodes.lock();
    list(from, count)?.iter().zip(list(to, count)?).try_for_each(|(from, to)| {
        valid(from != to && nodes.contains_key(from))?;
        edit(&mut nodes.get_mut(to).ok_or(Error::InvalidValue)?.dependencies, *from)
    })
}

/// Gives the values of `cudaStreamCaptureStatus`.
fn status(branch: &Option<capture::Branch>) -> u32 {
    branch.as_ref().map_or(0, |branch| 1 + u32::from(branch.capture.is_invalid()))
}

fn instantiate(graph: Handle, flags: u64) -> Result<Handle> {
    const DEVICE_LAUNCH: u64 = 4;
    if flags & DEVICE_LAUNCH != 0 {
        return Err(Error::NotSupported.because("device code cannot launch a graph"));
    }
    Ok(executable::HANDLES.add(Mutex::new(Executable::new(&*HANDLES.get(graph)?)?)))
}

api!(
    fn cudaStreamBeginCapture(handle: Handle, mode: u32) -> Result {
        let (stream, graph) = (valid(mode <= 2).and(stream(handle))?, HANDLES.add(Graph::default()));
        capture::begin(&stream, graph, Vec::new()).inspect_err(|_| drop(HANDLES.remove(graph)))
    }

    fn cudaStreamBeginCaptureToGraph(
        handle: Handle,
        graph: Handle,
        dependencies: *const Handle,
        _data: Address,
        count: usize,
        mode: u32,
    ) -> Result {
        valid(mode <= 2)?;
        capture::begin(&stream(handle)?, graph, list(dependencies, count)?.into())
    }

    fn cudaStreamEndCapture(handle: Handle, graph: Out<Handle>) -> Result {
        let ended = capture::end(&stream(handle)?);
        graph.offer(ended.unwrap_or(0));
        ended.map(drop)
    }

    fn cudaStreamIsCapturing(handle: Handle, capturing: Out<u32>) -> Result {
        capturing.set(status(&stream(handle)?.branch.lock()))
    }

    fn cudaStreamGetCaptureInfo(
        handle: Handle,
        capturing: Out<u32>,
        id: Out<u64>,
        graph: Out<Handle>,
        dependencies: Out<*const Handle>,
        data: Out<Address>,
        count: Out<usize>,
    ) -> Result {
        let branch = stream(handle)?.branch.lock().clone();
        capturing.set(status(&branch))?;
        if let Some(branch) = branch {
            id.offer(branch.capture.id as u64);
            graph.offer(branch.capture.graph_handle);
            count.offer(branch.dependencies.len());
            data.offer(0);
            dependencies.offer(branch.dependencies.as_ptr());
            DEPENDENCIES.set(branch.dependencies);
        }
        Ok(())
    }

    fn cudaStreamUpdateCaptureDependencies(
        handle: Handle,
        dependencies: *const Handle,
        _data: Address,
        count: usize,
        flags: u32,
    ) -> Result {
        const REPLACE: u32 = 1;
        let (stream, given) = (stream(handle)?, list(dependencies, count)?.to_vec());
        let mut branch = stream.branch.lock();
        let branch = branch.as_mut().ok_or(Error::IllegalState)?;
        branch.dependencies.retain(|_| flags != REPLACE);
        branch.depend_on(&given);
        Ok(())
    }

    /// No call is forbidden to other threads during a capture, so the mode is only remembered.
    fn cudaThreadExchangeStreamCaptureMode(mode: Option<&mut u32>) -> Result {
        mode.filter(|mode| **mode <= 2)
            .map(|mode| *mode = CAPTURE_MODE.replace(*mode))
            .ok_or(Error::InvalidValue)
    }

    fn cudaGraphCreate(graph: Out<Handle>, flags: u32) -> Result {
        graph.set_with(|| valid(flags == 0).map(|()| HANDLES.add(Graph::default())))
    }

    fn cudaGraphDestroy(graph: Handle) -> Result {
        unless_exited(|| HANDLES.remove(graph).map(|graph| graph.destroy()))
    }

    fn cudaGraphClone(clone: Out<Handle>, graph: Handle) -> Result {
        clone.set_with(|| Ok(HANDLES.add(HANDLES.get(graph)?.duplicate())))
    }

    fn cudaGraphNodeFindInClone(node: Out<Handle>, original: Handle, clone: Handle) -> Result {
        node.set(
            *nodes_where(&*HANDLES.get(clone)?, |node| node.original == original)
                .first()
                .ok_or(Error::InvalidValue)?,
        )
    }

    fn cudaGraphDestroyNode(node: Handle) -> Result {
        OWNERS.get(node)?.remove(node)
    }

    fn cudaGraphNodeGetType(node: Handle, node_kind: Out<u32>) -> Result {
        graph::with_node(node, |node| node_kind.set(kind(&node.operation).0))
    }

    fn cudaGraphGetNodes(graph: Handle, nodes: *mut Handle, count: Option<&mut usize>) -> Result {
        give(&nodes_where(&*HANDLES.get(graph)?, |_| true), nodes, count)
    }

    fn cudaGraphGetRootNodes(graph: Handle, nodes: *mut Handle, count: Option<&mut usize>) -> Result {
        give(&nodes_where(&*HANDLES.get(graph)?, |node| node.dependencies.is_empty()), nodes, count)
    }

    fn cudaGraphGetEdges(
        graph: Handle,
        from: *mut Handle,
        to: *mut Handle,
        data: *mut u64,
        count: Option<&mut usize>,
    ) -> Result {
        let (starts, ends): (Vec<_>, Vec<_>) =
            HANDLES.get(graph)?.edges().into_iter().map(|[from, to]| (from, to)).unzip();
        valid(from.is_null() == to.is_null())?;
        clear_edge_data(data, count.as_deref());
        give(&starts, from, count.as_deref().copied().as_mut()).and_then(|()| give(&ends, to, count))
    }

    fn cudaGraphNodeGetDependencies(
        node: Handle,
        nodes: *mut Handle,
        data: *mut u64,
        count: Option<&mut usize>,
    ) -> Result {
        clear_edge_data(data, count.as_deref());
        graph::with_node(node, |node| give(&node.dependencies, nodes, count))
    }

    fn cudaGraphNodeGetDependentNodes(
        node: Handle,
        nodes: *mut Handle,
        data: *mut u64,
        count: Option<&mut usize>,
    ) -> Result {
        clear_edge_data(data, count.as_deref());
        give(&nodes_where(&*OWNERS.get(node)?, |other| other.dependencies.contains(&node)), nodes, count)
    }

    fn cudaGraphAddDependencies(
        graph: Handle,
        from: *const Handle,
        to: *const Handle,
        _data: Address,
        count: usize,
    ) -> Result {
        edit_edges(graph, from, to, count, |known, from| {
            valid(!known.contains(&from)).map(|()| known.push(from))
        })
    }

    fn cudaGraphRemoveDependencies(
        graph: Handle,
        from: *const Handle,
        to: *const Handle,
        _data: Address,
        count: usize,
    ) -> Result {
        edit_edges(graph, from, to, count, |known, from| {
            valid(known.contains(&from)).map(|()| known.retain(|it| *it != from))
        })
    }

    fn cudaGraphDebugDotPrint(graph: Handle, path: *const c_char, _flags: u32) -> Result {
        let (graph, mut text) =
            (valid(!path.is_null()).and(HANDLES.get(graph))?, String::from("digraph {\n"));
        for node in graph.nodes.lock().values() {
            let name = if let Operation::Launch(launch) = &node.operation {
                launch.kernel.name()
            } else {
                kind(&node.operation).1
            };
            _ = writeln!(text, "n{} [label={name:?}];", node.handle);
        }
        text.extend(graph.edges().iter().map(|[from, to]| format!("n{from} -> n{to};\n")));
        // SAFETY: the program promises a string.
        let path = unsafe { CStr::from_ptr(path) }.to_str().map_err(|_| Error::InvalidValue)?;
        std::fs::write(path, text + "}\n").map_err(|_| Error::OperatingSystem)
    }

    fn cudaGraphInstantiate(executable: Out<Handle>, graph: Handle, flags: u64) -> Result {
        executable.set_with(|| instantiate(graph, flags))
    }

    fn cudaGraphInstantiateWithFlags(executable: Out<Handle>, graph: Handle, flags: u64) -> Result {
        executable.set_with(|| instantiate(graph, flags))
    }

    fn cudaGraphExecDestroy(executable: Handle) -> Result {
        unless_exited(|| executable::HANDLES.remove(executable).map(drop))
    }

    fn cudaGraphExecUpdate(executable: Handle, graph: Handle, info: Out<UpdateResult>) -> Result {
        let outcome = executable::HANDLES.get(executable)?.lock().update(HANDLES.get(graph)?.in_order()?);
        let (result, node) = outcome.map_or_else(|(mismatch, node)| (mismatch as u32, node), |()| (0, 0));
        info.offer(UpdateResult { result, node, from_node: 0 });
        require(result == 0, Error::GraphExecUpdateFailure)
    }

    fn cudaGraphNodeSetEnabled(executable: Handle, node: Handle, is_enabled: u32) -> Result {
        executable::HANDLES.get(executable)?.lock().step(node).map(|step| step.1 = is_enabled != 0)
    }

    fn cudaGraphNodeGetEnabled(executable: Handle, node: Handle, is_enabled: Out<u32>) -> Result {
        is_enabled.set(executable::HANDLES.get(executable)?.lock().step(node)?.1.into())
    }

    fn cudaGraphUpload(executable: Handle, handle: Handle) -> Result {
        executable::HANDLES.get(executable).and(stream(handle)).map(drop)
    }

    fn cudaGraphLaunch(executable: Handle, handle: Handle) -> Result {
        let (stream, executable) = (stream(handle)?, executable::HANDLES.get(executable)?);
        let mut executable = executable.lock();
        if capture::is_active(&stream)? {
            capture::add(&stream, executable.as_child())
        } else {
            executable.launch(&stream)
        }
    }

    /// A graph's memory goes back when the graph does, so nothing is left to trim.
    fn cudaDeviceGraphMemTrim(ordinal: i32) -> Result {
        crate::device::number(ordinal).map(drop)
    }
);
