"""Products that keep the order of their vectors and matrices, with the rest left to the engine.

Whatever the engine has no term for becomes an atom: an arbitrary entry, whose name stands for its
structure and whose indices are those that are free in it. What holds for arbitrary atoms holds for
the true ones, so two atoms that are equal but look different cost a proof, and never soundness.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from fractions import Fraction
from itertools import count

from symtd.errors import UndecidedError
from symtd.notes import trees
from symtd.statement import terms
from symtd.statement.linear import Linear
from symtd.statement.terms import ONE, ZERO, Term
from symtd.statement.traversal import (
    bottom_up,
    children,
    own_forms,
    rebuilt,
    substitute,
    subterms,
)

MAX_MONOMIALS = 400
MAX_POWER = 4  # of a bracket that is multiplied out
_UNIT = Linear((), 1)


class Shape(StrEnum):
    SCALAR = ""
    COLUMN = "c"
    ROW = "r"
    MATRIX = "m"


_FLIPPED = {Shape.COLUMN: Shape.ROW, Shape.ROW: Shape.COLUMN, Shape.MATRIX: Shape.MATRIX}
_NUMBER, _WELL_FORMED = re.compile("rm*c"), re.compile("m*(c(rm*)?)?|rm*")
Limits = tuple[str, Linear, Linear | None]


@dataclass(frozen=True)
class Monomial:
    coefficient: Fraction = Fraction(1)
    powers: Mapping[Term, Linear] = field(default_factory=dict)
    word: tuple[terms.Entry, ...] = ()  # the vectors and matrices, in order
    sums: tuple[Limits, ...] = ()  # around it, the outermost first

    def factors(self) -> list[Term]:
        powers = sorted(self.powers.items(), key=lambda power: _order(power[0]))
        return [_power(base, exponent) for base, exponent in powers if exponent != Linear()]

    def term(self) -> Term:
        whole = trees.multiply([terms.Number(self.coefficient), *self.factors(), *self.word])
        for limits in reversed(self.sums):
            whole = terms.Sum(*limits, whole)
        return whole


def _order(term: Term) -> tuple[str, tuple[Linear, ...]]:
    return (term.name, term.indices) if isinstance(term, terms.Entry) else (repr(term), ())


def _power(base: Term, exponent: Linear) -> Term:
    return (
        base
        if exponent == _UNIT
        else terms.Power(base, exponent, exponent.constant < 0 and not exponent.terms)
    )


def total(monomials: Iterable[Monomial]) -> Term:
    return trees.add([monomial.term() for monomial in monomials] or [ZERO])


class Algebra:
    def __init__(self) -> None:
        self._names: dict[Hashable, str] = {}
        self._shapes: dict[str, Shape] = {}
        self._transposes: dict[str, str] = {}
        self._inverses: dict[terms.Entry, list[Monomial]] = {}
        self._serial = count()
        self.has_products = self.peels = False

    def atom(
        self, kind: Hashable, content: Term, shape: Shape = Shape.SCALAR, bound: Sequence[str] = ()
    ) -> terms.Entry:
        folds = (t.variable for t in subterms(content) if isinstance(t, terms.Sum | terms.Product))
        numbers = {name: f"#{n}" for n, name in enumerate(dict.fromkeys([*bound, *folds]))}
        slots: list[Linear] = []

        name = self._names.setdefault(
            (kind, _skeleton(content, numbers, slots), shape), f"q{len(self._names)}"
        )
        self._shapes[name] = shape
        return terms.Entry(name, tuple(slots))

    def shape(self, word: Sequence[Term]) -> Shape:
        letters = "".join(self._shapes.get(e.name, "") for e in word if isinstance(e, terms.Entry))
        if letters.endswith("c"):
            return Shape.COLUMN
        return Shape.ROW if letters.startswith("r") else Shape.MATRIX if letters else Shape.SCALAR

    def shape_of(self, term: Term) -> Shape:
        if not any(self._shapes.get(symbol.name) for symbol in trees.symbols(term)):
            return Shape.SCALAR
        return max((self.shape(m.word) for m in self.monomials(term)), default=Shape.SCALAR)

    def normal(self, term: Term) -> Term:
        return total(sorted(self.monomials(term), key=repr))

    def scalar(self, monomials: Iterable[Monomial]) -> Term:
        """Each product of vectors and matrices as one number, for the engine."""
        whole = total(
            replace(m, word=(self.atom("word", terms.Mul(m.word)),)) if m.word else m
            for m in monomials
        )
        return bottom_up(whole, _with_parameters)

    def transposed(self, term: Term) -> Term:
        return total(replace(m, word=self._flipped(m.word)) for m in self.monomials(term))

    def power(self, base: Term, exponent: Linear) -> Term:
        shape = self.shape_of(base)
        if not shape:
            return _power(base, exponent)
        if shape is not Shape.MATRIX:
            raise UndecidedError("it has a power of a vector")
        if not exponent.terms and 0 <= exponent.constant <= MAX_POWER:
            return trees.multiply([base] * exponent.constant)
        atom = self.atom("power", terms.Power(self.normal(base), exponent), shape)
        if exponent == -_UNIT:
            self._inverses[atom] = self.monomials(base)
        return atom

    def monomials(self, term: Term) -> list[Monomial]:
        found = [done for monomial in self._expanded(term) for done in self._cancelled(monomial)]
        return _collected(found)

    def _expanded(self, term: Term) -> list[Monomial]:
        match term:
            case terms.Number(value):
                return [Monomial(value)]
            case terms.Entry(name) if self._shapes.get(name):
                return [Monomial(word=(term,))]
            case terms.Add(parts):
                return _collected(monomial for part in parts for monomial in self._expanded(part))
            case terms.Mul(parts):
                found = [Monomial()]
                for factor in map(self._expanded, parts):
                    found = _collected(self._times(a, b) for a in found for b in factor)
                return found
            case terms.Sum(variable, lower, upper, body):
                new = f"{variable.partition('#')[0]}#m{next(self._serial):06}"
                inner = self._expanded(substitute(body, {variable: Linear.variable(new)}))
                return [replace(m, sums=((new, lower, upper), *m.sums)) for m in inner]
            case terms.Power(base, exponent):
                return self._raised(base, exponent)
            case terms.Product(body=body) if shape := self.shape_of(body):
                if shape is not Shape.MATRIX:
                    raise UndecidedError("it has a product of vectors")
                return self._expanded(self._ordered(term, self.peels))
        if any(map(self.shape_of, children(term))):
            raise UndecidedError("it has a vector or a matrix where only a number is understood")
        return [Monomial(powers={rebuilt(term, [*map(self.normal, children(term))]): _UNIT})]

    def _ordered(self, product: terms.Product, peels: bool) -> Term:
        """A product of matrices is the identity, or an atom, or its first factor times the rest."""
        index = Linear.variable(product.variable)
        count = product.upper - product.lower

        def from_(start: Linear) -> Term:
            return substitute(product.body, {product.variable: start})

        body = self.normal(from_(product.lower + index))
        whole: Term = self.atom(
            "product", terms.Product(product.variable, Linear(), count, body), Shape.MATRIX
        )
        if peels:
            rest = self._ordered(replace(product, lower=product.lower + 1), False)
            whole = terms.Mul((from_(product.lower), rest))
        self.has_products = True
        return terms.Add(
            (terms.Mul((terms.If(count, ONE, ZERO), whole)), terms.If(count, ZERO, ONE))
        )

    def _raised(self, base: Term, exponent: Linear) -> list[Monomial]:
        if not exponent.terms and 0 <= exponent.constant <= MAX_POWER:
            return self._expanded(terms.Mul((base,) * exponent.constant))
        match self._expanded(base):
            case [Monomial(coefficient, powers, (), ())] if not (
                exponent.terms and any(own.terms for own in powers.values())
            ):
                scaled = {
                    part: own * exponent.constant if own.terms else exponent * own.constant
                    for part, own in powers.items()
                }
                number: dict[Term, Linear] = (
                    {terms.Number(coefficient): exponent} if coefficient != 1 else {}
                )
                return [Monomial(powers={**number, **scaled})]
        return [Monomial(powers={self.normal(base): exponent})]

    def _times(self, first: Monomial, second: Monomial) -> Monomial:
        powers, word = dict(first.powers), first.word + second.word
        factors = list(second.powers.items())
        while found := _NUMBER.search(letters := "".join([self._shapes[e.name] for e in word])):
            number = word[found.start() : found.end()]
            number = min(number, self._flipped(number), key=lambda word: [*map(_order, word)])
            factors.append((self.atom("word", terms.Mul(number)), _UNIT))
            word = word[: found.start()] + word[found.end() :]
        if "cc" in letters or "cm" in letters:
            raise UndecidedError("its vectors and matrices do not fit together")
        for base, exponent in factors:
            powers[base] = powers.get(base, Linear()) + exponent
        powers = {base: exponent for base, exponent in powers.items() if exponent != Linear()}
        coefficient = first.coefficient * second.coefficient
        return Monomial(coefficient, powers, word, first.sums + second.sums)

    def _flipped(self, word: Sequence[terms.Entry]) -> tuple[terms.Entry, ...]:
        for name in (entry.name for entry in word if entry.name not in self._transposes):
            self._transposes |= {name: f"{name}t", f"{name}t": name}
            self._shapes[f"{name}t"] = _FLIPPED[self._shapes[name]]
        return tuple(replace(e, name=self._transposes[e.name]) for e in reversed(word))

    def _cancelled(self, monomial: Monomial) -> list[Monomial]:
        """Beside the inverse of N, the longest word of N is N less the rest."""
        word = monomial.word
        if not _WELL_FORMED.fullmatch("".join(self._shapes[entry.name] for entry in word)):
            raise UndecidedError("its vectors and matrices do not fit together")
        for position, inverse in enumerate(word):
            parts = sorted(self._inverses.get(inverse, ()), key=lambda part: len(part.word))
            if not parts or any(part.sums for part in parts):
                continue
            *rest, longest = parts
            size = len(longest.word)
            has_weights = all(
                not (gap := monomial.powers.get(base, Linear()) - exponent).terms
                and gap.constant >= 0
                for base, exponent in longest.powers.items()
            )
            if not has_weights or any(len(part.word) == size for part in rest):
                continue
            for start in (position, position - size):
                span = word[max(start, 0) : start + size + 1]
                if span in ((inverse, *longest.word), (*longest.word, inverse)):
                    weight = Monomial(
                        1 / longest.coefficient, {b: -e for b, e in longest.powers.items()}
                    )
                    head = self._times(replace(monomial, word=word[:start]), weight)
                    others = terms.Mul((terms.MINUS_ONE, inverse, total(rest)))
                    middle = self._expanded(terms.Add((ONE, others)))
                    tail = Monomial(word=word[start + size + 1 :])
                    products = (self._times(self._times(head, part), tail) for part in middle)
                    return [done for product in products for done in self._cancelled(product)]
        return [monomial]


def _skeleton(term: Term, numbers: Mapping[str, str], slots: list[Linear]) -> Term:
    """With its bound variables numbered. What is free in each index is added to `slots`."""
    forms = []
    for form in own_forms(term):
        inner = {name: c for name, c in form.terms if name in numbers}
        slots.append(form - Linear.of(inner) if inner else form)
        forms.append(Linear.of({numbers[name]: c for name, c in inner.items()}))
    if isinstance(term, terms.Sum | terms.Product):
        term = replace(term, variable=numbers[term.variable])
    return rebuilt(term, [_skeleton(part, numbers, slots) for part in children(term)], forms)


def _with_parameters(term: Term, parts: list[Term]) -> Term:
    """An infinite sum is a power series in the scalars."""
    is_scalar = isinstance(term, terms.Entry) and not term.indices
    return terms.Scalar(str(term)) if is_scalar else rebuilt(term, parts)


def could_agree(left: Sequence[Monomial], right: Sequence[Monomial]) -> bool:
    """A quick test. With sums over time, each product of atoms must occur twice to cancel."""
    gap = _collected([*left, *(replace(m, coefficient=-m.coefficient) for m in right)])
    plain = terms.Entry | terms.Number | terms.If | terms.Index
    if not all(isinstance(base, plain) for monomial in gap for base in monomial.powers):
        found = trees.occurrences(total(gap))
        return 1 not in Counter(s.name for s in found if own_forms(s)).values()
    kinds = Counter(
        frozenset(e.name for e in (*m.powers, *m.word) if isinstance(e, terms.Entry) and e.indices)
        for m in gap
    )
    is_timed = any(m.sums or not all(_is_plain_power(*p) for p in m.powers.items()) for m in gap)
    return 1 not in kinds.values() if is_timed else not gap


def outline(monomials: Iterable[Monomial]) -> set[Hashable]:
    """What no change of a sign or of a parameter alters."""
    found: set[Hashable] = set()
    for m in monomials:
        atoms = (e for e in (*m.powers, *m.word) if isinstance(e, terms.Entry) and e.indices)
        found.add(frozenset(atom.name if m.sums else atom for atom in atoms))
    return found


def _is_plain_power(base: Term, exponent: Linear) -> bool:
    return isinstance(base, terms.Entry) and not exponent.terms


def _collected(monomials: Iterable[Monomial]) -> list[Monomial]:
    found: dict[Hashable, Monomial] = {}
    for monomial in monomials:
        key = (frozenset(monomial.powers.items()), monomial.word, monomial.sums)
        if known := found.get(key):
            monomial = replace(known, coefficient=known.coefficient + monomial.coefficient)
        found[key] = monomial
        if len(found) > MAX_MONOMIALS:
            raise UndecidedError(f"multiplied out, it has more than {MAX_MONOMIALS} terms")
    return [monomial for monomial in found.values() if monomial.coefficient]
