"""Users' delimited text files, as programs, spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from reidstream.arrays import Floats
from reidstream.errors import ReidstreamError

_DELIMITERS = ",;\t| "
_MOST_TITLE_ROWS = 50
_NUMBER = re.compile(r"[-+−]?\d+([.,]\d*)?([eE][-+]?\d+)?$")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}$")


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, as stripped text."""

    path: Path
    lines: list[int]  # each row's line in the file, from 1
    columns: dict[str, list[str]]

    def error(self, row: int, message: str) -> ReidstreamError:
        return ReidstreamError(f"{self.path}, line {self.lines[row]}: {message}")

    def texts(self, column: str) -> list[str]:
        """The column's cells, none of them empty."""
        cells = self.columns[column]
        if "" in cells:
            raise self.error(cells.index(""), f"'{column}' is empty.")
        return cells

    def numbers(self, column: str) -> Floats:
        """The column as float64, written with decimal points or with decimal commas. May hold NaN."""
        cells = self.texts(column)
        with_comma = [row for row, cell in enumerate(cells) if "," in cell]
        if with_comma and all(_COULD_BE_THOUSANDS.match(cells[row]) for row in with_comma):
            raise self.error(
                with_comma[0],
                f"the comma in '{column}' {cells[with_comma[0]]} could mark decimals or thousands. "
                "Write it with a decimal point and no separators.",
            )
        values = np.empty(len(cells))
        for row, cell in enumerate(cells):
            try:
                values[row] = float(cell.replace(",", ".").replace("−", "-"))
            except ValueError:
                raise self.error(row, f"'{column}' is {cell[:40]!r}, which is not a number.") from None
        return values


def read_table(path: Path, columns: Sequence[str], *, by_position: bool = False) -> Table:
    """Read `columns` (in lower case) from under the header that names them, in any order.

    With `by_position`, a file of numbers needs no header: `columns` are then its first ones.
    Titles above the table, empty rows, `#` comments and repeated headers are passed over.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ReidstreamError(f"{path}: cannot read it ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise ReidstreamError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    if by_position and not text.strip():
        return Table(path, [], {column: [] for column in columns})
    try:
        delimiter, first_line, places = _find_layout(path, text, columns, by_position)
        rows = [(line, cells) for line, cells in _rows(text, delimiter) if line >= first_line]
    except csv.Error as error:
        raise ReidstreamError(f"{path} is not a table ({error}).") from None
    header = rows[0][1] if _places_by_name(rows[0][1], columns) else None
    rows = [(line, cells) for line, cells in rows if cells != header and not _is_comment(cells, places)]
    found = {
        column: [cells[place] if place < len(cells) else "" for _, cells in rows]
        for column, place in zip(columns, places, strict=True)
    }
    return Table(path, [line for line, _ in rows], found)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _is_comment(cells: list[str], places: list[int]) -> bool:
    # A camera may be called "#1": a row that fills every column is data.
    return cells[0].startswith("#") and not all(place < len(cells) and cells[place] for place in places)


def _places_by_name(cells: list[str], columns: Sequence[str]) -> list[int]:
    names = [cell.lstrip("# ").casefold() for cell in cells]
    return [names.index(column) for column in columns] if set(columns) <= set(names) else []


def _find_layout(
    path: Path, text: str, columns: Sequence[str], by_position: bool
) -> tuple[str, int, list[int]]:
    """The delimiter, the line where the table starts, and each column's place in a row."""
    readings = [
        (line, delimiter, cells)
        for delimiter in _DELIMITERS
        for line, cells in islice(_rows(text, delimiter), _MOST_TITLE_ROWS)
    ]
    # Of the ways to split a line, the right one gives the most numbers.
    for line, delimiter, cells in sorted(readings, key=lambda row: (row[0], -_count_numbers(row[2]))):
        if places := _places_by_name(cells, columns):
            return delimiter, line, places
        start = next(place for place, cell in enumerate(cells) if cell)
        if by_position and _count_numbers(cells[start : start + 2]) == 2:
            return delimiter, line, list(range(start, start + len(columns)))
    wanted = "rows that start with" if by_position else "a header with the columns"
    raise ReidstreamError(f"{path}: expected {wanted} {','.join(columns)}.")


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.match(cell)) for cell in cells)
