"""`G_t^2` is a square to some authors, and the two-step return to others. Likewise `c_t^n`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from symtd.errors import UndecidedError
from symtd.notes.meaning.term_reader import Reader
from symtd.notes.tokens import Tokens
from symtd.notes.verdicts.step_claims import Claim

MAX_LETTERS = 4


def other_readings(claim: Claim, sides: Sequence[Tokens]) -> Iterator[tuple[str, Claim]]:
    """For each letter with such a superscript, the step with that read the other way."""
    notation = claim.notation
    reader = Reader(notation)  # so that it has met only this step's superscripts
    for side in sides:
        reader.read(side)
    others = [(c[0], Reader(notation, reader.numbered ^ set(c))) for c in _choices(reader.raised)]
    others += [(c[0], Reader(notation, bases=set(c))) for c in _choices(reader.lettered)]
    for head, other in others:
        with suppress(UndecidedError):
            yield head, replace(claim, left=other.read(sides[0]), right=other.read(sides[1]))


def _choices(letters: set[str]) -> list[tuple[str, ...]]:
    """Each alone, and all together."""
    heads = sorted(letters)[:MAX_LETTERS]
    return [*((head,) for head in heads), *[tuple(heads)] * (len(heads) > 1)]
