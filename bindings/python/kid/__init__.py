"""A frame-semantic parser: it reads English and says who did what to whom, in FrameNet's terms.

>>> import kid
>>> [sentence] = kid.Parser().parse("He received the book.")
>>> sentence.frames[0].name
'Receiving'
"""

from kid._document import Document, Element, Frame, Reported, Sentence, Speaker, Target, events_table, to_pandas
from kid._native import VERSION as _VERSION
from kid._parser import Parser

__all__ = [
    "Document",
    "Element",
    "Frame",
    "Parser",
    "Reported",
    "Sentence",
    "Speaker",
    "Target",
    "events_table",
    "to_pandas",
]
__version__: str = _VERSION
