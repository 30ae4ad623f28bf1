"""The evidence in a verdict, in the shape in which every kind of output presents it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from sympy import Eq, Expr, Symbol

from symtd.outcome import Outcome, Refutation, Value
from symtd.render import prose
from symtd.render.prose import Reference, Span
from symtd.statement.from_sympy.names import Names, uses
from symtd.statement.from_sympy.where import WhereEquation
from symtd.statement.proposition import Chain, Proposition
from symtd.statement.terms import HORIZON
from symtd.statement.vocabulary import EVERY

Assignment = tuple[Expr, Value]

_ROLES = {"base": "Base case", "step": "Induction step"}


class Part(NamedTuple):
    """A chain of a derivation, with what it is called in a heading and in a citation."""

    chain: Chain
    name: str
    reference: Reference | None

    def heading(self, labels: Mapping[str, Reference]) -> list[Span]:
        title = prose.read(self.chain.title, labels)
        return (
            [self.name, ": ", *title]
            if self.name and title
            else title or [self.name or "Derivation"]
        )


class NamedValues(NamedTuple):
    """A counterexample's values, attached to the theorem's own symbols."""

    indices: list[Assignment]
    values: list[Assignment]
    elsewhere: list[Assignment]  # an entry that stands for all the others of its sequence

    @property
    def dimension(self) -> int:
        """Of its vectors, and 0 without any."""
        return max((len(value) for _, value in self.values if isinstance(value, tuple)), default=0)

    @staticmethod
    def of(theorem: Proposition, refutation: Refutation) -> NamedValues:
        names = Names([theorem.claim, *theorem.where], theorem.given)
        others = ((names.named(n, EVERY), value) for n, value in refutation.elsewhere.items())
        instance = NamedValues([], [], list(others))
        for key, value in refutation.values.items():
            name, _, indices = key.removesuffix("]").partition("[")
            if name not in names.objects:  # the dimension, which each vector shows
                continue
            subject = names.named(name, [int(i) for i in indices.split(",") if i])
            is_index = isinstance(subject, Symbol) and subject in names.integers
            (instance.indices if is_index else instance.values).append((subject, value))
        return instance


class Introduced:
    """What each name means to a reader who has come this far."""

    def __init__(self, equations: Sequence[Eq]) -> None:
        self._shown: dict[str, list[Eq]] = {}
        self.add(equations)

    def add(self, equations: Sequence[Eq]) -> list[Eq]:
        """The equations of the names that are new, or that meant something else until now."""
        by_name: dict[str, list[Eq]] = {}
        for equation in equations:
            by_name.setdefault(WhereEquation.of(equation).name, []).append(equation)
        new = {name: found for name, found in by_name.items() if self._shown.get(name) != found}
        self._shown |= new
        return [equation for found in new.values() for equation in found]


def used_by(links: Sequence[Outcome]) -> list[Eq]:
    found = (equation for link in links if link.theorem for equation in link.theorem.where)
    return list(dict.fromkeys(found))


def parts(chains: Sequence[Chain], earlier_lemmas: int = 0) -> list[Part]:
    """Lemmas are numbered. So are the other chains, once one of them can be cited."""
    lemmas, others = count(earlier_lemmas + 1), count(1)
    cited = any(chain.label for chain in chains if chain.role != "lemma")
    found = []
    for position, chain in enumerate(chains, 1):
        name, reference = _ROLES.get(chain.role, ""), None
        if chain.role == "lemma":
            name = str(reference := Reference("Lemma", next(lemmas), str(position)))
        elif chain.label or (cited and chain.role != "base"):
            reference = Reference("part", next(others))
            name = f"{name}, {reference}" if name else str(reference).capitalize()
        found.append(Part(chain, name, reference))
    return found


def by_label(found: Sequence[Part]) -> dict[str, Reference]:
    return {part.chain.label: part.reference for part in found if part.reference}


def has_horizon(theorem: Proposition) -> bool:
    exprs = (theorem.claim, *theorem.where, *theorem.given)
    return any(use.name == HORIZON for expr in exprs for use in uses(expr))


def reach_without_horizon(theorem: Proposition, sizes: Sequence[int]) -> str:
    """With no T, a result's `horizons` are the sizes of the ranges that the indices ran over."""
    if any(not use.bound and (use.as_index or use.expr.is_integer) for use in uses(theorem.claim)):
        return f"for indices up to size {sizes[-1]}"
    return "as they stand"


def horizon_span(horizons: Sequence[int]) -> str:
    """`1, 2`, `1..6` or `1, 3..9`."""
    runs: list[list[int]] = []
    for horizon in horizons:
        if not runs or runs[-1][-1] != horizon - 1:
            runs.append([])
        runs[-1].append(horizon)
    return ", ".join(
        f"{run[0]}..{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs
    )
