//! The graph along which address spaces flow.

use kport_ir::Spaces;
use kport_syntax::budget::Work;

pub type Node = usize;

#[derive(Default)]
pub struct Graph {
    seeds: Vec<Spaces>,
    /// Each edge says whether both ends are the same storage, and so must be held in the same way.
    edges: Vec<Vec<(Node, bool)>>,
}

/// What a function does to the slots of its parameters and result.
#[derive(Default)]
pub struct Summary {
    seeds: Vec<Spaces>,
    edges: Vec<(usize, usize, bool)>,
}

impl Graph {
    pub fn node(&mut self, seed: Spaces) -> Node {
        self.seeds.push(seed);
        self.edges.push(Vec::new());
        self.seeds.len() - 1
    }

    pub fn nodes(&mut self, count: usize, seed: Spaces) -> Vec<Node> {
        (0..count).map(|_| self.node(seed)).collect()
    }

    pub fn seed(&mut self, node: Node, spaces: Spaces) {
        self.seeds[node] = self.seeds[node].union(spaces);
    }

    /// A pointer is copied, and can be converted on the way.
    pub fn flow(&mut self, from: Node, to: Node) {
        self.edges[from].push((to, false));
    }

    pub fn unify(&mut self, first: Node, second: Node) {
        self.edges[first].push((second, true));
        self.edges[second].push((first, true));
    }

    pub fn solve(&self, extra: impl IntoIterator<Item = (Node, Spaces)>) -> Vec<Spaces> {
        // Each copy of a function is solved once, and grows with its graph.
        Work::Copying.spend(self.seeds.len(), None);
        let mut spaces = self.seeds.clone();
        extra.into_iter().for_each(|(node, seed)| spaces[node] = spaces[node].union(seed));
        let mut pending: Vec<Node> = (0..spaces.len()).collect();
        while let Some(node) = pending.pop() {
            for &(next, same_storage) in &self.edges[node] {
                let joined = spaces[next].union(if same_storage {
                    spaces[node]
                } else {
                    spaces[node].without(Spaces::OPAQUE)
                });
                if joined != std::mem::replace(&mut spaces[next], joined) {
                    pending.push(next);
                }
            }
        }
        spaces
    }

    pub fn summarize(&self, interface: &[Node]) -> Summary {
        let solved = self.solve([]);
        let unseeded = Graph { seeds: vec![Spaces::UNKNOWN; self.seeds.len()], edges: self.edges.clone() };
        let mut edges = Vec::new();
        for (from, &source) in interface.iter().enumerate() {
            let reached = unseeded.solve([(source, Spaces::ANY)]);
            let targets = interface
                .iter()
                .enumerate()
                .filter(|&(to, &target)| to != from && reached[target] != Spaces::UNKNOWN);
            edges.extend(targets.map(|(to, &target)| (from, to, reached[target].includes(Spaces::OPAQUE))));
        }
        Summary { seeds: interface.iter().map(|&node| solved[node]).collect(), edges }
    }

    /// Adds a copy of a callee's summary, and gives its interface.
    pub fn instantiate(&mut self, summary: &Summary) -> Vec<Node> {
        let nodes: Vec<_> = summary.seeds.iter().map(|&seed| self.node(seed)).collect();
        summary
            .edges
            .iter()
            .for_each(|&(from, to, same_storage)| self.edges[nodes[from]].push((nodes[to], same_storage)));
        nodes
    }
}
