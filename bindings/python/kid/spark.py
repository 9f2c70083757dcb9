"""Parses a column of a Spark DataFrame, through Arrow batches, with one model in each Python worker."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql import types as sql
from pyspark.sql.pandas.types import to_arrow_type

from kid import _table
from kid._document import Document
from kid._parser import Parser

__all__ = ["SCHEMA", "events_table", "with_frames"]

_Answer: TypeAlias = Document | ValueError | None
"""What became of a cell. None is for a null."""


def _struct(**fields: sql.DataType) -> sql.StructType:
    return sql.StructType([sql.StructField(name, kind) for name, kind in fields.items()])


_TEXT, _INDEX, _SCORE, _FLAG = sql.StringType(), sql.IntegerType(), sql.DoubleType(), sql.BooleanType()
_TARGET = _struct(tokens=sql.ArrayType(_INDEX), start=_INDEX, end=_INDEX, text=_TEXT)
_SPEAKER = _struct(span=sql.ArrayType(_INDEX), start=_INDEX, end=_INDEX, text=_TEXT)
# New fields go last, since rows are also read by position.
_ELEMENT = _struct(
    name=_TEXT,
    core=_FLAG,
    score=_SCORE,
    span=sql.ArrayType(_INDEX),
    head=_INDEX,
    start=_INDEX,
    end=_INDEX,
    text=_TEXT,
    macrorole=_TEXT,
)
_FRAME = _struct(
    name=_TEXT,
    lu=_TEXT,
    score=_SCORE,
    target=_TARGET,
    elements=sql.ArrayType(_ELEMENT),
    listed=_FLAG,
    event=_FLAG,
    status=_TEXT,
    reported=_struct(cue=_INDEX, speaker=_SPEAKER),
)
_SENTENCE = _struct(
    sentence=_INDEX, offset=_INDEX, text=_TEXT, tokens=sql.ArrayType(_TEXT), frames=sql.ArrayType(_FRAME)
)
_CELL_TYPES = {None: _TEXT, "int64": _INDEX, "float64": _SCORE}
_EVENTS = sql.ArrayType(_struct(**{name: _CELL_TYPES[kind] for name, kind in _table.EVENT_COLUMNS.items()}))

SCHEMA = _struct(sentences=sql.ArrayType(_SENTENCE), error=_TEXT)
"""The type of the column that `with_frames` adds. Of its two fields, one is null."""


def with_frames(table: DataFrame, column: str = "text", output: str = "parse", **options: Any) -> DataFrame:
    """Adds the column `output`, of type `SCHEMA`, with the parse of `column`: text, or an array of tokens.

    A null or bad row gets an `error`, and the job goes on. The options are `kid.Parser`'s, and the model is opened only
    on the workers, so paths are theirs. By default a task uses the cores and the GPU that Spark has given it.
    """
    if output.lower() in map(str.lower, table.columns):
        raise ValueError(f"the table already has a column {output!r}; choose another `output`")
    staged = table.withColumn(output, _as_bytes(table, column))
    return _parse_last(staged, SCHEMA, _parse_cell, options).toDF(*table.columns, output)


def events_table(
    table: DataFrame,
    column: str = "text",
    *,
    id_column: str | None = None,
    keep: str | Iterable[str] = (),
    skip_bad: bool = False,
    **options: Any,
) -> DataFrame:
    """Makes the command line's `--format events` of `column`: a row for each frame.

    Args:
        table: The rows to parse.
        column: Their text, or an array of tokens. A null has no events.
        id_column: Where `id` comes from. The default is the column `id`; without one, `id` is null.
        keep: Columns to copy to the end of each row.
        skip_bad: Leave out a row that cannot be parsed, instead of failing. `with_frames` shows such rows.
        options: As for `with_frames`.
    """
    kept = [keep] if isinstance(keep, str) else list(keep)
    if taken := [name for name in kept if name.lower() in ("id", *_table.EVENT_COLUMNS)]:
        raise ValueError(f"the events table has a column {taken[0]!r} of its own; rename the one that is to be kept")
    id_column = id_column or next((name for name in table.columns if name.lower() == "id"), None)
    ids = functions.lit(None).cast(_TEXT) if id_column is None else _column(table, id_column)
    staged = table.select(ids, *(_column(table, name) for name in kept), _as_bytes(table, column))
    parsed = _parse_last(staged, _EVENTS, functools.partial(_events_cell, skip_bad=skip_bad), options)
    first, *others, rows = parsed.columns
    return parsed.select(first, functions.inline(rows), *others).toDF("id", *_table.EVENT_COLUMNS, *kept)


def _parse_cell(answer: _Answer) -> dict[str, Any]:
    if isinstance(answer, Document):
        return {"sentences": [sentence.to_dict() for sentence in answer]}
    return {"error": "the value is null" if answer is None else str(answer)}


def _events_cell(answer: _Answer, *, skip_bad: bool) -> list[dict[str, Any]]:
    if isinstance(answer, Document):
        return [row for sentence in answer for row in _table.event_rows(sentence)]
    if answer is None or skip_bad:
        return []
    raise ValueError(f"a row cannot be parsed: {answer}; with_frames shows such rows, and skip_bad leaves them out")


def _column(table: DataFrame, name: str) -> Column:
    """The column of this very name, or else the nested field that its dots lead to."""
    return table[f"`{name.replace('`', '``')}`" if name in table.columns else name]


def _as_bytes(table: DataFrame, column: str) -> Column:
    """A Spark string may be invalid UTF-8, which would fail its whole batch. As bytes, it fails only its row."""
    source = _column(table, column)
    kind = table.select(source).schema[0].dataType
    if not isinstance(kind.elementType if isinstance(kind, sql.ArrayType) else kind, sql.StringType | sql.NullType):
        raise TypeError(f"the column {column!r} must be string or array<string>, not {kind.simpleString()}")
    return source.cast("array<binary>" if isinstance(kind, sql.ArrayType) else "binary")


def _parse_last(
    table: DataFrame, kind: sql.DataType, make_cell: Callable[[_Answer], object], options: dict[str, Any]
) -> DataFrame:
    """Replaces the last column with what `make_cell` makes of its parse. The columns lose their names."""
    # A misspelt option is refused here, and not in every task.
    inspect.signature(Parser).bind(**options)
    if not isinstance(options.get("only"), str | None):
        options = options | {"only": tuple(options["only"])}
    # mapInArrow cannot take a name that has a dot or occurs twice, so the columns go through it under numbers.
    table = table.toDF(*(f"c{number}" for number in range(len(table.columns))))
    schema = sql.StructType([*table.schema.fields[:-1], sql.StructField(table.columns[-1], kind)])
    return table.mapInArrow(lambda batches: _parse_batches(batches, kind, make_cell, options), schema)


def _parse_batches(
    batches: Iterable[pa.RecordBatch],
    kind: sql.DataType,
    make_cell: Callable[[_Answer], object],
    options: dict[str, Any],
) -> Iterator[pa.RecordBatch]:
    """Runs on a worker."""
    parser = _worker_parser(**_for_this_task(options))
    for batch in batches:
        *kept, source = batch.columns
        cells = [make_cell(answer) for answer in _answers(parser, source.to_pylist())]
        yield pa.RecordBatch.from_arrays([*kept, pa.array(cells, type=to_arrow_type(kind))], names=batch.schema.names)


def _for_this_task(options: dict[str, Any]) -> dict[str, Any]:
    """The options with the cores and the GPU that Spark has given the task, unless the caller has chosen."""
    task = TaskContext.get()
    assert task is not None
    if options.get("device", "auto") in ("auto", "cuda") and (gpus := task.resources().get("gpu")):
        options = options | {"device": f"cuda:{gpus.addresses[0]}"}
    return options | {"threads": task.cpus()} if options.get("threads") is None else options


@functools.lru_cache(maxsize=4)
def _worker_parser(**options: Any) -> Parser:
    """Spark keeps a Python worker for task after task, and the worker keeps its model."""
    return Parser(**options)


def _answers(parser: Parser, cells: list[Any]) -> Iterator[_Answer]:
    records = [None if cell is None else _record(cell) for cell in cells]
    results = parser.parse_many((each for each in records if isinstance(each, dict)), return_errors=True)
    return (next(results) if isinstance(record, dict) else record for record in records)


def _record(cell: bytes | list[bytes | None]) -> dict[str, Any] | ValueError:
    try:
        if isinstance(cell, bytes):
            return {"text": cell.decode()}
        return {"tokens": [None if token is None else token.decode() for token in cell]}
    except UnicodeDecodeError as error:
        return ValueError(f"the value is not valid UTF-8 at byte {error.start}")
