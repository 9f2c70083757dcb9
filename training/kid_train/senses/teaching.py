"""The teacher labels the targets of plain text: a probability for each sense, and the elements of the best."""

import random
from collections.abc import Iterator, Sequence

from tqdm import tqdm

from .. import fitting
from ..decoding import Decoder
from ..examples import Batch, Example
from ..files import Record
from ..fkg import NO_FRAME
from ..kid import Kid
from . import labels

BATCH_TARGETS = 300
# A noun or an adjective with one sense teaches little, so only this share of them is labelled.
EASY_SHARE = 0.3


def questions(line: Record, chance: random.Random) -> Record:
    """The sentence, with the proposals that are worth the teacher's time as its `frames`.

    Where a sense is labelled already, it is the only candidate, and the teacher adds its elements.
    """
    frames = []
    for proposal in line["proposals"]:
        is_easy = not proposal["lu"].endswith(".v") and any(share == 1 for _, share, _ in proposal["candidates"])
        if known := labels.as_frame(proposal, line.get("labels", {})):
            frames.append(proposal | {"known": known, "candidates": [(known["name"], 1, False)]})
        elif not is_easy or chance.random() < EASY_SHARE:
            frames.append(proposal)
    blank = ({"name": NO_FRAME, "wanted": [0] * len(frame["candidates"])} | frame for frame in frames)
    return {"id": line["id"], "tokens": line["tokens"], "frames": list(blank)}


def answers(teacher: Kid, lines: Sequence[Record], examples: Sequence[Example]) -> Iterator[Record]:
    """The lines of `questions`, labelled, in no order."""
    decoder, graph = Decoder(teacher), teacher.rgcn.graph
    frames, roles = list(graph.frames), {node: name for (_, name), node in graph.elements.items()}
    order = fitting.by_length(
        range(len(lines)), lambda at: len(examples[at].words), lambda at: len(examples[at].targets), BATCH_TARGETS
    )
    for group in tqdm(order, "labelling", mininterval=2):
        batch = Batch.of([examples[at] for at in group])
        with fitting.mixed_precision(batch.words.device):
            decisions = iter(decoder.parse(batch))
        for at in group:
            found = []
            for frame, decision in zip(lines[at]["frames"], decisions, strict=False):
                wanted = [round(chance, 3) for chance in decision.chances[: len(frame["candidates"])]]
                answer = frame.get("known") or frame | {"name": frames[decision.frame], "wanted": wanted}
                steps = (step for step, _ in decision.steps if step[2] in roles)
                elements = [{"name": roles[role], "span": [start, end + 1]} for start, end, role in steps]
                found.append(answer if answer["name"] == NO_FRAME else answer | {"elements": elements})
            yield lines[at] | {"frames": found}
