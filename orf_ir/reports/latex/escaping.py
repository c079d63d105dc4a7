"""Any text as LaTeX that prints that text, and an estimate of its width."""

import re
import unicodedata

from orf_ir.reports.tables import printable

_ESCAPES = {
    "&": r"\&",
    "%": r"\%",
    "$": r"\$",
    "#": r"\#",
    "_": r"\_",
    "{": r"\{",
    "}": r"\}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the \\ that ends a row, a bracket or a star would be read as its option.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "…": r"\dots{}",
    "–": "{--}",
    "—": "{---}",
    "‘": "{`}",
    "’": "'",
    "“": "{``}",
    "”": "{''}",
    "−": "$-$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "→": r"$\rightarrow$",
    "←": r"$\leftarrow$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "≠": r"$\neq$",
    "∞": r"$\infty$",
    "²": "$^2$",
    "³": "$^3$",
    "°": r"$^\circ$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "ı": r"\i{}",
}
_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
# TeX would join two hyphens into a dash. The dashes of `_ESCAPES` end in a brace, and stay.
_HYPHEN_BEFORE_HYPHEN = re.compile(r"-(?=-)(?!-*})")

# Widths in ems, a little more than those of Computer Modern.
_WIDTHS = {"il.,:;'![] j": 0.34, "frt()-_": 0.4, "wm+<>=@%&#$~^MW": 0.9}
_CAPITAL_WIDTH = 0.76
_USUAL_WIDTH = 0.52
_AS_WIDE_AS_A_CODE_POINT = "UW0000"


def escaped(text: str) -> str:
    composed = unicodedata.normalize("NFC", printable(text))
    commands = [_command(character) or _code_point(character) for character in composed]
    return _HYPHEN_BEFORE_HYPHEN.sub("-{}", "".join(commands))


def width_in_ems(text: str) -> float:
    printed = "".join(one if _command(one) else _AS_WIDE_AS_A_CODE_POINT for one in text)
    return sum(map(_character_width, printed))


def _command(character: str) -> str | None:
    """LaTeX for a character, or None if pdfLaTeX has no font for it."""
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isascii():
        return character
    if character in _GREEK:
        return _greek_letter(character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return None


def _greek_letter(character: str) -> str:
    # Unicode's names end in the letter's name, and spell lambda without its b.
    name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
    return f"$\\{name}$" if character.islower() else f"$\\{name.title()}$"


def _code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def _character_width(character: str) -> float:
    for characters, width in _WIDTHS.items():
        if character in characters:
            return width
    return _CAPITAL_WIDTH if character.isupper() else _USUAL_WIDTH
