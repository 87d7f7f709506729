"""Reading a file: as a view's symbols, as a table, as numbers or as labels."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace

from mdlzip.analysis import messages
from mdlzip.analysis.inputs import cautions, kinds
from mdlzip.analysis.inputs.content import Content
from mdlzip.analysis.inputs.from_table import find_points, read_points, read_table
from mdlzip.analysis.inputs.labels import Labelled, label_characters
from mdlzip.analysis.inputs.options import Convention, ReadOptions
from mdlzip.analysis.inputs.reading import Reading
from mdlzip.analysis.inputs.series import Axes, are_measurements
from mdlzip.analysis.inputs.table import FileTable
from mdlzip.analysis.messages import Viewed
from mdlzip.analysis.wording import counted, decoded
from mdlzip.arrays import Bytes
from mdlzip.errors import MdlzipError, UnsuitableError
from mdlzip.options import Choice
from mdlzip.registry import VIEWS
from mdlzip.text.cells import WHOLE_LINES
from mdlzip.text.labels import CHARACTERS, Dialect, dialect_of_cells, find_dialect, is_extract
from mdlzip.text.observations import separator_of_numbers
from mdlzip.text.schema import Schema, are_numbered, lines_above, read_schema
from mdlzip.text.separators import DELIMITERS
from mdlzip.views.fasta import FastaView
from mdlzip.views.tokens import TokensView

_SEPARATED = {
    CHARACTERS: "one character a symbol",
    WHOLE_LINES: "one a line",
    b",": "comma-separated",
    b";": "semicolon-separated",
    b"\t": "tab-separated",
    b" ": "space-separated",
}
_SYMBOLS = {"bytes": "each byte a symbol, one sequence", "bits": "each bit a symbol, one sequence"}


def read_file(content: Content, options: ReadOptions) -> Reading:
    if options.symbols not in (None, "tokens", "numbers") and not options.columns:
        return read_through(content.data, str(options.symbols))
    content.refuse_utf16()
    if options.columns:
        return _read_columns(content.data, options)
    is_free = options.symbols is None and options.separator is None
    view, reason = kinds.view_by_form(content.data) if is_free else (None, "")
    if view is None:
        found = _read_text(content.data, options)
        if isinstance(found, Reading):
            return found
        view, reason = "bytes", found
    notes = [f"Not as tokens, since {reason}: --symbols overrides this."] if reason else []
    if view == "bytes" and options.for_model and (content.is_text or _is_wide_utf8(content.data)):
        return Reading(label_characters(content.data), "each character a symbol", notes)
    return replace(reading := read_through(content.data, view), notes=notes + reading.notes)


def read_through(data: Bytes, symbols: str) -> Reading:
    """Through a view that takes no options, and any filters."""
    if symbols == "fasta":
        values, side = FastaView.split(data, unknown_breaks=True)
        viewed, manner = Viewed(data, symbols, side, values), "FASTA, one sequence a record"
        unknown = FastaView.unknown_bases(side)
        notes = [f"Left out {counted(unknown, 'unknown base')}: N ends a sequence."] * (unknown > 0)
    else:
        viewed, notes = messages.view_through(data, Choice(symbols=symbols).chain), []
        manner = _SYMBOLS.get(viewed.view, "after filtering")
    axes = Axes("x", "y") if VIEWS[viewed.view].numeric else None
    labels = () if axes else tuple(map(decoded, VIEWS[viewed.view].load().labels(viewed.side)))
    return Reading(
        Labelled(viewed.symbols, labels), manner, notes, Convention(symbols), viewed, axes
    )


def read_tokens(data: Bytes, start: int, dialect: Dialect) -> Reading:
    symbols, side, missing = TokensView.split_as(data, start, dialect)
    labelled = Labelled(symbols, tuple(map(decoded, TokensView.labels(side))), missing)
    manner = _SEPARATED.get(dialect.separator, f"split at {decoded(dialect.separator)!r}")
    manner += ", one sequence" + " a row" * (dialect.by_row and len(symbols.shape.ends) > 1)
    titles = () if dialect.literal else _titles(data, start)
    notes = [*cautions.about_titles(titles), *cautions.about_labels(labelled)]
    notes += cautions.about_joins(data, start, dialect)
    viewed = Viewed(data, "tokens", side, symbols)
    return Reading(labelled, manner, notes, Convention("tokens", dialect, titles), viewed)


def _read_columns(data: Bytes, options: ReadOptions) -> Reading:
    """The separator is the table's if it parts the columns, or else that of paths in cells."""
    schema = read_schema(data, options.mark or None, options.header, options.names)
    if options.separator is not None and options.column is not None:
        found = read_schema(data, None, options.header, options.names)
        if options.names:
            parts_columns = schema.has_columns and schema.separator == options.mark
        else:
            parts_columns = options.mark in DELIMITERS[:3] or found.separator not in DELIMITERS
        if not parts_columns:
            schema, options = found, replace(options, separator=None, steps=options.separator)
    return _read_table(schema, options)


