"""A proof as a lecturer would write it: lemmas, and chains with one move to a line."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from sympy import Basic, Eq, Expr

from symtd.errors import Phrase

LIKELIHOOD_RATIO = "likelihood ratio"  # the one reason that a page has to explain


@dataclass(frozen=True)
class Calculation:
    """`start = first = second = …`. A reason holds words, formulas and lemmas."""

    start: Expr
    links: tuple[tuple[Expr, Phrase], ...]
    given: tuple[Basic, ...]  # the conditions on indices under which each link is proved
    case: tuple[Basic, ...] = ()  # those of them that mark it off from the other calculations
    role: Literal["direct", "base", "step"] = "direct"

    @property
    def lines(self) -> list[Expr]:
        return [self.start, *(line for line, _ in self.links)]


@dataclass(frozen=True)
class InductionPlan:
    """How a step leans on the claim itself: with `variable` at each of the `earlier` values.

    A contraction has no base. The claim one step later enters only times `factor`.
    """

    kind: Literal["upward", "downward", "contraction"]
    variable: Basic | None  # None if the whole trajectory is shifted
    earlier: tuple[Expr, ...]  # empty if the step uses every earlier value
    factor: Expr | None = None
    is_widened: bool = False  # it starts one step before the claim does
    along: tuple[tuple[Basic, Basic], ...] = ()  # other indices that move too, and where to
    partners: tuple[Demonstration, ...] = ()  # the lemmas that are proved in the same induction


@dataclass(eq=False)
class Demonstration:
    """A claim with its proof. The calculations cover all cases between them.

    They are filled in last, since lemmas that are proved together cite each other.
    """

    claim: Eq
    given: tuple[Basic, ...]
    calculations: tuple[Calculation, ...]
    descent: InductionPlan | None = None
    title: Phrase = field(default_factory=Phrase)

    @property
    def reasons(self) -> list[Phrase]:
        return [reason for each in self.calculations for _, reason in each.links]

    def cited(self) -> list[Demonstration]:
        """The lemmas that it rests on, each after those that it needs itself."""
        seen, found = {self}, []

        def visit(proof: Demonstration) -> None:
            for part in (part for reason in proof.reasons for part in reason.parts):
                if isinstance(part, Demonstration) and part not in seen:
                    seen.add(part)
                    visit(part)
                    found.append(part)

        visit(self)
        return found


@dataclass(frozen=True)
class WrittenProof:
    lemmas: tuple[Demonstration, ...]
    theorem: tuple[Demonstration, ...]  # one for each region of the indices
    on_values: tuple[Basic, ...]  # conditions that hold throughout, such as `d[t]` being 0 or 1

    @property
    def steps(self) -> int:
        return sum(len(proof.reasons) for proof in (*self.lemmas, *self.theorem))
