"""A table that goes into a two-column paper as it is: never scaled, and never smaller than 8 pt."""

import re
import unicodedata
from collections.abc import Iterator

from orf_ir.messages import InputError
from orf_ir.reports.tables import Cell, Table, aligned, printable

_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\ it would start an option, and so would *
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "…": r"\dots{}",
    "–": "{--}",
    "—": "{---}",
    "’": "'",
    **{
        sign: f"$\\{name}$"
        for sign, name in zip(
            "↑↓±×·†", ("uparrow", "downarrow", "pm", "times", "cdot", "dagger"), strict=True
        )
    },
    **{
        letter: f"\\{name}{{}}"
        for letter, name in zip(
            "ßøØæÆłŁı", ("ss", "o", "O", "ae", "AE", "l", "L", "i"), strict=True
        )
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"

# Points, in the standard article class at 10 pt, whose columns are narrower than ACM's.
_COLUMN, _PAGE, _PADDING, _NARROWEST_NAME = 229, 468, 3, 70
_SIZES = {"small": 9.25, "footnotesize": 8.5}  # an em of Computer Modern at 9 pt and at 8 pt
_LINES = 42


def _character(character: str) -> str:
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    if character in _GREEK:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name if character.islower() else name.title()}$"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"U+{ord(character):04X}"  # pdfLaTeX has no font for it


def _text(text: str) -> str:
    return re.sub(
        r"-(?=-)(?!-*})",
        "-{}",
        "".join(map(_character, unicodedata.normalize("NFC", printable(text)))),
    )


def _ems(text: str) -> float:
    """A little more than the text's width."""
    widths = {"il.,:;'![] j": 0.34, "frt()-_": 0.4, "wm+<>=@%&#$~^MW": 0.9}
    plain = "".join(one if not _character(one).startswith("U+") else "UW0000" for one in text)
    return sum(
        next((w for group, w in widths.items() if one in group), 0.76 if one.isupper() else 0.52)
        for one in plain
    )


def _cell(one: Cell, wraps: bool = False) -> str:
    text = _text(one.text)
    if wraps:  # at any punctuation, and inside a long word
        parts = re.findall(r"[^\W_]{0,7}[\W_]|[^\W_]{1,8}", one.text)
        text = r"\raggedright " + r"\allowbreak{}".join(map(_text, parts))
    elif re.fullmatch(r"-\d[\d.]*", one.text):
        text = f"$-${text[1:]}"
    return rf"\textbf{{{text}}}" if one.bold else text


def to_latex(table: Table, label: str | None) -> str:
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._/+-]+", label):
        raise InputError(f"the label {label!r} must be made of letters, digits and : . _ / + -")
    marks = [
        max((_ems(row[at].mark) for row in table.rows), default=0)
        for at in range(len(table.header))
    ]
    ems = [
        max(
            _ems(name),
            mark
            + max(
                (_ems(row[at].text) * (1 + 0.16 * row[at].bold) for row in table.rows), default=0
            ),
        )
        for at, (name, mark) in enumerate(zip(table.header, marks, strict=True))
    ]
    environment, size, groups, widths = _fitted(table, ems)
    tallest = [
        max(1, *(-(-_ems(row[at].text) * 10 // width) for at, width in widths.items()), 1)
        for row in table.rows
    ]
    floats = []
    for part, (rows, columns) in enumerate(_pages(tallest, groups)):
        caption = _text(table.caption) if not part else "Continued."
        lines = [rf"\begin{{{environment}}}", r"\centering"]
        lines += [rf"\caption{{{caption}}}"] if table.caption or label else []
        lines += [rf"\label{{{label}}}"] if label and not part else []
        lines += [rf"\smallskip\{size}", rf"\setlength{{\tabcolsep}}{{{_PADDING}pt}}"]
        for some in columns:
            lines += _tabular(table, rows, some, widths)
        floats.append("\n".join([*lines[:-1], rf"\end{{{environment}}}"]))
    return "% Needs \\usepackage{booktabs}\n" + "\n\n".join(floats) + "\n"


def _fitted(table: Table, ems: list[float]) -> tuple[str, str, list[list[int]], dict[int, int]]:
    """The environment, the font size, the columns of each tabular, and the widths of text columns that must wrap."""
    every = list(range(len(ems)))
    wrapping = [at for at in every if not table.right[at]]
    for environment, room in (("table", _COLUMN), ("table*", _PAGE)):
        for size, em in _SIZES.items():
            if sum(width * em + 2 * _PADDING for width in ems) <= room:
                return environment, size, [every], {}
        points = [width * _SIZES["footnotesize"] for width in ems]
        for cap in range(room, _NARROWEST_NAME, -2):
            widths = {at: cap for at in wrapping if points[at] > cap}
            if sum(widths.get(at, points[at]) + 2 * _PADDING for at in every) <= room:
                return environment, "footnotesize", [every], widths
    widths = {at: 2 * _NARROWEST_NAME for at in wrapping if points[at] > 2 * _NARROWEST_NAME}
    groups = [every[: table.n_names]]
    for at in every[table.n_names :]:
        if sum(widths.get(one, points[one]) + 2 * _PADDING for one in [*groups[-1], at]) > _PAGE:
            groups.append(every[: table.n_names])
        groups[-1].append(at)
    return "table*", "footnotesize", groups, widths


def _pages(
    heights: list[float], groups: list[list[int]]
) -> Iterator[tuple[range, list[list[int]]]]:
    """A float cannot break across pages, so a long table becomes several."""
    if (sum(heights) + 3) * len(groups) <= _LINES + 3:
        yield range(len(heights)), groups
        return
    for group in groups:
        start, used = 0, 0.0
        for row, height in enumerate(heights):
            if used + height > _LINES and row > start:
                yield range(start, row), [group]
                start, used = row, 0
            used += height
        yield range(start, len(heights)), [group]


def _tabular(table: Table, rows: range, columns: list[int], widths: dict[int, int]) -> list[str]:
    """A column of marks follows each column that has any, so that the digits line up."""
    right, marked = table.right, {at for at in columns if any(row[at].mark for row in table.rows)}
    kinds = [
        f"p{{{widths[at]}pt}}" if at in widths else "r@{}l" if at in marked else "lr"[right[at]]
        for at in columns
    ]

    def body(one: Cell, at: int) -> str:
        mark = rf"\smash{{\textsuperscript{{\footnotesize {_text(one.mark)}}}}}" if one.mark else ""
        return _cell(one, at in widths) + (f" & {mark}" if at in marked else "")

    names = {at: _cell(Cell(table.header[at]), at in widths) for at in columns}
    header = [
        rf"\multicolumn{{2}}{{l}}{{{name}}}" if at in marked else name for at, name in names.items()
    ]
    texts = [header, *([body(table.rows[row][at], at) for at in columns] for row in rows)]
    ending = (
        r" \tabularnewline" if columns[-1] in widths else r" \\"
    )  # \raggedright takes \\ for itself
    head, *lines = (
        line.rstrip() + ending for line in aligned(texts, [False] * len(columns), " & ")
    )
    ruled = [
        f"\\midrule\n{line}" if row in table.rules and row > rows.start else line
        for row, line in zip(rows, lines, strict=True)
    ]
    start = rf"\begin{{tabular}}{{{''.join(kinds)}}}"
    return [
        start,
        r"\toprule",
        head,
        r"\midrule",
        *ruled,
        r"\bottomrule",
        r"\end{tabular}",
        r"\par\medskip",
    ]
