"""Brings expectations and infinite sums into one form, so that equal ones are the same atom."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from symtd.kernel.certificate import FirstStep, Inside, Peel, Unfold
from symtd.kernel.effort import spend
from symtd.kernel.expectations import has_random_entry
from symtd.kernel.points import arguments, free_points, is_random
from symtd.kernel.polynomial import FOLDS, Atom, Kind, Polynomial, is_bound, within
from symtd.kernel.rules import Rules
from symtd.kernel.scope import Scope
from symtd.search.moves import Mover, Moves, nested
from symtd.statement.linear import Linear

_ENCLOSING = (Kind.MEAN, Kind.SLOPE, Kind.SERIES)


@dataclass(frozen=True)
class Prospect:
    """An expectation or a true value, some steps ahead of the states that the gap starts from."""

    atom: Atom
    steps: int
    under: Atom | None  # the sum over points that binds its state


def prospects(polynomial: Polynomial, under: Atom | None = None) -> Iterator[Prospect]:
    for atom in polynomial.atoms:
        if atom.kind is Kind.MEAN or arguments(atom, "v"):
            yield Prospect(atom, steps_to(state_of(atom), under), under)
        elif atom.kind is Kind.OVER:
            yield from prospects(atom.parts[0], under or atom)
        else:
            yield from (found for part in atom.parts for found in prospects(part, under))


def state_of(prospect: Atom) -> Atom:
    return prospect.parts[prospect.kind is Kind.MEAN].atoms[0]


def steps_to(state: Atom, under: Atom | None) -> int:
    transitions = (arguments(atom, "joint") for atom in (under.parts[0].atoms if under else ()))
    sources = {at[0]: at[2] for at in transitions if at}
    steps = 0
    while state in sources:
        state, steps = sources.pop(state), steps + 1
    return steps


def first_steps(chosen: Sequence[Prospect]) -> Moves:
    moves: Moves = {found.atom: FirstStep() for found in chosen if not found.under}
    for under in {found.under for found in chosen if found.under}:
        moves[under] = Inside(tuple((p.atom, FirstStep()) for p in chosen if p.under == under))
    return moves


@dataclass(frozen=True)
class Aligner:
    rules: Rules
    mover: Mover

    def align(
        self, forms: Sequence[Polynomial], scope: Scope
    ) -> tuple[list[Polynomial], list[list[Moves]]]:
        """The polynomials brought into line with one another, and the moves that each took."""
        forms, taken = list(forms), [list[Moves]() for _ in forms]

        def moved(position: int, moves: Moves) -> bool:
            before = forms[position]
            forms[position] = self.rules.rewrite(before, moves, {}, scope)
            if changed := forms[position].terms != before.terms:
                spend(50)
                taken[position].append(moves)
            return changed

        while True:
            for position in range(len(forms)):
                choices = (
                    self.mover.unfoldings,
                    self._closed_forms,
                    _short_means,
                    _levelled,
                    _spare_factors,
                )
                while any(moved(position, choose(forms[position])) for choose in choices):
                    pass
            moves = same_ranges(forms)
            if not [position for position in range(len(forms)) if moved(position, moves)]:
                return forms, taken

    def _closed_forms(self, form: Polynomial) -> Moves:
        enclosed = (within(atom) for atom, _ in nested(form) if atom.kind in _ENCLOSING)
        entries = [atom for atom in sorted(set[Atom]().union(*enclosed)) if atom.kind is Kind.REF]
        entries += [atom for atom, _ in nested(form) if atom.kind is Kind.REF and self._hides(atom)]
        plain = [atom for atom in entries if not self.mover.recurrence(atom)]
        if unfolded := {
            atom: Unfold() for atom in plain if atom.name not in self.rules.terminations
        }:
            return dict(unfolded)
        return {atom: move for atom in entries if (move := self.mover.unroll(atom))}

    def _hides(self, atom: Atom) -> bool:
        """Whether a recurrence is made of expectations or true values."""
        return atom.shape == "random" and self.mover.recurrence(atom) is not None


def _short_means(form: Polynomial) -> Moves:
    """An expectation over a fixed number of steps is written out, and so is a known action."""
    moves: Moves = {}
    for atom, _ in nested(form):
        if atom.kind is Kind.MEAN and not has_random_entry(atom.parts[0]):
            if len(atom.parts) > 2 or _is_short(atom):
                moves[atom] = FirstStep()
            elif atom.indices[0] != Linear():
                moves[atom] = Inside(())  # rebuilding it starts its clock at 0
    return moves


def _is_short(mean: Atom) -> bool:
    visits = (point for atom in mean.parts[0].atoms for point in free_points(atom))
    return not any(index.terms for visit in visits for index in visit.indices)


def _levelled(form: Polynomial) -> Moves:
    """Expectations look equally far ahead, and true values at least as far, and equally too."""
    found = list(prospects(form))
    means = [each for each in found if each.atom.kind is Kind.MEAN]
    for group, rivals in ((means, means), ([p for p in found if p not in means], found)):
        furthest = max((each.steps for each in rivals), default=0)
        if behind := [each for each in group if each.steps < furthest]:
            return first_steps(behind)
    return {}


def _spare_factors(form: Polynomial) -> Moves:
    """γ^(k+1) becomes γ·γ^k wherever that needs no case distinction."""
    products = (atom for atom, _ in nested(form) if atom.kind is Kind.PRODUCT)
    return {atom: Peel(top=False, if_sure=True) for atom in products if not is_random(atom)}


def same_ranges(forms: Sequence[Polynomial]) -> Moves:
    """Of ranges over like terms that differ by a constant at one end, shorten the longer."""
    groups: dict[tuple[Hashable, Peel], list[tuple[int, Atom]]] = {}
    for atom in sorted({a for form in forms for b in form.atoms for a in within(b)}):
        if atom.kind in FOLDS and (atom.kind is not Kind.PRODUCT or is_random(atom)):
            for top, limit in enumerate(atom.indices):
                # A case distinction cannot be made on a bound index.
                peel = Peel(bool(top), if_sure=any(map(is_bound, limit.variables)))
                if atom.kind is Kind.SUM or not peel.if_sure:
                    reach = limit.constant if top else -limit.constant
                    groups.setdefault((_outline(atom), peel), []).append((reach, atom))
    moves: Moves = {}
    for (_, peel), ends in groups.items():
        moves |= {atom: peel for reach, atom in ends if reach > min(ends)[0]}
    return moves


def _outline(atom: Atom) -> Hashable:
    """The atom without the constants of its limits, or of any inside it."""
    indices = [index.terms if atom.kind in FOLDS else index for index in atom.indices]
    parts = [[(_outline(a), n) for a, n in m] for part in atom.parts for m in sorted(part.terms)]
    return atom.kind, atom.name, tuple(indices), tuple(frozenset(part) for part in parts)
