//! Adding each kind of node to a graph, and reading and changing its parameters there or in an instantiated graph.

use super::copies::{self, Parameters as CopyParameters};
use super::kernels::{self, Configuration, Sizes};
use super::{Out, given, list, pools};
use crate::backend::{Address, Extent, Rows};
use crate::copy::{Copy, Direction, Fill};
use crate::error::{Error, Result, valid};
use crate::graph::{self, HANDLES, executable};
use crate::handles::Handle;
use crate::operation::{HostFunction, Operation, StoredLaunch};
use crate::{device, event, launch, module};

/// `cudaKernelNodeParams`
#[repr(C)]
struct KernelParameters {
    function: Address,
    grid: Sizes,
    block: Sizes,
    shared_bytes: u32,
    arguments: *const *const u8,
    extra: Address,
}

/// `cudaMemsetParams`
#[repr(C)]
struct FillParameters {
    first: Address,
    pitch: usize,
    value: u32,
    element_bytes: u32,
    /// In elements.
    width: usize,
    height: usize,
}

/// `cudaHostNodeParams`
#[repr(C)]
struct HostParameters {
    function: Option<HostFunction>,
    data: Address,
}

/// `cudaMemAllocNodeParams`
#[repr(C)]
struct AllocationParameters {
    bytes: usize,
    address: Address,
    access: [usize; 2],
    pool: pools::Properties,
}

/// Gives its `cudaGraphNodeType`, and a word for it.
pub fn kind(operation: &Operation) -> (u32, &'static str) {
    match operation {
        Operation::Launch(_) => (0, "kernel"),
        Operation::Copy(_) => (1, "memcpy"),
        Operation::Fill(_) => (2, "memset"),
        Operation::Host(..) => (3, "host"),
        Operation::Child(_) => (4, "graph"),
        Operation::Empty => (5, "empty"),
        Operation::Wait(_) => (6, "event wait"),
        Operation::Record(_) => (7, "event record"),
        Operation::Allocate(..) => (10, "allocation"),
        Operation::Free(_) => (11, "free"),
    }
}

fn kernel(parameters: Option<&KernelParameters>) -> Result<Operation> {
    let &KernelParameters { function, grid, block, shared_bytes, arguments, extra } = given(parameters)?;
    let (kernel, shape) =
        (module::kernel_at(function)?, Configuration::new(grid, block, shared_bytes as usize, 0).shape()?);
    valid(extra == 0).and(launch::validate(device::selected()?, kernel, &shape))?;
    Ok(Operation::Launch(StoredLaunch::new(kernel, shape, &kernels::arguments(kernel, arguments)?)))
}

fn copy(parameters: Option<&CopyParameters>) -> Result<Operation> {
    given(parameters)?.copy().map(Operation::Copy)
}

fn fill(parameters: Option<&FillParameters>) -> Result<Operation> {
    let &FillParameters { first, pitch, value, element_bytes, width, height } = given(parameters)?;
    let extent = Extent { width: width.saturating_mul(element_bytes as usize), height, depth: 1 };
    Ok(Operation::Fill(Fill {
        to: Rows { first, pitch, slice: 0 },
        extent,
        value,
        element_bytes: element_bytes as usize,
    }))
}

fn host(parameters: Option<&HostParameters>) -> Result<Operation> {
    let &HostParameters { function, data } = given(parameters)?;
    Ok(Operation::Host(function.ok_or(Error::InvalidValue)?, data))
}

fn child(graph: Handle) -> Result<Operation> {
    Ok(Operation::Child(HANDLES.get(graph)?.snapshot()))
}

fn add(
    node: Out<Handle>,
    graph: Handle,
    dependencies: *const Handle,
    count: usize,
    operation: Operation,
) -> Result {
    node.set_with(|| HANDLES.get(graph)?.add(list(dependencies, count)?, operation.checked()?))
}

