"""What any frozen encoder on Hugging Face's hub makes of some sentences, layer by layer. Only probes use it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import torch
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer, logging

from ..files import TrainingError
from ..teacher import spaces

BATCH_SENTENCES = 32


def written(tokens: Sequence[str]) -> tuple[str, list[int]]:
    """The sentence as it would be printed, which byte-level pieces need, and where each token ends in it."""
    words = ['"' if token in ("``", "''") else token for token in tokens]
    parts = [" " * is_apart + word for is_apart, word in zip([False, *spaces(words)[:-1]], words, strict=True)]
    return "".join(parts), list(accumulate(map(len, parts)))


@torch.inference_mode()
def states(name: str, sentences: Sequence[Sequence[str]]) -> Iterator[tuple[int, Tensor]]:
    """Each sentence's index, and its tokens × layers × width: the mean of the pieces that overlap each token."""
    logging.set_verbosity_error()
    try:
        tokenizer, encoder = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise TrainingError(f"{name} is no encoder's folder, and cannot be had from the hub: {error}") from error
    tokenizer.model_max_length = min(tokenizer.model_max_length, encoder.config.max_position_embeddings)
    texts = list(map(written, sentences))
    order = sorted(range(len(texts)), key=lambda at: len(tokenizer.tokenize(texts[at][0])))
    for first in tqdm(range(0, len(order), BATCH_SENTENCES), name, mininterval=2):
        group = order[first : first + BATCH_SENTENCES]
        given = tokenizer([texts[at][0] for at in group], padding=True, truncation=True, return_offsets_mapping=True)
        inputs = {key: torch.tensor(given[key]) for key in ("input_ids", "attention_mask")}
        layers = torch.stack(encoder(**inputs, output_hidden_states=True).hidden_states[1:], dim=2)
        for at, own, offsets in zip(group, layers, torch.tensor(given["offset_mapping"]), strict=True):
            edges = torch.tensor([0, *texts[at][1]])[:, None]
            members = ((offsets[:, 0] < edges[1:]) & (edges[:-1] < offsets[:, 1])).float()
            yield at, torch.einsum("tp,plw->tlw", members / members.sum(-1, keepdim=True).clamp(min=1), own)
