//! Graphs in compressed sparse row form.

/// The neighbours of each node of a graph.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Csr {
    /// Node `i` has the neighbours `columns[starts[i]..starts[i + 1]]`.
    pub starts: Vec<u32>,
    /// The neighbours, ascending within each node, so that sums have one order.
    pub columns: Vec<u32>,
}

impl Default for Csr {
    fn default() -> Self {
        Self { starts: vec![0], columns: Vec::new() }
    }
}

impl Csr {
    /// The graph of `nodes` nodes in which each `(node, neighbour)` is an edge. Repeated edges count once.
    pub fn from_edges(nodes: usize, mut edges: Vec<(u32, u32)>) -> Self {
        let mut graph = Self::default();
        graph.append(nodes, &mut edges);
        graph
    }

    /// Adds `nodes` rows, which `edges` numbers from 0.
    pub fn append(&mut self, nodes: usize, edges: &mut Vec<(u32, u32)>) {
        edges.sort_unstable();
        edges.dedup();
        let mut edges = edges.iter().peekable();
        for node in 0..nodes as u32 {
            while let Some(&(_, neighbour)) = edges.next_if(|edge| edge.0 == node) {
                self.columns.push(neighbour);
            }
            self.starts.push(self.columns.len() as u32);
        }
    }

    /// Removes every node, and keeps the memory.
    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.columns.clear();
    }

    /// The neighbours of one node.
    pub fn neighbours(&self, node: usize) -> &[u32] {
        &self.columns[self.starts[node] as usize..self.starts[node + 1] as usize]
    }
}
