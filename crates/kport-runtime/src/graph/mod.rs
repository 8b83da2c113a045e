//! Graphs: operations with the order among them.
//!
//! `capture` makes one from what streams are given, and `executable` runs one.

pub mod capture;
pub mod executable;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::{Error, Result, valid};
use crate::handles::{self, Handle, Handles};
use crate::operation::Operation;

pub static HANDLES: Handles<Graph> = Handles::new(Error::InvalidValue);
/// The graph of each node.
pub static OWNERS: Handles<Graph> = Handles::new(Error::InvalidValue);

#[derive(Default)]
pub struct Graph {
    /// By their handles, which are in the order of their making.
    pub nodes: Mutex<BTreeMap<Handle, Node>>,
}

#[derive(Clone)]
pub struct Node {
    pub handle: Handle,
    pub operation: Operation,
    pub dependencies: Vec<Handle>,
    /// The node that it is a clone of, if any.
    pub original: Handle,
}

/// Runs `work` on the node with this handle.
pub fn with_node<T>(handle: Handle, work: impl FnOnce(&mut Node) -> Result<T>) -> Result<T> {
    work(OWNERS.get(handle)?.nodes.lock().get_mut(&handle).ok_or(Error::InvalidValue)?)
}

impl Graph {
    pub fn add(self: &Arc<Self>, dependencies: &[Handle], operation: Operation) -> Result<Handle> {
        let (mut nodes, handle) = (self.nodes.lock(), handles::fresh());
        let distinct = BTreeSet::from_iter(dependencies);
        valid(distinct.len() == dependencies.len() && distinct.iter().all(|it| nodes.contains_key(it)))?;
        nodes.insert(handle, Node { handle, operation, dependencies: dependencies.into(), original: 0 });
        Ok(OWNERS.insert(handle, self.clone()))
    }

    pub fn remove(&self, handle: Handle) -> Result {
        OWNERS.remove(handle)?;
        let mut nodes = self.nodes.lock();
        nodes.remove(&handle);
        nodes.values_mut().for_each(|node| node.dependencies.retain(|dependency| *dependency != handle));
        Ok(())
    }

    /// Ends the handles of its nodes, which hold it.
    pub fn destroy(&self) {
        self.nodes.lock().keys().for_each(|&handle| drop(OWNERS.remove(handle)));
    }

    /// A copy with nodes of its own.
    pub fn duplicate(&self) -> Arc<Graph> {
        let (nodes, copy) = (self.nodes.lock(), Arc::<Graph>::default());
        let renamed = BTreeMap::from_iter(nodes.keys().map(|&old| (old, OWNERS.add(copy.clone()))));
        for (&original, node) in &*nodes {
            let dependencies = node.dependencies.iter().map(|dependency| renamed[dependency]).collect();
            let handle = renamed[&original];
            copy.nodes
                .lock()
                .insert(handle, Node { handle, operation: node.operation.clone(), dependencies, original });
        }
        copy
    }

    /// A copy that no handle leads to, so that nothing changes it.
    pub fn snapshot(&self) -> Arc<Graph> {
        Arc::new(Graph { nodes: Mutex::new(self.nodes.lock().clone()) })
    }

    /// Each edge, as a node and one that depends on it.
    pub fn edges(&self) -> Vec<[Handle; 2]> {
        let nodes = self.nodes.lock();
        nodes.values().flat_map(|node| node.dependencies.iter().map(|&from| [from, node.handle])).collect()
    }

    /// Each node after its dependencies, and otherwise the older first. It fails if they form a cycle.
    pub fn in_order(&self) -> Result<Vec<Node>> {
        let nodes = self.nodes.lock();
        let mut waiting =
            BTreeMap::from_iter(nodes.values().map(|node| (node.handle, node.dependencies.len())));
        let mut dependents = BTreeMap::<Handle, Vec<Handle>>::new();
        for node in nodes.values() {
            node.dependencies.iter().for_each(|&from| dependents.entry(from).or_default().push(node.handle));
        }
        let mut ready =
            BTreeSet::from_iter(waiting.iter().filter(|(_, count)| **count == 0).map(|(handle, _)| *handle));
        let mut order = Vec::new();
        while let Some(handle) = ready.pop_first() {
            order.push(nodes[&handle].clone());
            for dependent in dependents.remove(&handle).unwrap_or_default() {
                waiting.entry(dependent).and_modify(|count| *count -= 1);
                ready.extend((waiting[&dependent] == 0).then_some(dependent));
            }
        }
        valid(order.len() == nodes.len()).map(|()| order)
    }
}
