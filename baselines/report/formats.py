"""One table as text for the terminal, Markdown, CSV or LaTeX. A cell's text never becomes markup."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from baselines.breakdowns import Estimate

Cell = str | Estimate | None

_LATEX_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "|": "textbar"}
_LATEX_WORDS |= {"<": "textless", ">": "textgreater"}
_CSV_PARTS = ("", " low", " high", " sd", " questions")


@dataclass(frozen=True)
class Table:
    name: str
    """Of its files."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    prose_columns: int = 0
    """The last columns hold phrases, which the terminal prints under their row."""


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _lines(cell: Cell, escape: Callable[[str], str] = printable, plus_minus: str = "±") -> list[str]:
    if not isinstance(cell, Estimate):
        return ["-" if cell is None else escape(cell)]
    spread = "" if cell.spread is None else f" {plus_minus} {cell.spread:.1f}"
    interval = ["({:.1f}, {:.1f})".format(*cell.interval)] if cell.interval else []
    return [f"{cell.value:.1f}{spread}", *interval]


def to_terminal(table: Table) -> str:
    shown = len(table.header) - table.prose_columns
    grid = [[_lines(cell) for cell in row[:shown]] for row in (table.header, *table.rows)]
    widths = [max(len(line) for row in grid for line in row[column]) for column in range(shown)]
    blocks = [
        ["  ".join(map(str.ljust, parts, widths)).rstrip() for parts in zip_longest(*row, fillvalue="")]
        for row in grid
    ]
    lines = [printable(table.title), "", *blocks[0], "  ".join("-" * width for width in widths)]
    for row, block in zip(table.rows, blocks[1:], strict=True):
        prose = zip(table.header[shown:], row[shown:], strict=True)
        lines += [*block, *(f"    {name.lower()}: {_lines(cell)[0]}" for name, cell in prose)]
    return "\n".join([*lines, *([""] if table.notes else []), *map(printable, table.notes)]) + "\n"


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![a-z0-9])_|_(?![a-z0-9])|^#", r"\\\g<0>", printable(text))


def to_markdown(table: Table) -> str:
    def line(row: Sequence[Cell]) -> str:
        return "| " + " | ".join(" ".join(_lines(cell, markdown_text)) for cell in row) + " |"

    grid = [line(table.header), "|" + "---|" * len(table.header), *map(line, table.rows)]
    parts = [f"### {markdown_text(table.title)}", "\n".join(grid), *map(markdown_text, table.notes)]
    return "\n\n".join(parts) + "\n"


def _latex_text(text: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        return f"\\{_LATEX_WORDS[match[0]]}{{}}" if match[0] in _LATEX_WORDS else f"\\{match[0]}"

    # A row that began with [ or * would be read as an argument of the line break before it.
    return re.sub(r"^[\[*]", r"{\g<0>}", re.sub(r"[\\~^|<>&%$#_{}]", escaped, printable(text)))


def to_latex(table: Table) -> str:
    def line(row: Sequence[Cell]) -> str:
        cells = (_lines(cell, _latex_text, r"$\pm$") for cell in row)
        return (
            " & ".join(" ".join([first, *(rf"{{\tiny {x}}}" for x in rest)]) for first, *rest in cells)
            + r" \\"
        )

    columns = "l" * (len(table.header) - table.prose_columns) + "p{5cm}" * table.prose_columns
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}",
        r"\begin{table*}\centering",
        rf"\caption{{{_latex_text(' '.join([f'{table.title}.', *table.notes]))}}}",
        rf"\begin{{adjustbox}}{{max width=\textwidth}}\begin{{tabular}}{{{columns}}}\toprule",
        line(table.header) + r" \midrule",
        *map(line, table.rows),
        r"\bottomrule\end{tabular}\end{adjustbox}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def csv_text(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _csv_numbers(cell: Cell) -> list[str]:
    if not isinstance(cell, Estimate):
        return [""] * len(_CSV_PARTS)
    numbers = (cell.value, *(cell.interval or (None, None)), cell.spread)
    return [*("" if number is None else f"{number:.2f}" for number in numbers), str(cell.questions)]


def to_csv(table: Table) -> str:
    """An estimate takes five columns: its value, the ends of its interval, its spread and its questions."""
    numeric = [any(isinstance(row[i], Estimate) for row in table.rows) for i in range(len(table.header))]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    names = zip(table.header, numeric, strict=True)
    writer.writerow(csv_text(name + part) for name, wide in names for part in (_CSV_PARTS if wide else [""]))
    for row in table.rows:
        cells = zip(row, numeric, strict=True)
        parts = (_csv_numbers(cell) if wide else [csv_text(str(cell or ""))] for cell, wide in cells)
        writer.writerow(value for part in parts for value in part)
    return text.getvalue()


FORMATS: dict[str, Callable[[Table], str]] = {
    "terminal": to_terminal,
    "markdown": to_markdown,
    "csv": to_csv,
    "latex": to_latex,
}
