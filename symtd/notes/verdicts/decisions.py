"""Asking the engine about a claim, and saying its reasons in the note's own notation."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from symtd.engine import DEFAULT_BOUND, Status, Verdict, judge
from symtd.errors import InputError, Phrase, UndecidedError
from symtd.expansion import Expansion, expand
from symtd.notes import trees
from symtd.notes.meaning.ellipsis import COUNTER
from symtd.notes.meaning.entities import EntityTable
from symtd.notes.verdicts.step_claims import Claim
from symtd.statement import terms
from symtd.statement.builder import build
from symtd.statement.claims import Draft
from symtd.statement.linear import Linear, written
from symtd.statement.terms import Term
from symtd.statement.traversal import names_in, own_forms

HOLDS = (Status.PROVED, Status.CHECKED)
_GLANCE = 3  # the horizon up to which nearly every wrong reading fails
# The engine's advice is about claims in Python.
_REWORDED = {"`given`": "an `assume` comment", "Piecewise": "`cases`"}


def decide(claim: Claim) -> Verdict:
    try:
        return judged(claim.draft)
    except (InputError, UndecidedError) as error:
        return Verdict(Status.UNDECIDED, error.reason)


def judged(draft: Draft, up_to: int = DEFAULT_BOUND) -> Verdict:
    return _judged(_Keyed(draft), up_to)


def tried(claim: Claim) -> Verdict:
    """As `decide`, but with no counterexample if it fails at once: few of those are ever shown."""
    return Verdict(Status.REFUTED, Phrase()) if glance(claim) is False else decide(claim)


def holds(claim: Claim) -> bool:
    """As far as it is expanded, which is enough to cast doubt on a counterexample."""
    return bool(glance(claim) and glance(claim, DEFAULT_BOUND))


def glance(claim: Claim, up_to: int = _GLANCE) -> bool | None:
    """Whether the sides agree at the first horizons. None if that cannot be told."""
    expansion = _expansion(claim, up_to)
    return None if expansion is None else not expansion.difference


def agrees(draft: Draft, up_to: int = _GLANCE) -> bool:
    expansion = _expanded(_Keyed(draft), up_to)
    return bool(expansion and not expansion.difference)


def residual(claim: Claim) -> Term | None:
    """Left minus right where they first differ, if that is short."""
    expansion = _expansion(claim, _GLANCE)
    found = expansion.difference if expansion else None
    return found.residual.term(False) if found else None


def _expansion(claim: Claim, up_to: int) -> Expansion | None:
    try:
        return _expanded(_Keyed(claim.draft), up_to)
    except (InputError, UndecidedError):
        return None


def spelled(phrase: Phrase, notation: EntityTable) -> str:
    def spell(part: object) -> str:
        if isinstance(part, Linear):
            return notation.indices.latex(part).replace(COUNTER, "i")
        if isinstance(part, terms.Named) and part.name in notation.entities:
            missing = notation[part.name].arity - len(own_forms(part))
            forms = (*own_forms(part), *[Linear.variable("t")] * missing)
            return notation.latex(terms.Entry(part.name, forms))
        return str(part)

    text = phrase.spelled(spell)
    for words, ours in _REWORDED.items():
        text = text.replace(words, ours)
    return text


def templates(notation: EntityTable, *roots: Term) -> dict[str, str]:
    """The LaTeX of the symbols and the index letters in these terms."""
    letters = {written(name).lstrip("°") for name in trees.variables(*roots)}
    found = {letter: notation.indices.spelling(letter) for letter in letters}
    return found | {name: notation[name].template for name in names_in(*roots)}


class _Keyed:
    """A draft as the key of a cache, which its `bounds` keep it from being."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def __hash__(self) -> int:
        return hash((self.draft.left, self.draft.right))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Keyed) and self.draft == other.draft


@lru_cache(maxsize=256)
def _expanded(key: _Keyed, up_to: int) -> Expansion | None:
    with suppress(InputError, UndecidedError):
        expansion = expand(build(key.draft), up_to)
        return expansion if expansion.horizons or expansion.difference else None
    return None


@lru_cache(maxsize=256)
def _judged(key: _Keyed, up_to: int) -> Verdict:
    """Notes repeat their steps, and different readings often come to the same draft."""
    return judge(build(key.draft), up_to)