fn set(node: Handle, operation: Operation) -> Result {
    let operation = operation.checked()?;
    graph::with_node(node, |node| {
        valid(kind(&node.operation) == kind(&operation)).map(|()| node.operation = operation)
    })
}

fn set_instantiated(executable: Handle, node: Handle, operation: Operation) -> Result {
    executable::HANDLES.get(executable)?.lock().replace(node, operation.checked()?)
}

/// `read` gives `None` for another kind of node.
fn get<T>(node: Handle, parameters: Out<T>, read: impl FnOnce(&Operation) -> Option<T>) -> Result {
    graph::with_node(node, |node| parameters.set(read(&node.operation).ok_or(Error::InvalidValue)?))
}

/// Exports the calls that add a kind of node, change it in its graph, and change it in an instantiated graph.
macro_rules! node_calls {
    ($add:ident, $set:ident, $set_instantiated:ident, |$($parameter:ident: $type:ty),*| $operation:expr) => {
        api!(
            fn $add(node: Out<Handle>, graph: Handle, dependencies: *const Handle, count: usize, $($parameter: $type),*) -> Result {
                add(node, graph, dependencies, count, $operation?)
            }

            fn $set(node: Handle, $($parameter: $type),*) -> Result {
                set(node, $operation?)
            }

            fn $set_instantiated(executable: Handle, node: Handle, $($parameter: $type),*) -> Result {
                set_instantiated(executable, node, $operation?)
            }
        );
    };
}

node_calls!(
    cudaGraphAddKernelNode,
    cudaGraphKernelNodeSetParams,
    cudaGraphExecKernelNodeSetParams,
    |parameters: Option<&KernelParameters>| kernel(parameters)
);
node_calls!(
    cudaGraphAddMemcpyNode,
    cudaGraphMemcpyNodeSetParams,
    cudaGraphExecMemcpyNodeSetParams,
    |parameters: Option<&CopyParameters>| copy(parameters)
);
node_calls!(
    cudaGraphAddMemcpyNode1D,
    cudaGraphMemcpyNodeSetParams1D,
    cudaGraphExecMemcpyNodeSetParams1D,
    |to: Address, from: Address, bytes: usize, direction: Direction| Ok::<_, Error>(Operation::Copy(
        Copy::line(to, from, bytes, direction)
    ))
);
node_calls!(
    cudaGraphAddMemcpyNodeToSymbol,
    cudaGraphMemcpyNodeSetParamsToSymbol,
    cudaGraphExecMemcpyNodeSetParamsToSymbol,
    |symbol: Address, from: Address, bytes: usize, offset: usize, direction: Direction| copies::to_symbol(
        symbol, from, bytes, offset, direction
    )
    .map(Operation::Copy)
);
node_calls!(
    cudaGraphAddMemcpyNodeFromSymbol,
    cudaGraphMemcpyNodeSetParamsFromSymbol,
    cudaGraphExecMemcpyNodeSetParamsFromSymbol,
    |to: Address, symbol: Address, bytes: usize, offset: usize, direction: Direction| copies::from_symbol(
        to, symbol, bytes, offset, direction
    )
    .map(Operation::Copy)
);
node_calls!(
    cudaGraphAddMemsetNode,
    cudaGraphMemsetNodeSetParams,
    cudaGraphExecMemsetNodeSetParams,
    |parameters: Option<&FillParameters>| fill(parameters)
);
node_calls!(
    cudaGraphAddHostNode,
    cudaGraphHostNodeSetParams,
    cudaGraphExecHostNodeSetParams,
    |parameters: Option<&HostParameters>| host(parameters)
);
node_calls!(
    cudaGraphAddEventRecordNode,
    cudaGraphEventRecordNodeSetEvent,
    cudaGraphExecEventRecordNodeSetEvent,
    |event: Handle| event::HANDLES.get(event).map(Operation::Record)
);
node_calls!(
    cudaGraphAddEventWaitNode,
    cudaGraphEventWaitNodeSetEvent,
    cudaGraphExecEventWaitNodeSetEvent,
    |event: Handle| event::HANDLES.get(event).map(Operation::Wait)
);

