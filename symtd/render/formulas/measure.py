"""How wide TeX sets a formula, in ems: an estimate from Computer Modern, on the generous side."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from symtd.render import tex

_WIDTHS = {
    **dict.fromkeys("ijlt,.:;|'![]", 0.36),
    **dict.fromkeys("()Ircseo", 0.46),
    **dict.fromkeys("mwGHKNQRUVXYDOCBPF+-=<>", 0.82),
    **dict.fromkeys("MW", 1.08),
    " ": 0,
    r"\,": 0.17,
    r"\quad": 1,
    r"\qquad": 2,
    r"\cdot": 0.28,
    r"\top": 0.78,
    r"\lvert": 0.3,
    r"\rvert": 0.3,
    r"\mid": 0.3,
    r"\min": 1.85,
    r"\max": 2.05,
    r"\log": 1.65,
    r"\sum": 1.45,
    r"\prod": 1.28,
    r"\nabla": 0.85,
    r"\infty": 1,
    r"\delta": 0.48,
    **{
        f"\\{size}{side}": extra
        for size, extra in (("big", 0.03), ("Big", 0.2), ("bigg", 0.34), ("Bigg", 0.4))
        for side in "lr"
    },
}
_SPACES = dict.fromkeys(("+", "-", r"\cdot", r"\times"), 0.45) | {",": 0.1}
_SPACES |= dict.fromkeys(("=", "<", ">", ":", r"\mid", r"\le", r"\ge", r"\ne", r"\in"), 0.56)
_SCRIPT, _LETTER_OF_TEXT, _MARGIN = 0.78, 0.52, 1.02
_ROWS = re.compile(r"\\begin\{\w+\}((?:(?!\\begin).)*?)\\end\{\w+\}")


@lru_cache(maxsize=1 << 12)
def width(formula: str) -> float:
    while table := _ROWS.search(formula):
        rows = [row.split(" & ") for row in table[1].split(r" \\ ")]
        widest = (max(column, key=width) for column in zip(*rows, strict=False))
        formula = formula.replace(table[0], "".join(rf"\quad {cell}" for cell in widest))
    return _MARGIN * _row(tex.parse(formula), spaced=True)


def text_width(text: str) -> float:
    return sum(0.8 if c.isupper() or c in "mw" else _LETTER_OF_TEXT for c in text)


def _row(atoms: Sequence[tex.TexAtom], spaced: bool) -> float:
    return sum(_atom(atom, spaced) for atom in atoms)


def _atom(atom: tex.TexAtom, spaced: bool) -> float:
    scripts = _SCRIPT * max((_row(s, False) for s in atom.scripts.values()), default=0)
    if atom.command in ("sum", "prod"):
        return max(_WIDTHS[atom.token], scripts) + 0.34
    if atom.command.startswith("text") and atom.arguments:
        body = 0.55 * len(atom.arguments[0])
    elif atom.arguments:
        body = max(_row(argument, spaced) for argument in atom.arguments)
        body = body * (1.15 if "b" in atom.command else 1) + 0.25 * (len(atom.arguments) - 1)
    elif atom.command and atom.command not in tex.SYMBOLS:
        body = _WIDTHS.get(atom.token, 0.9)
    else:
        capital = atom.token.lstrip("\\")[0].isupper()
        body = _WIDTHS.get(atom.token, 0.75 if capital else 0.6 if atom.command else 0.54)
    return body + (scripts and scripts + 0.05) + spaced * _SPACES.get(atom.token, 0)
