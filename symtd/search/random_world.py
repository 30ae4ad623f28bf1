"""The value of a normal form when everything arbitrary is drawn at random. Only ever a guess."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from math import prod
from random import Random
from typing import Any

from flint import nmod, nmod_poly

from symtd.expansion.duals import Dual
from symtd.expansion.residues import PRIME
from symtd.kernel.certificate import Unfold
from symtd.kernel.effort import spend
from symtd.kernel.points import FIXED, free_points
from symtd.kernel.polynomial import Atom, Coefficient, Kind, Polynomial, hole_of
from symtd.kernel.power_series import is_scalar
from symtd.kernel.rules import Rules
from symtd.kernel.scope import RejectedError, Scope
from symtd.search.random_mdp import SIZE, Path, RandomMdp
from symtd.statement.linear import Linear

# An integer for each index and point, a vector for each hole, and perhaps a trajectory.
Assignment = Mapping[str, Any]

FLIPPED = "#flipped"  # gives the claim's own points their other value, to turn an indicator over
_DIMENSION = 3
_PATH, _MOVING, _ORDERS_LEFT = "#path", "#moving", "#orders"
# With scalars that are multiples of a prime, a series ends modulo a power of that prime.
_SMALL_PRIME, _ORDERS = 32_749, 4
_ENTRY, _REF, _POINT, _VISIT = Kind.ENTRY, Kind.REF, Kind.POINT, Kind.VISIT  # quicker to look up


class RandomWorld:
    """A value for each parameter and each arbitrary entry. A vector is an `nmod_poly`."""

    def __init__(self, rules: Rules, seed: int, chance: float) -> None:
        self._rules, self._chance = rules, chance
        self._random = Random(seed)
        self._known: dict[Any, Any] = {}
        self._has_series = bool(rules.statement.infinite_sums)
        self._is_about_mdp = rules.statement.is_about_mdp
        self._modulus = _SMALL_PRIME**_ORDERS if self._has_series else PRIME
        self._mdp = RandomMdp(self._drawn)

    def value(self, polynomial: Polynomial, point: Assignment) -> Any:
        spend(1 + len(polynomial.terms))
        atoms = {}
        for atom in polynomial.atoms:
            value = self._atom(atom, point)
            atoms[atom] = self._drawn("reward", value) if atom.shape == "reward" else value
        total: Any = 0
        for monomial, coefficient in polynomial.terms.items():
            term = self._number(coefficient)
            for atom, n in monomial:
                term = term * (atoms[atom] if n == 1 else atoms[atom] ** n)
            total = total + term
        return total

    def _number(self, number: Coefficient) -> Any:
        top = nmod(number.numerator, self._modulus)
        return top if number.denominator == 1 else top * self._inverse(top * 0 + number.denominator)

    def _inverse(self, value: Any) -> Any:
        try:
            return value**-1
        except ZeroDivisionError:
            return value * 0

    def _atom(self, atom: Atom, point: Assignment) -> Any:
        kind = atom.kind
        if kind is _POINT:
            flip = point.get(FLIPPED, 0) * atom.name.startswith(FIXED)
            return point[atom] if atom in point else (int(self._drawn(atom)) + flip) % SIZE
        if kind is _VISIT:
            path, time = point.get(_PATH), atom.indices[0].at(point)
            if path:
                return path.read(atom.shape, time)
            return int(self._drawn(atom.shape, (time,))) % SIZE
        if kind is _ENTRY or (kind is _REF and atom.shape != "random"):
            key: list[Any] = [kind, atom.name, *[index.at(point) for index in atom.indices]]
        else:
            key = [point[name] for name in atom.variables]
            if any(type(value) is not int for value in key):
                return self._compute(atom, point)
            key += atom, point.get(_ORDERS_LEFT)
            if self._is_about_mdp:
                free = free_points(atom)
                if _PATH in point and any(inner.kind is not _POINT for inner in free):
                    return self._compute(atom, point)
                key += point.get(_MOVING), point.get(FLIPPED), *map(point.get, free)
        if (known := self._known.get(found := tuple(key))) is None:
            known = self._known[found] = self._compute(atom, point)
        return known

    def _compute(self, atom: Atom, point: Assignment) -> Any:
        at = tuple([index.at(point) for index in atom.indices])
        match atom.kind:
            case Kind.ENTRY:
                return self._draw(atom)
            case Kind.REF:
                entry = self._rules.entry(Kind.REF, atom.name, tuple(Linear((), i) for i in at))
                moves, nowhere = {entry: Unfold(False)}, Scope(frozenset())
                body = self._rules.rewrite(Polynomial.of(entry), moves, {}, nowhere)
                return self._draw(atom) if entry in body.atoms else self.value(body, point)
            case Kind.INDEX:
                return nmod(at[0], self._modulus)
            case Kind.HOLE:
                return point[atom.name]
            case Kind.SUM | Kind.PRODUCT | Kind.FLOW:
                return self._fold(atom, range(at[0], at[1] + 1), point)
            case Kind.SERIES:
                left = point.get(_ORDERS_LEFT, _ORDERS)  # a later term has fewer orders that matter
                terms_at = (
                    {**point, atom.name: at[0] + n, _ORDERS_LEFT: left - n} for n in range(left)
                )
                return sum(self.value(atom.parts[0], inner) for inner in terms_at)
            case Kind.APPLY | Kind.OVER | Kind.MEAN | Kind.SLOPE:
                return self._on_mdp(atom, at, point)
        values = [self._number(0) + self.value(part, point) for part in atom.parts]
        if atom.kind is Kind.POWER:
            return values[0] ** at[0]
        if atom.kind is Kind.DOT:
            left, right = (value + nmod_poly([], self._modulus) for value in values)
            return sum(left[i] * right[i] for i in range(_DIMENSION))
        if atom.name == "inverse":
            return self._inverse(values[0])
        return self._drawn(atom.name, *sorted(map(int, values)))

    def _fold(self, atom: Atom, span: range, point: Assignment) -> Any:
        if atom.kind is not Kind.FLOW:
            parts = (self.value(atom.parts[0], {**point, atom.name: k}) for k in span)
            return prod(parts, start=self._number(1)) if atom.kind is Kind.PRODUCT else sum(parts)
        vector = self.value(atom.parts[1], point)
        for k in span:
            hole = {hole_of(atom.name): vector + nmod_poly([], self._modulus)}
            vector = self.value(atom.parts[0], {**point, atom.name: k, **hole})
        return vector

    def _on_mdp(self, atom: Atom, at: tuple[int, ...], point: Assignment) -> Any:
        def argument(part: Polynomial) -> Any:
            inner = part.as_atom()
            is_point = inner is not None and inner.kind in (Kind.POINT, Kind.VISIT)
            return self._atom(part.atoms[0], point) if is_point else self.value(part, point)

        moving = point.get(_MOVING)
        if atom.kind is Kind.APPLY:
            kind, _, name = atom.name.partition(":")
            return self._number(1) * self._mdp.function(
                kind, name, moving, *map(argument, atom.parts)
            )
        body, *rest = atom.parts
        if atom.kind is Kind.OVER:
            variables = [part.atoms[0] for part in rest]
            choices = product(range(SIZE), repeat=len(variables))
            return sum(
                self.value(body, {**point, **dict(zip(variables, c, strict=True))}) for c in choices
            )
        if atom.kind is Kind.MEAN:
            start = Path(at[0], tuple(map(argument, rest)))
            return self._mdp.mean(
                atom.name, moving, start, lambda p: self.value(body, {**point, _PATH: p})
            )
        if moving:
            raise RejectedError("a second derivative cannot be sampled")
        moved = self.value(body, {**point, _MOVING: atom.name})
        return moved.slopes if isinstance(moved, Dual) else self._number(0)

    def _drawn(self, *key: Any) -> Any:
        if key not in self._known:
            self._known[key] = nmod(self._random.randrange(1, self._modulus), self._modulus)
        return self._known[key]

    def _draw(self, atom: Atom) -> Any:
        if atom.shape == "flag":
            return self._number(int(self._random.random() < self._chance))
        if atom.shape == "vector":
            numbers = [self._random.randrange(self._modulus) for _ in range(_DIMENSION)]
            return nmod_poly(numbers, self._modulus)
        number = self._number(self._random.randrange(1, self._modulus))
        return number * _SMALL_PRIME if self._has_series and is_scalar(atom) else number
