"""One step of the rules for derivatives and logarithms, on formulas as they are written."""

from __future__ import annotations

from dataclasses import replace

from symtd.notes.parsing import syntax
from symtd.notes.parsing.grammar import parse
from symtd.notes.parsing.syntax import Node
from symtd.notes.spelling import letter_of
from symtd.notes.tokens import Tokens, all_texts, split, texts

_ZERO = syntax.Numeral("0")


def is_distribution(name: syntax.Name) -> bool:
    """Over its first argument, as `π(a|s)` and `p(τ)` are."""
    first, *given = split(name.arguments or (), ["|"])
    letters = ("p", "P", r"\pi", *((r"\mu", "b") if given else ()))
    return letter_of(name.head) in letters and bool(first) and "," not in texts(first)


def derivative(node: syntax.Operator) -> Node | None:
    """With the derivative moved inwards, or None if no rule applies."""

    def of(operand: Node) -> Node:
        return replace(node, operand=operand, whole=())

    match operand := node.operand:
        case syntax.Numeral():
            return _ZERO
        case syntax.Terms(signed) if syntax.Elision() not in syntax.operands(operand):
            return syntax.Terms(tuple((sign, of(part)) for sign, part in signed))
        case syntax.Factors(parts) if syntax.Elision() not in parts:
            products = ((*parts[:n], of(part), *parts[n + 1 :]) for n, part in enumerate(parts))
            return syntax.Terms(tuple((1, syntax.Factors(product)) for product in products))
        case syntax.Reciprocal(divisor):
            return syntax.Terms(((-1, syntax.Factors((of(divisor), operand, operand))),))
        case syntax.Raised(base, exponent) if all(
            not token.parts and token.text not in texts(node.scripts[0]) for token in exponent
        ):
            less = (*exponent, replace(exponent[0], text="-"), replace(exponent[0], text="1"))
            return syntax.Factors((parse(exponent), syntax.Raised(base, less), of(base)))
        case syntax.WrittenFold(True, factors=factors) if _is_apart(node, operand.below):
            return replace(operand, factors=(of(syntax.Factors(factors)),), written=())
        case syntax.Operator("integral", scripts, inside, variable) if _is_apart(
            node, (*scripts[0], *scripts[1], *variable)
        ):
            return replace(operand, operand=of(inside))
        case syntax.Call("log", (argument,)):
            if split_up := logarithm(argument):
                return of(split_up)
            return syntax.Factors((of(argument), syntax.Reciprocal(argument)))
        case syntax.Call("exp", (argument,)):
            return syntax.Factors((operand, of(argument)))
    return None


def logarithm(argument: Node) -> Node | None:
    """As a sum, which it is wherever each of the logarithms has a value."""

    def of(part: Node) -> Node:
        return syntax.Call("log", (part,))

    match argument:
        case syntax.Numeral("1"):
            return _ZERO
        case syntax.Terms(((1, inside),)):
            return of(inside)
        case syntax.Factors(parts) if syntax.Elision() not in parts:
            return syntax.Terms(tuple((1, of(part)) for part in parts))
        case syntax.Reciprocal(divisor):
            return syntax.Terms(((-1, of(divisor)),))
        case syntax.WrittenFold(False, below, factors=factors, written=written) if all(
            below[0].text in all_texts(piece) for piece in written[-1:] if below
        ):
            return replace(
                argument, is_sum=True, factors=(of(syntax.Factors(factors)),), written=()
            )
        case syntax.Call("exp", (exponent,)):
            return exponent
    return None


def _is_apart(node: syntax.Operator, limits: Tokens) -> bool:
    return not set(texts(node.scripts[0])) & all_texts(limits)
