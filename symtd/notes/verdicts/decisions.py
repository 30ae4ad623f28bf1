"""Asking the engine about a claim, and saying its reasons in the note's own notation."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property, lru_cache

from symtd.engine import DEFAULT_BOUND, Status, Verdict, judge
from symtd.errors import InputError, Phrase, UndecidedError
from symtd.expansion import Expansion, expand
from symtd.notes import trees
from symtd.notes.meaning.ellipsis import COUNTER
from symtd.notes.meaning.entities import EntityTable
from symtd.notes.verdicts.step_claims import Claim
from symtd.statement import terms
from symtd.statement.builder import build
from symtd.statement.claims import Draft, Statement
from symtd.statement.linear import Linear, written
from symtd.statement.terms import Term
from symtd.statement.traversal import names_in, own_forms

HOLDS = (Status.PROVED, Status.CHECKED)
# The engine's advice is about claims in Python.
_REWORDED = {"`given`": "an `assume` comment", "Piecewise": "`cases`"}


class Question:
    """A draft for the engine, which is built, expanded and judged at most once.

    Notes repeat their steps, and different readings often come to the same draft.
    """

    def __init__(self, draft: Draft, up_to: int) -> None:
        self._key = draft, up_to

    def __hash__(self) -> int:
        return hash((self._key[0].left, self._key[0].right))  # a draft's `bounds` have no hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Question) and self._key == other._key

    @cached_property
    def statement(self) -> Statement:
        return build(self._key[0])

    @cached_property
    def expansion(self) -> Expansion | None:
        with suppress(InputError, UndecidedError):
            expansion = expand(self.statement, self._key[1])
            return expansion if expansion.horizons or expansion.difference else None
        return None

    @property
    def agrees(self) -> bool | None:
        """As far as the sides are expanded. None if they cannot be."""
        return None if self.expansion is None else not self.expansion.difference

    @cached_property
    def verdict(self) -> Verdict:
        try:
            expanded = None if self.statement.is_about_mdp else self.expansion
            return judge(self.statement, self._key[1], expanded=expanded)
        except (InputError, UndecidedError) as error:
            return Verdict(Status.UNDECIDED, error.reason)


_remembered = lru_cache(maxsize=256)(lambda question: question)


def asked(draft: Draft, up_to: int = DEFAULT_BOUND) -> Question:
    question: Question = _remembered(Question(draft, up_to))
    return question


def decide(claim: Claim) -> Verdict:
    try:
        return asked(claim.draft).verdict
    except (InputError, UndecidedError) as error:
        return Verdict(Status.UNDECIDED, error.reason)


def tried(claim: Claim) -> Verdict:
    """As `decide`, but with no counterexample if it fails at once: few of those are ever shown."""
    return Verdict(Status.REFUTED, Phrase()) if holds(claim) is False else decide(claim)


def holds(claim: Claim) -> bool | None:
    """As far as it is expanded, which is enough to cast doubt on a counterexample."""
    with suppress(InputError, UndecidedError):
        return asked(claim.draft).agrees
    return None


def residual(claim: Claim) -> Term | None:
    """Left minus right where they first differ, if that is short."""
    expansion = asked(claim.draft).expansion
    return expansion.difference.residual.term(False) if expansion and expansion.difference else None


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
