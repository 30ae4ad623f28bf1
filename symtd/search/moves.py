"""Chooses the moves that bring the atoms of a gap into line with each other."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from symtd.kernel.certificate import Move, Peel, Termination, Unfold, Unroll
from symtd.kernel.closed_forms import MAX_WRITTEN_OUT
from symtd.kernel.polynomial import (
    FOLDS,
    Atom,
    Kind,
    Polynomial,
    Values,
    is_bound,
    is_power,
    within,
)
from symtd.search.recurrences import Recurrence
from symtd.statement.claims import Region
from symtd.statement.linear import Linear

Moves = dict[Atom, Move]
_SUMS = (Kind.SUM, Kind.SERIES)
Family = tuple[tuple[str, int], ...]  # ends that differ by a constant


class Direction(NamedTuple):
    """An induction that moves `variable` by `sign`. One on the order of a series may move none."""

    variable: str
    sign: int
    along: tuple[Direction, ...] = ()  # other variables that move with it

    def growth(self, value: Linear) -> int:
        own = value.coefficient(self.variable) * self.sign
        return own + sum(other.growth(value) for other in self.along) if self.along else own

    def has_start(self, region: Region) -> bool:
        return any(self.growth(condition) > 0 for condition in region)

    def shift(self, steps: int) -> dict[str, Linear]:
        moving = (each for each in (self, *self.along) if each.sign)
        return {d.variable: Linear.variable(d.variable) + d.sign * steps for d in moving}


class End(NamedTuple):
    """How far a range or a recurrence reaches. `shorten` lowers it by one."""

    atom: Atom
    reach: Linear
    shorten: Peel | Unfold

    @property
    def family(self) -> Family:
        return tuple(sorted(("#" if is_bound(v) else v, c) for v, c in self.reach.terms))

    @property
    def recurrence(self) -> str:
        """Empty for the end of a range."""
        return self.atom.name if self.atom.kind is Kind.REF else ""


def nested(polynomial: Polynomial, inside: bool = False) -> Iterator[tuple[Atom, bool]]:
    """Every atom at any depth, and whether it is inside a fold."""
    for atom in polynomial.atoms:
        yield atom, inside
        for part in atom.parts:
            yield from nested(part, inside or atom.kind in FOLDS)


def holds(kind: Kind, polynomial: Polynomial) -> bool:
    return any(inner.kind is kind for atom in polynomial.atoms for inner in within(atom))


def shortening(longer: Polynomial, shorter: Polynomial) -> Moves:
    """Peel the powers that reach further in one polynomial than any like them in another."""
    reach: dict[Hashable, int] = {}
    for atom in filter(is_power, shorter.atoms):
        key, length = _power_family(atom)
        reach[key] = min(length, reach.get(key, length))
    found = ((atom, *_power_family(atom)) for atom in filter(is_power, longer.atoms))
    return {atom: Peel(top=True) for atom, key, length in found if length > reach.get(key, length)}


def _power_family(atom: Atom) -> tuple[Hashable, int]:
    length = atom.indices[1] - atom.indices[0]
    return (atom.parts[0].spelling, length.terms), length.constant


def _placed(
    polynomial: Polynomial, variable: str | None, shifts: Values, inside: bool = False
) -> Iterator[tuple[Atom, bool, tuple[Linear, ...]]]:
    """`nested`, with each atom's indices counted so that entries stay put as `variable` moves.

    The normal form may index Σ_k Σ_t a[t] b[t+k] by T - k, which makes b seem to move with T.
    """
    for atom in polynomial.atoms:
        indices = tuple(i.substitute(shifts) for i in atom.indices) if shifts else atom.indices
        within = shifts
        if variable and atom.kind is Kind.SUM and (drift := _drift(atom, variable, shifts)):
            indices = tuple(limit + drift for limit in indices)
            within = {**shifts, atom.name: Linear.variable(atom.name) - drift}
        yield atom, inside, indices
        for part in atom.parts:
            yield from _placed(part, variable, within, inside or atom.kind in FOLDS)


def _drift(total: Atom, variable: str, shifts: Values) -> Linear | None:
    """What the entries add to the index of a sum, if that moves them all in step."""
    if total.height < 2 or not (shifts or variable in total.parts[0].variables):
        return None
    k = total.name
    entries = (atom for atom, _ in nested(total.parts[0]) if atom.kind in (Kind.ENTRY, Kind.REF))
    read = [i.substitute(shifts) for atom in entries for i in atom.indices if i.coefficient(k)]
    oriented = [index * index.coefficient(k) for index in read]
    rates = {(index.coefficient(k), index.coefficient(variable)) for index in oriented}
    if rates not in ({(1, 1)}, {(1, -1)}):
        return None
    return min(Linear(((variable, i.coefficient(variable)),), i.constant) for i in oriented)


class Mover(NamedTuple):
    terminations: Mapping[str, Termination]
    recurrences: Mapping[str, Recurrence]

    def tidy(self, gap: Polynomial) -> Moves:
        return self.unfoldings(gap) or self._alike(gap)

    def ends(self, gap: Polynomial, moving: str | None = None) -> Iterator[End]:
        for atom, inside, indices in _placed(gap, moving, {}):
            if atom.kind in FOLDS:
                yield from (End(atom, upper, Peel(top=True)) for upper in indices[1:])
                yield End(atom, -indices[0], Peel(top=False))
            elif (recurrence := self.recurrence(atom)) and not inside:
                yield End(atom, recurrence.position(atom.indices), Unfold())

    def recurrence(self, atom: Atom) -> Recurrence | None:
        return self.recurrences.get(atom.name) if atom.kind is Kind.REF else None

    def unroll(self, atom: Atom) -> Unroll | None:
        recurrence = self.recurrence(atom)
        if (
            recurrence is None
            or recurrence.order > 1
            or recurrence.elsewhere
            or recurrence.averaged
        ):
            return None
        return Unroll(recurrence.back, recurrence.distance_at(atom.indices))

    def obstacles(self, gap: Polynomial, direction: Direction) -> dict[Atom, Move | None]:
        """Atoms that the induction would not lead back to, each with its remedy if it has one."""
        found: dict[Atom, Move | None] = {}
        for atom, inside, indices in _placed(gap, direction.variable, {}):
            if atom.kind is Kind.MEAN and any(
                direction.variable in inner.variables and not self.recurrence(inner)
                for inner in atom.parts[0].atoms
            ):
                found[atom] = None
            if not any(map(direction.growth, indices)):
                continue
            if atom.kind is Kind.SERIES:
                continue
            if atom.kind in FOLDS:
                lower, upper = map(direction.growth, indices)
                can_shrink = atom.kind is Kind.SUM or (is_power(atom) and not inside)
                if not can_shrink and (lower > 0 or upper < 0):
                    found[atom] = None
            elif atom.kind is not Kind.REF:
                if inside:
                    found[atom] = None
            elif atom.name not in self.terminations:
                found[atom] = Unfold()
            elif inside or not self._runs_along(atom, direction):
                found[atom] = self.unroll(atom)
        return found

    def _runs_along(self, atom: Atom, direction: Direction) -> bool:
        recurrence = self.recurrence(atom)
        backwards = tuple(-direction.growth(index) for index in atom.indices)
        return recurrence is None or backwards in (
            recurrence.back,
            tuple(2 * b for b in recurrence.back),
        )

    def unfoldings(self, gap: Polynomial) -> Moves:
        moves: Moves = {}
        for atom, _ in nested(gap):
            if atom.kind is Kind.REF and self._unfolds_for_good(atom):
                moves[atom] = Unfold()
            elif atom.kind is Kind.CALL and atom.name == "inverse":
                # Only a closed form shows that a denominator is not zero.
                moves |= {a: move for a in atom.parts[0].atoms if (move := self.unroll(a))}
        return moves

    def _unfolds_for_good(self, atom: Atom) -> bool:
        """Whether unfolding leads somewhere, and not just to the same thing a step earlier."""
        if recurrence := self.recurrence(atom):
            distance = recurrence.distance_at(atom.indices)
            return not distance.terms and distance.constant <= MAX_WRITTEN_OUT
        termination = self.terminations.get(atom.name)
        recurs = termination is not None and any(component.terms for component in termination.rank)
        return not recurs or not any(map(is_bound, atom.variables))

    def _alike(self, gap: Polynomial) -> Moves:
        """Of atoms that differ only in how far they reach, shorten the longer."""
        groups: dict[Hashable, list[End]] = {}
        for end in self.ends(gap):
            atom = end.atom
            if not any(map(is_bound, atom.variables)):
                groups.setdefault((self._outline(atom), end.family, end.shorten), []).append(end)
        moves: Moves = {}
        for ends in groups.values():
            recurrence = self.recurrence(ends[0].atom)
            slack = recurrence.order * sum(b * b for b in recurrence.back) if recurrence else 1
            least = min(end.reach.constant for end in ends)
            moves |= {end.atom: end.shorten for end in ends if end.reach.constant - least >= slack}
        return moves

    def _outline(self, atom: Atom) -> Hashable:
        """What an atom has in common with those that shortening leads to."""
        if recurrence := self.recurrence(atom):
            distance = recurrence.distance_at(atom.indices)
            return atom.name, *(
                i + distance * b for i, b in zip(atom.indices, recurrence.back, strict=True)
            )
        return atom.kind, *(p.spelling for p in atom.parts), *(i.terms for i in atom.indices)


@dataclass
class Frontier:
    """How far each moving end should reach, so that the atoms match those of a hypothesis."""

    mover: Mover
    direction: Direction
    targets: dict[tuple[Family, str], int] = field(default_factory=dict)

    @staticmethod
    def level(gap: Polynomial, mover: Mover, direction: Direction, steps: int = 0) -> Frontier:
        """The gap's own frontier, `steps` steps of the induction away."""
        frontier = Frontier(mover, direction)
        for end in frontier._moving(gap):
            if steps or end.recurrence:
                reach = end.reach.constant + steps * direction.growth(end.reach)
                key = end.family, end.recurrence
                frontier.targets[key] = max(reach, frontier.targets.get(key, reach))
        return frontier

    def moves(self, gap: Polynomial) -> Moves:
        moves = {a: move for a, move in self.mover.obstacles(gap, self.direction).items() if move}
        for end in sorted(self._moving(gap), key=lambda e: (e.recurrence, e.reach.constant)):
            excess = end.reach.constant - self._target(end)
            if excess > 0:
                moves.setdefault(end.atom, end.shorten)
            elif excess < 0 > self.direction.growth(end.reach) and end.atom.kind in _SUMS:
                moves.setdefault(end.atom, Peel(end.shorten == Peel(top=True), undo=True))
        return moves

    def _moving(self, gap: Polynomial) -> list[End]:
        ends = self.mover.ends(gap, self.direction.variable)
        return [end for end in ends if self.direction.growth(end.reach)]

    def _target(self, end: End) -> int:
        """What is new comes down to the level of the rest of its family, or of its shortest."""
        kin = (reach for (family, _), reach in self.targets.items() if family == end.family)
        key = end.family, end.recurrence
        return self.targets.setdefault(
            key, min(kin, default=end.reach.constant) if end.recurrence else end.reach.constant
        )