def _read_text(data: Bytes, options: ReadOptions) -> Reading | str:
    """Numbers or labels, or else why the text is neither."""
    schema = read_schema(data, options.mark or None, options.header)
    is_table = schema.has_columns and (schema.header or options.header is False)
    if is_table and options.tables == "always" and options.symbols is None:
        return _read_table(schema, options)
    dialect, start = _dialect(schema, options)
    if options.symbols != "tokens" and not is_extract(data) and options.mark != CHARACTERS:
        is_numeric = options.symbols == "numbers" or kinds.ends_in_figures(schema)
        if is_numeric and (reading := _read_numbers(schema, options)):
            return reading
        if schema.header and schema.has_columns and not are_numbered(schema.header):
            return _read_table(schema, options)
        if options.header is None and options.separator is None:
            kinds.refuse_lone_header(schema)
    is_free = options.symbols is None and options.separator is None and not is_extract(data)
    try:
        reading = read_tokens(data, start, dialect)
    except UnsuitableError as error:
        if not is_free:
            raise
        return str(error)
    if is_free and (reason := kinds.why_not_labels(reading.labelled, dialect.separator)):
        return reason
    if options.symbols is None and not is_extract(data):
        kinds.refuse_keys(schema)
    if is_free and not options.for_model and reading.symbols.shape.n == len(data):
        return ""  # Bytes are the same symbols, with no layout.
    return reading


def _dialect(schema: Schema, options: ReadOptions) -> tuple[Dialect, int]:
    if options.mark is None:
        dialect, start = find_dialect(schema)
    elif options.mark == CHARACTERS:
        dialect, start = Dialect(CHARACTERS, by_row=True), schema.top
    else:
        dialect, start = dialect_of_cells(schema), schema.start
    if options.header is not None and not dialect.literal:
        start = schema.start
    if options.wrapped is not None:
        dialect = replace(dialect, by_row=not options.wrapped)
    return dialect, start


def _read_numbers(schema: Schema, options: ReadOptions) -> Reading | None:
    """One row of y's, or a column of them, perhaps after one of x's."""
    separator = separator_of_numbers(schema)[0]
    if options.decimal == "," and separator == b"," and not schema.has_columns:
        separator = b" "
    parted = schema
    if options.separator is None and separator != schema.separator:
        parted = read_schema(schema.data, separator, options.header)
    table = FileTable(parted, _width(parted))
    if parted.has_columns and len(table.filled) == 1:
        for name in (
            name for at, name in enumerate(table.names) if name and at not in table.filled
        ):
            raise MdlzipError(f"there is no data in the column {name!r}: --column reads another")
    points = find_points(table, options)
    if table.rows == 1 and len(table.filled) > 2:
        row = table.across(table.filled)[0]
        points = (row, None) if options.symbols or are_measurements(row, options) else None
    if points is None and options.symbols:
        raise MdlzipError("numbers must be y alone, or x and y: name them with --column and --x")
    if points is None:
        return None
    reading = _with_titles(read_points(table, *points, options, schema.data), table, parted)
    if schema.separator == b"," != parted.separator:
        reading.notes.append("If the commas separate x from y, give --separator , instead.")
    settled = replace(reading.convention.options, separator=decoded(parted.separator))
    return replace(reading, convention=replace(reading.convention, options=settled))


def _read_table(schema: Schema, options: ReadOptions) -> Reading:
    table = FileTable(schema)
    return _with_titles(read_table(table, options), table, schema)


def _with_titles(reading: Reading, table: FileTable, schema: Schema) -> Reading:
    """Note the lines that were passed over. A header needs no note if its names were used."""
    titles, options = _titles(schema.data, schema.start), reading.convention.options
    others = list(titles)
    if schema.header and (reading.numeric or options.names or schema.has_columns):
        name = decoded(schema.header[-1])
        del others[max((at for at, line in enumerate(titles) if name in line), default=-1)]
    notes = [*cautions.about_titles(others, len(others) < len(titles)), *reading.notes]
    notes += ["Left out the last row, which holds totals."] if table.totals else []
    if options.group is None and len(table.filled) == 1 and options.steps in (None, "\n"):
        notes += cautions.about_joins(schema.data, schema.start, Dialect(schema.separator, False))
    return replace(reading, notes=notes, convention=replace(reading.convention, titles=titles))


def _titles(data: Bytes, start: int) -> tuple[str, ...]:
    return tuple(map(decoded, lines_above(data, start)))


def _width(schema: Schema) -> int:
    widths = Counter(map(len, schema.first_rows))
    return max(widths, key=widths.__getitem__, default=0)


def _is_wide_utf8(data: Bytes) -> bool:
    """Whether it is UTF-8 in which some character takes several bytes."""
    with suppress(UnicodeDecodeError):
        return len(str(data.data, "utf-8")) < len(data)
    return False
