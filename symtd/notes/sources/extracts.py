"""What any kind of file comes down to: prose, math and comments for symtd, in reading order."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from symtd.notes.tokens import Place, Token

DISPLAY_ENVIRONMENTS = frozenset(
    name + star
    for name in (
        *("equation", "align", "alignat", "flalign", "gather", "multline", "eqnarray"),
        *("displaymath", "IEEEeqnarray", "dmath", "empheq"),
    )
    for star in ("", "*")
)
# The names of blocks, in full and as Quarto and people shorten them.
BLOCK = re.compile(
    r"(?i)(?:exercise|exr|ex|problem|prob|question|task|aufgabe|homework|solution|sol|answer"
    r"|example|exm|theorem|thm|lemma|lem|proposition|prop|prp|corollary|cor|claim|proof"
    r"|definition|defn?|remark)\*?"
)
_FILLER = r"(?:[^\w\n$|]|&\w+;|</?\w+ ?/?>|\d+[.)])*"
_STARTS_LINE = re.compile(rf"(?:(?:\A|\n|[:：.。\\>]| {{2}})[ \t]*\n|<br ?/?>){_FILLER}\Z")
_ENDS_LINE = re.compile(rf"{_FILLER}(?:\n|<br)")
BoundaryKind = Literal["section", "block", "end"]


@dataclass(frozen=True)
class MathSource:
    tokens: Sequence[Token]  # with macros expanded
    displayed: bool


@dataclass(frozen=True)
class Directive:
    """A comment such as `symtd: define LATEX`."""

    place: Place
    verb: str
    tokens: Sequence[Token]


@dataclass(frozen=True)
class Problem:
    """Something wrong with the file itself, which may have hidden steps from us."""

    place: Place
    message: str


@dataclass(frozen=True)
class Boundary:
    """The start of a section or slide, or of a block such as an exercise, or its end."""

    kind: BoundaryKind
    title: str = ""  # a heading's words, or a block's name, such as "exercise" or "proof"


Passage = str | MathSource | Directive


@dataclass(frozen=True)
class SourceDocument:
    outline: Sequence[Passage | Boundary]
    problems: Sequence[Problem]
    comment: str  # how this kind of file writes a comment, with {} for its text
    files: Sequence[str] = ()  # the note, and those that it includes

    @property
    def passages(self) -> list[Passage]:
        return [passage for passage in self.outline if not isinstance(passage, Boundary)]


def with_lone_math_displayed(found: Iterable[Passage | Boundary]) -> list[Passage | Boundary]:
    """An inline equation with a line to itself is a display in all but its delimiters."""
    passages: list[Passage | Boundary] = ["", *found, ""]
    for position, math in enumerate(passages):
        if isinstance(math, MathSource) and any(token.text == "=" for token in math.tokens):
            before, after = passages[position - 1], passages[position + 1]
            opens = isinstance(before, str) and _STARTS_LINE.search(before[-80:])
            if opens and isinstance(after, str) and _ENDS_LINE.match(after[:80]):
                passages[position] = MathSource(math.tokens, displayed=True)
    return passages[1:-1]