api!(
    fn cudaGraphAddEmptyNode(
        node: Out<Handle>,
        graph: Handle,
        dependencies: *const Handle,
        count: usize,
    ) -> Result {
        add(node, graph, dependencies, count, Operation::Empty)
    }

    fn cudaGraphAddChildGraphNode(
        node: Out<Handle>,
        graph: Handle,
        dependencies: *const Handle,
        count: usize,
        inner: Handle,
    ) -> Result {
        add(node, graph, dependencies, count, child(inner)?)
    }

    fn cudaGraphExecChildGraphNodeSetParams(executable: Handle, node: Handle, inner: Handle) -> Result {
        set_instantiated(executable, node, child(inner)?)
    }

    fn cudaGraphAddMemAllocNode(
        node: Out<Handle>,
        graph: Handle,
        dependencies: *const Handle,
        count: usize,
        parameters: Option<&mut AllocationParameters>,
    ) -> Result {
        let parameters = parameters.ok_or(Error::InvalidValue)?;
        let (operation, address) = pools::allocation_node(parameters.pool.device()?, parameters.bytes)?;
        add(node, graph, dependencies, count, operation).map(|()| parameters.address = address)
    }

    fn cudaGraphAddMemFreeNode(
        node: Out<Handle>,
        graph: Handle,
        dependencies: *const Handle,
        count: usize,
        address: Address,
    ) -> Result {
        add(node, graph, dependencies, count, Operation::Free(address))
    }

    fn cudaGraphKernelNodeGetParams(node: Handle, parameters: Out<KernelParameters>) -> Result {
        get(node, parameters, |operation| {
            let Operation::Launch(StoredLaunch { kernel, shape, arguments }) = operation else { return None };
            Some(KernelParameters {
                function: kernel.address,
                grid: Sizes(shape.grid),
                block: Sizes(shape.block),
                shared_bytes: shape.shared_bytes as u32,
                arguments: arguments.addresses.as_ptr().cast(),
                extra: 0,
            })
        })
    }

    fn cudaGraphMemcpyNodeGetParams(node: Handle, parameters: Out<CopyParameters>) -> Result {
        get(node, parameters, |it| {
            if let Operation::Copy(copy) = it { Some(CopyParameters::of(copy)) } else { None }
        })
    }

    fn cudaGraphMemsetNodeGetParams(node: Handle, parameters: Out<FillParameters>) -> Result {
        get(node, parameters, |operation| {
            let &Operation::Fill(Fill { to, extent, value, element_bytes }) = operation else { return None };
            let (width, height) = (extent.width / element_bytes, extent.height);
            Some(FillParameters {
                first: to.first,
                pitch: to.pitch,
                value,
                element_bytes: element_bytes as u32,
                width,
                height,
            })
        })
    }

    fn cudaGraphHostNodeGetParams(node: Handle, parameters: Out<HostParameters>) -> Result {
        get(node, parameters, |operation| {
            let &Operation::Host(function, data) = operation else { return None };
            Some(HostParameters { function: Some(function), data })
        })
    }

    fn cudaGraphMemAllocNodeGetParams(node: Handle, parameters: Out<AllocationParameters>) -> Result {
        get(node, parameters, |operation| {
            let Operation::Allocate(memory, bytes) = operation else { return None };
            let pool = pools::Properties::on(crate::memory::find(memory.0)?.device);
            Some(AllocationParameters { bytes: *bytes, address: memory.0, access: [0; 2], pool })
        })
    }

    fn cudaGraphMemFreeNodeGetParams(node: Handle, address: Out<Address>) -> Result {
        get(node, address, |it| if let Operation::Free(address) = it { Some(*address) } else { None })
    }
);
