"""The interface of frame-semantic-transformer 1.1, on this parser. Only the import changes:

>>> from kid.compat import FrameSemanticTransformer
>>> FrameSemanticTransformer().detect_frames("He received the book.").frames[0].name
'Receiving'
"""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass

from kid._document import Document, Element, Frame, Sentence
from kid._parser import Parser

__all__ = ["DetectFramesResult", "FrameElementResult", "FrameResult", "FrameSemanticTransformer"]

_BUNDLED = ("base", "small", "chanind/frame-semantic-transformer-base", "chanind/frame-semantic-transformer-small")


@dataclass
class FrameElementResult:
    """A role, and the slice of the input that fills it."""

    name: str
    text: str


@dataclass
class FrameResult:
    """A frame, the index in the input of its trigger's first character, and its roles, each of which occurs once."""

    name: str
    trigger_location: int
    frame_elements: list[FrameElementResult]


@dataclass
class DetectFramesResult:
    """The input, unchanged, and its frames from left to right, each with its entry in `trigger_locations`."""

    sentence: str
    trigger_locations: list[int]
    frames: list[FrameResult]


class FrameSemanticTransformer:
    """Finds frames. The model is opened by `setup`, or else on first use.

    Args:
        model_name_or_path: "base" and "small" are the bundled model. Anything else is the path of a model file.
        use_gpu: True, False or the index of a GPU. The default is a GPU if there is one that works. If the one
            that was asked for cannot be used, a warning is logged, and the default holds.

    The other arguments are accepted, and have no effect.
    """

    def __init__(
        self,
        model_name_or_path: str | os.PathLike[str] = "base",
        use_gpu: bool | int | None = None,
        batch_size: int = 8,
        predictions_per_sample: int = 5,
        inference_loader: object = None,
        logging_level: int | None = None,
        *,
        max_batch_size: int | None = None,
    ) -> None:
        self.model_path = model_name_or_path
        self.device = _device(use_gpu)
        self.batch_size = batch_size
        self.predictions_per_sample = predictions_per_sample
        self._parser: Parser | None = None

    def setup(self) -> None:
        """Opens the model now."""
        self._opened()

    def detect_frames(self, sentence: str) -> DetectFramesResult:
        """Parses a string, which may hold several sentences."""
        return self.detect_frames_bulk([sentence])[0]

    def detect_frames_bulk(self, sentences: Iterable[str]) -> list[DetectFramesResult]:
        """Gives one result for each string, in order."""
        if isinstance(sentences, str):
            raise TypeError("detect_frames_bulk takes many strings; for one, use detect_frames")
        texts = list(sentences)
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f"a sentence must be a str; the one at index {index} is a {type(text).__name__}")
        return list(map(_result, texts, self._opened().parse_many(texts)))

    def _opened(self) -> Parser:
        if self._parser is None:
            weights = None if self.model_path in _BUNDLED else self.model_path
            if weights is not None and os.path.isdir(weights):
                raise ValueError(f'{weights} is a folder, and a T5 checkpoint cannot be used; give "base" or a file')
            self._parser = _open(weights, self.device)
        return self._parser


def _open(weights: str | os.PathLike[str] | None, device: str) -> Parser:
    if device.startswith("cuda"):
        try:
            return Parser(weights, device=device)
        except RuntimeError as error:
            logging.getLogger(__name__).warning("%s cannot be used, so another device is: %s", device, error)
            device = "auto"
    return Parser(weights, device=device)


def _device(use_gpu: bool | int | None) -> str:
    if use_gpu is None:
        return "auto"
    if isinstance(use_gpu, int) and not isinstance(use_gpu, bool):
        return f"cuda:{use_gpu}" if use_gpu >= 0 else "auto"
    return "cuda" if use_gpu else "cpu"


def _result(text: str, document: Document) -> DetectFramesResult:
    frames = [_frame(text, sentence, frame) for sentence in document for frame in sentence.frames]
    return DetectFramesResult(text, [frame.trigger_location for frame in frames], frames)


def _frame(text: str, sentence: Sentence, frame: Frame) -> FrameResult:
    offset = sentence.offset
    elements = [
        FrameElementResult(each.name, text[offset + each.start : offset + each.end])
        for each in _one_for_each_role(sentence, frame)
    ]
    return FrameResult(frame.name, offset + frame.target.start, elements)


def _one_for_each_role(sentence: Sentence, frame: Frame) -> list[Element]:
    """Of a role's several phrases, the likeliest, except that "who" gives way to its noun. From left to right."""

    def rank(element: Element) -> tuple[bool, float]:
        start, end = element.span
        is_pronoun = sentence.pos[end - 1].startswith("W") or sentence.lemmas[start:end] == ["that"]
        return not is_pronoun, element.score

    best = {element.name: element for element in sorted(frame.elements, key=rank)}
    return [element for element in frame.elements if best[element.name] is element]
