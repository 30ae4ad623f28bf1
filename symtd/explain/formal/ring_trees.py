"""Arithmetic with every bracket fixed, as Lean has it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Generic, TypeVar

from symtd.kernel.polynomial import Atom, Coefficient, Monomial, Polynomial, inverse

Operand = TypeVar("Operand")
Bracketed = tuple[str, int]  # a text, and how tightly it holds together
APPLICATION, ARGUMENT = 99, 100

# How each operator is written, how tightly it binds, and how tightly its operands must.
_SYNTAX = {
    "add": ("{} + {}", 65, (65, 66)),
    "sub": ("{} - {}", 65, (65, 66)),
    "mul": ("{} * {}", 70, (70, 71)),
    "div": ("{} / {}", 70, (70, 71)),
    "neg": ("-{}", 65, (76,)),
    "pow": ("{} ^ {n}", 75, (76,)),
    "inv": ("{}⁻¹", APPLICATION, (ARGUMENT,)),
}


@dataclass(frozen=True)
class RingOperation(Generic[Operand]):
    name: str
    operands: tuple[Operand, ...]
    exponent: int = 0  # of a "pow"

    def text(self, operands: Sequence[Bracketed], exponent: str = "") -> Bracketed:
        pattern, own, levels = _SYNTAX[self.name]
        return pattern.format(*map(bracketed, operands, levels), n=exponent or self.exponent), own


Tree = Fraction | Atom | RingOperation["Tree"]  # no number in it is negative
NIL, UNITY = Fraction(0), Fraction(1)


def bracketed(part: Bracketed, level: int = ARGUMENT) -> str:
    return part[0] if part[1] >= level else f"({part[0]})"


def call_text(function: str, arguments: Sequence[str]) -> str:
    """With more than two arguments, it is nested to the left."""
    if len(arguments) > 2:
        arguments = f"({call_text(function, arguments[:-1])})", arguments[-1]
    return " ".join([function, *arguments])


def number_text(value: Fraction, bare: bool = False) -> Bracketed:
    text = str(value).replace("/", " / ")
    if not bare:
        return f"({text} : K)", ARGUMENT
    return text, ARGUMENT if value.denominator == 1 else 70


def tree_text(tree: Tree, letter: Callable[[Tree], Bracketed]) -> Bracketed:
    """`letter` writes atoms and their inverses. Numbers are typed, as Lean infers that slowly."""
    if isinstance(tree, Fraction):
        return number_text(tree)
    if isinstance(tree, Atom) or inverted_atom(tree):
        return letter(tree)
    operands = [tree_text(part, letter) for part in tree.operands]
    return tree.text(operands, f"({tree.exponent} : Nat)")


def inverted_atom(tree: Tree) -> Atom | None:
    if isinstance(tree, RingOperation) and tree.name == "inv":
        return tree.operands[0] if isinstance(tree.operands[0], Atom) else None
    return None


def node(name: str, *operands: Tree) -> Tree:
    return RingOperation(name, operands)


def joined(name: str, parts: Iterable[Tree]) -> Tree:
    """A sum or a product."""
    parts = list(parts) or [NIL if name == "add" else UNITY]
    return reduce(lambda left, right: node(name, left, right), parts)


def monomial_tree(monomial: Monomial, coefficient: Coefficient = 1) -> Tree:
    factors: list[Tree] = [] if abs(coefficient) == 1 else [Fraction(abs(coefficient))]
    for atom, n in monomial:
        base = atom if n > 0 else node("inv", atom)
        factors.append(base if abs(n) == 1 else RingOperation("pow", (base,), abs(n)))
    product = joined("mul", factors)
    return product if coefficient > 0 else node("neg", product)


def tree_of(polynomial: Polynomial) -> Tree:
    return joined("add", (monomial_tree(*term) for term in sorted(polynomial.terms.items())))


def coefficient_of(polynomial: Polynomial, atom: Atom, degree: int = 1) -> Polynomial:
    return Polynomial(
        (tuple(item for item in monomial if item[0] != atom), c)
        for monomial, c in polynomial.terms.items()
        if dict(monomial).get(atom, 0) == degree
    )


def value_of(
    tree: Tree, letter: Callable[[Tree], Polynomial | None] = lambda _: None
) -> Polynomial:
    """By the kernel's own arithmetic."""
    if (found := letter(tree)) is not None:
        return found
    if not isinstance(tree, RingOperation):
        return Polynomial.of(tree)
    first, last = (values := [value_of(part, letter) for part in tree.operands])[0], values[-1]
    match tree.name:
        case "add":
            return first + last
        case "sub":
            return first - last
        case "mul":
            return first * last
        case "neg":
            return first.scaled(-1)
        case "pow":
            return first**tree.exponent
    return inverse(first)
