"""The spaCy component: after `nlp.add_pipe("kid")`, `doc._.frames` and `span._.frames` hold the frames.

The parser reads the Doc's text, so its answer is the same as by any other way, and needs no other component. A phrase
is then widened to whole tokens of the Doc.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token

from kid import _document
from kid._parser import Parser

__all__ = ["Element", "Frame", "FrameParser", "Reported"]

_KEY = ("._.", "kid_sentence")
"""Each sentence is plain data in `doc.user_data`, under this and its first and last offsets. That is how spaCy keys a
span's attribute, so it moves the sentence along in `Doc.from_docs` and `Span.as_doc`."""


@dataclass(frozen=True, slots=True)
class Element:
    """A `kid.Element`, on the Doc's tokens."""

    name: str
    span: Span
    macrorole: _document.Macrorole | None
    core: bool
    score: float
    head: Token


@dataclass(frozen=True, slots=True)
class Reported:
    """A `kid.Reported`, on the Doc's tokens."""

    cue: Token
    speaker: Span | None


@dataclass(frozen=True, slots=True)
class Frame:
    """A `kid.Frame`, on the Doc's tokens."""

    name: str
    lu: str
    listed: bool
    score: float
    event: bool
    status: _document.Status
    reported: Reported | None
    target: Span
    """From its first word to its last: "turned the offer down"."""
    target_tokens: list[Token]
    """Its own words alone: "turned" and "down"."""
    elements: list[Element]


class FrameParser:
    """The component."""

    def __init__(self, parser: Parser) -> None:
        if any(kind.get_extension("frames")[2] is not _frames for kind in (Doc, Span)):
            raise ValueError("something else has set the extension `frames`, which this component needs")
        self.parser = parser

    def __call__(self, doc: Doc) -> Doc:
        """Parses one Doc."""
        return _store(doc, self.parser.parse(doc.text))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        """Parses Docs in batches, which is faster."""
        docs, ahead = itertools.tee(docs)
        return map(_store, docs, self.parser.parse_many((doc.text for doc in ahead), batch_size=batch_size))


@Language.factory("kid", assigns=["doc._.frames", "span._.frames"])
def make_component(
    nlp: Language,
    name: str,
    weights: str | None = None,
    device: str = "auto",
    precision: str = "auto",
    threads: int | None = None,
    frames: str | None = None,
    bert: str | None = None,
    only: str | list[str] | None = None,
    min_score: float | None = None,
    min_element_score: float | None = None,
    lexicon: str = "extended",
    events: bool = False,
) -> FrameParser:
    """spaCy checks a config against this signature, which therefore spells out `kid.Parser`'s options."""
    parser = Parser(
        weights,
        device=device,
        precision=precision,
        threads=threads,
        frames=frames,
        bert=bert,
        only=only,
        min_score=min_score,
        min_element_score=min_element_score,
        lexicon=lexicon,
        events=events,
    )
    return FrameParser(parser)


def _store(doc: Doc, sentences: _document.Document) -> Doc:
    for earlier in _keys(doc):
        del doc.user_data[earlier]
    for sentence in sentences:
        if sentence.frames:
            key: Any = (*_KEY, sentence.offset, sentence.offset + len(sentence.text))
            doc.user_data[key] = {"offsets": sentence.offsets, "frames": [each.to_dict() for each in sentence.frames]}
    return doc


def _keys(doc: Doc) -> list[Any]:
    """Those of the Doc's sentences."""
    keys: list[Any] = list(doc.user_data)
    return [key for key in keys if isinstance(key, tuple) and key[:2] == _KEY]


def _frames(part: Doc | Span) -> list[Frame]:
    """The frames whose targets lie in it, from left to right."""
    span = part[:]
    keys = sorted(key for key in _keys(span.doc) if key[2] < span.end_char and span.start_char < key[3])
    frames = (frame for key in keys for frame in _Sentence(span.doc, key).frames())
    return [frame for frame in frames if span.start <= frame.target.start and frame.target.end <= span.end]


class _Sentence:
    """Aligns a stored sentence to the tokens that its Doc has now.

    A Doc that was cut from another may hold only a part of the sentence. What lies outside it is left out.
    """

    def __init__(self, doc: Doc, key: Any) -> None:
        self.doc, self.offset, self.stored = doc, key[2], doc.user_data[key]
        self.doc_end = doc[:].end_char

    def frames(self) -> Iterator[Frame]:
        for frame in map(_document.read_frame, self.stored["frames"]):
            if target := self._span(frame.target.start, frame.target.end):
                yield Frame(
                    name=frame.name,
                    lu=frame.lu,
                    listed=frame.listed,
                    score=frame.score,
                    event=frame.event,
                    status=frame.status,
                    reported=self._reported(frame.reported),
                    target=target,
                    target_tokens=sorted({token for index in frame.target.tokens for token in self._word(index)}),
                    elements=list(self._elements(frame)),
                )

    def _elements(self, frame: _document.Frame) -> Iterator[Element]:
        for each in frame.elements:
            if (span := self._span(each.start, each.end)) and (head := self._word(each.head)):
                yield Element(each.name, span, each.macrorole, each.core, each.score, head[-1])

    def _reported(self, reported: _document.Reported | None) -> Reported | None:
        if reported is None or not (cue := self._word(reported.cue)):
            return None
        speaker = reported.speaker
        return Reported(cue[-1], None if speaker is None else self._span(speaker.start, speaker.end))

    def _word(self, index: int) -> list[Token]:
        """The Doc's tokens for one of the parser's."""
        return list(self._span(*self.stored["offsets"][index]) or ())

    def _span(self, start: int, end: int) -> Span | None:
        start, end = self.offset + start, self.offset + end
        return self.doc.char_span(start, end, alignment_mode="expand") if start >= 0 and end <= self.doc_end else None


# spaCy imports this module for every pipeline, through the entry point, so another's extension must be left alone.
for _kind in (Doc, Span):
    if not _kind.has_extension("frames"):
        _kind.set_extension("frames", getter=_frames)
