"""The frame knowledge graph (FKG) and its encoder: section 4.1 of the paper. The engine builds the same graph."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .files import Record
from .tables import Rows

RELATIONS = ("frame_element", "frame_frame", "inter_frame", "intra_frame")
DUMMY, NEW_FRAME, NEW_ELEMENT, NO_FRAME = "dummy", "new frame", "new element", "no frame"
# How often a frame is disguised as one that a user added, and how many of its elements then have unheard-of names.
HIDDEN_FRAMES, HIDDEN_ELEMENTS = 0.05, 0.6


class Graph:
    """The nodes are every frame, then every frame element, frame by frame, then the dummy.

    With `no_frame`, the last frame stands for "no frame fits". It has no elements and no edges.
    """

    def __init__(self, ontology: Record, *, no_frame: bool = False) -> None:
        frames = ontology["frames"] + [{"name": NO_FRAME, "elements": [], "units": []}] * no_frame
        self.ontology, self.no_frame = ontology | {"frames": frames}, no_frame
        self.frames = {frame["name"]: node for node, frame in enumerate(frames)}
        roles = [(frame["name"], element["name"]) for frame in frames for element in frame["elements"]]
        self.elements = {role: node for node, role in enumerate(roles, len(frames))}
        self.dummy = len(frames) + len(roles)
        self.input_names = [
            *(name if name == NO_FRAME else f"frame {name}" for name in self.frames),
            *(f"element {name}" for _, name in roles),
            DUMMY,
        ]
        self.rows = Rows(dict.fromkeys([*self.input_names, NEW_FRAME, NEW_ELEMENT]))
        self.units: dict[str, list[int]] = {}
        for node, frame in enumerate(frames):
            for name in dict.fromkeys(unit["name"] for unit in frame["units"]):
                self.units.setdefault(name, []).append(node)

    def edges(self) -> Iterator[tuple[str, int, int]]:
        """Each edge's relation and ends, in one of its two directions."""
        for frame in self.ontology["frames"]:
            for element in frame["elements"]:
                node = self.elements[frame["name"], element["name"]]
                yield "frame_element", self.frames[frame["name"]], node
                for other in element.get("mentions", []):
                    yield "intra_frame", node, self.elements[frame["name"], other]
        for link in self.ontology["relations"]:
            parent, child = link["parent"], link["child"]
            yield "frame_frame", self.frames[parent], self.frames[child]
            for of_parent, of_child in link.get("mappings", []):
                yield "inter_frame", self.elements[parent, of_parent], self.elements[child, of_child]


class Neighbours(nn.Module):
    """One relation, in compressed sparse rows."""

    counts: Tensor
    starts: Tensor
    columns: Tensor

    def __init__(self, nodes: int, edges: list[tuple[int, int]]) -> None:
        super().__init__()
        pairs = torch.tensor(sorted({*edges, *((b, a) for a, b in edges)}), dtype=torch.long).reshape(-1, 2)
        counts = torch.bincount(pairs[:, 0], minlength=nodes)
        for name, value in ("counts", counts), ("starts", counts.cumsum(0) - counts), ("columns", pairs[:, 1].clone()):
            self.register_buffer(name, value, persistent=False)

    def forward(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """The nodes' neighbours end to end, and where each node's begin."""
        counts = self.counts[nodes]
        offsets = counts.cumsum(0) - counts
        shifts = (self.starts[nodes] - offsets).repeat_interleave(counts)
        return self.columns[shifts + torch.arange(len(shifts), device=nodes.device)], offsets


class Rgcn(nn.Module):
    """Equations 1 and 20, for only the nodes that are asked for."""

    inputs: Tensor
    owners: Tensor
    roles: Tensor

    def __init__(self, graph: Graph, size: int) -> None:
        super().__init__()
        self.graph = graph
        self.nodes = nn.Parameter(torch.randn(len(graph.rows), size) * 0.5)
        self.weights = nn.ModuleDict({name: nn.Linear(size, size, bias=False) for name in ("self", *RELATIONS)})
        edges = list(graph.edges())
        self.neighbours = nn.ModuleDict(
            {name: Neighbours(graph.dummy + 1, [(a, b) for r, a, b in edges if r == name]) for name in RELATIONS}
        )
        roles: list[list[int]] = [[] for _ in graph.frames]
        for (frame, _), node in graph.elements.items():
            roles[graph.frames[frame]].append(node)
        owners = [*graph.frames.values(), *(graph.frames[frame] for frame, _ in graph.elements), len(graph.frames)]
        # Each frame's elements and then the dummy, padded with -1.
        table = nn.utils.rnn.pad_sequence([torch.tensor([*own, graph.dummy]) for own in roles], True, -1)
        self.register_buffer("roles", table, persistent=False)
        self.register_buffer("owners", torch.tensor(owners), persistent=False)
        self.register_buffer("inputs", torch.from_numpy(graph.rows.of(graph.input_names)), persistent=False)

    def forward(self, nodes: Tensor) -> Tensor:
        inputs, disguised = self.disguise() if self.training else (self.inputs, None)
        total = self.weights["self"](self.mean_inputs(inputs, nodes, torch.arange(len(nodes), device=nodes.device)))
        for name, relation in self.neighbours.items():
            assert isinstance(relation, Neighbours)
            linked = relation.counts[nodes] > 0
            if disguised is not None and name == "intra_frame":
                linked &= ~disguised[nodes]
            means = self.mean_inputs(inputs, *relation(nodes[linked]))
            total = total.index_add(0, linked.nonzero()[:, 0], self.weights[name](means))
        return torch.tanh(total)

    def mean_inputs(self, rows: Tensor, nodes: Tensor, offsets: Tensor) -> Tensor:
        """The mean input of each run of `nodes`, where `rows` has every node's row."""
        return F.embedding_bag(rows[nodes], self.nodes, offsets, mode="mean")

    def moved_to(self, graph: Graph) -> "Rgcn":
        """The same weights over a graph with more nodes, which start from the rows for a user's."""

        def source(name: str) -> str:
            return name if name in self.graph.rows else NEW_ELEMENT if name.startswith("element ") else NEW_FRAME

        moved = Rgcn(graph, self.nodes.shape[1])
        moved.weights = self.weights
        moved.nodes = nn.Parameter(self.nodes.detach()[self.graph.rows.of(map(source, graph.rows.names))])
        return moved

    def disguise(self) -> tuple[Tensor, Tensor]:
        """Input rows in which some frames look like a user's own, and which nodes are theirs.

        A user's frame has no trained row and no definitions, so the RGCN must learn to do with the neighbours.
        """
        frames, device = len(self.graph.frames), self.inputs.device
        hidden = torch.rand(frames - self.graph.no_frame, device=device) < HIDDEN_FRAMES
        disguised = F.pad(hidden, (0, 1 + self.graph.no_frame))[self.owners]
        inputs = self.inputs.clone()
        inputs[disguised & (torch.rand(len(inputs), device=device) < HIDDEN_ELEMENTS)] = self.graph.rows[NEW_ELEMENT]
        inputs[:frames][disguised[:frames]] = self.graph.rows[NEW_FRAME]
        return inputs, disguised
