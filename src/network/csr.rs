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
    pub fn from_edges(nodes: usize, edges: Vec<(u32, u32)>) -> Self {
        let mut graph = Self::default();
        graph.append(nodes, edges.iter().copied());
        graph
    }

    /// Adds `nodes` rows, which `edges` numbers from 0. It is a counting sort, and allocates only to grow.
    pub fn append(&mut self, nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) {
        let (first_row, first_column) = (self.starts.len(), self.columns.len());
        self.starts.resize(first_row + nodes, 0);
        // For each new row: its length, then its start, and once it is filled, its end.
        let cursors = &mut self.starts[first_row..];
        edges.clone().for_each(|(node, _)| cursors[node as usize] += 1);
        let total =
            cursors.iter_mut().fold(first_column as u32, |start, cursor| start + std::mem::replace(cursor, start));
        self.columns.resize(total as usize, 0);
        edges.for_each(|(node, neighbour)| {
            self.columns[cursors[node as usize] as usize] = neighbour;
            cursors[node as usize] += 1;
        });

        let (mut start, mut kept) = (first_column, first_column);
        for cursor in cursors {
            let row = std::mem::replace(&mut start, *cursor as usize)..*cursor as usize;
            self.columns[row.clone()].sort_unstable();
            for at in row.clone() {
                if at == row.start || self.columns[at] != self.columns[kept - 1] {
                    self.columns[kept] = self.columns[at];
                    kept += 1;
                }
            }
            *cursor = kept as u32;
        }
        self.columns.truncate(kept);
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
