"""KID with a part taken out, as in Tables 3 to 5 of the paper. No model file can hold these."""

from collections.abc import Collection, Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .files import Record
from .fkg import DUMMY, NEW_ELEMENT, NEW_FRAME, RELATIONS, Graph, Rgcn
from .kid import Kid
from .settings import KidSizes
from .tables import Rows

PARTS = {
    "fsg": "an LSTM reads the arguments in turn, in place of the FSG's GCN",
    "fkg": "frames and elements are their input embeddings, with no RGCN",
    "fkg_for_frames": "a plain linear layer identifies the frame",
    "names": "elements of one name do not share an embedding",
    **dict.fromkeys(RELATIONS, "the FKG lacks this relation"),
}


class AblatedGraph(Graph):
    def __init__(self, ontology: Record, without: Collection[str]) -> None:
        super().__init__(ontology)
        self.without = without
        if "names" in without:
            self.input_names = [*(f"node {node}" for node in range(self.dummy)), DUMMY]
            self.rows = Rows([*self.input_names, NEW_FRAME, NEW_ELEMENT])

    def edges(self) -> Iterator[tuple[str, int, int]]:
        return (edge for edge in super().edges() if edge[0] not in self.without)


class InputsOnly(Rgcn):
    def forward(self, nodes: Tensor) -> Tensor:
        return F.embedding(self.inputs[nodes], self.nodes)


class AblatedKid(Kid):
    def __init__(self, sizes: KidSizes, vectors: Tensor, feature_rows: int, graph: AblatedGraph) -> None:
        super().__init__(sizes, vectors, feature_rows, graph)
        if "fkg" in graph.without:
            self.rgcn = InputsOnly(graph, sizes.node)
        self.history = nn.LSTM(sizes.node, sizes.node, batch_first=True) if "fsg" in graph.without else None
        self.classes = (
            nn.Linear(sizes.node, len(graph.frames), bias=False) if "fkg_for_frames" in graph.without else None
        )

    def frame_keys(self, frames: Tensor, y: Tensor) -> Tensor:
        return y if self.classes is None else self.classes.weight[frames]

    def snapshots(self, centre: Tensor, leaves: Tensor) -> Tensor:
        if self.history is None:
            return super().snapshots(centre, leaves)
        states: Tensor = self.history(torch.cat([centre[:, None], leaves], dim=1))[0]
        return states
