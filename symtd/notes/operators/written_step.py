"""One step with the rules and conditions that bear on it, for either of its two readings."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice

from symtd.errors import InputError, UndecidedError
from symtd.notes.context.facts import Bound, Equal, StatedRange
from symtd.notes.context.formula import Formula
from symtd.notes.definitions.equations import Position
from symtd.notes.meaning.entities import EntityTable
from symtd.notes.operators import slips
from symtd.notes.operators.drafts import drafted
from symtd.notes.operators.mdp_reader import DISCOUNT
from symtd.notes.operators.rulebook import Rulebook
from symtd.notes.operators.unfolding import Rule, Rules
from symtd.notes.parsing.typesetting import latex
from symtd.notes.report import Correction, Step, StepStatus
from symtd.notes.tokens import Place, Tokens
from symtd.notes.verdicts.step_ranges import Definitions
from symtd.statement.claims import Draft
from symtd.statement.terms import Term

MAX_SLIPS = 80
DIFFER = "the two sides differ"
Sides = tuple[Tokens, Tokens]


@dataclass
class WrittenStep:
    left: Tokens
    right: Tokens
    formula: Formula
    position: Position
    rulebook: Rulebook
    notation: EntityTable
    place: Place
    is_after_discount: bool
    is_local: bool = False  # what other sections define is left out

    @cached_property
    def rules(self) -> Rules:
        return cache(lambda head: self.rulebook.at(self.position, head, self.is_local))

    @cached_property
    def definitions(self) -> Rules:
        own = set(self.rulebook.defining.values())
        return cache(lambda head: [rule for rule in self.rules(head) if rule in own])

    @cached_property
    def is_unconditional(self) -> bool:
        context = self.formula.context
        stated = (*context.assumed, *context.attached, *context.reasons, *context.leading)
        return not context.supposition and all(
            isinstance(fact, StatedRange | Bound) for fact in stated
        )

    @cached_property
    def has_discount(self) -> bool:
        """Whether its section has had a γ, to which the note has given no value."""
        known = (*self.formula.context.nearby, *self.formula.context.earlier)
        is_set = any(isinstance(fact, Equal) and fact.left == DISCOUNT for fact in known)
        return not is_set and self.is_after_discount

    def draft(self, left: Term, right: Term, definitions: Definitions | None = None) -> Draft:
        context = self.formula.context
        stated = [
            f
            for fact in (*context.assumed, *context.attached, *context.leading)
            for f in fact.forms
        ]
        return drafted(left, right, stated, self.notation.indices.first, definitions)

    def mend(self, holds: Callable[[Sides], bool], in_steps: bool) -> Correction | None:
        def edits(side: Tokens) -> Iterable[slips.Slip]:
            times = slips.in_steps(side) if in_steps else ()
            return chain(slips.in_weights(side, self.has_discount), times)

        edited = chain(
            (((self.left, slip.mended), slip) for slip in edits(self.right)),
            (((slip.mended, self.right), slip) for slip in edits(self.left)),
        )
        for sides, slip in islice(edited, MAX_SLIPS * self.is_unconditional):
            with suppress(UndecidedError, InputError):
                if sides[0] != sides[1] and holds(sides):
                    return Correction(slip.place, slip.change, " = ".join(map(latex, sides)))
        return None

    def step(self, status: StepStatus, reason: str, used: Iterable[Rule]) -> Step:
        listed = sorted({(rule.place, latex(rule.left)) for rule in used})
        return Step(self.place, status, reason, definitions=[(name, at) for at, name in listed])
