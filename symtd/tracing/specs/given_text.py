"""Parsing the conditions in `given`, such as `mask[t+1] <= mask[t]`. None is executed."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence, Set
from fractions import Fraction
from itertools import count, pairwise

from symtd.errors import InputError
from symtd.statement import terms
from symtd.statement.linear import Linear
from symtd.statement.terms import HORIZON, MINUS_ONE, Term
from symtd.statement.traversal import substitute
from symtd.tracing.specs.formulas import STEP, Comparison, Condition, role

MAX_LENGTH = 300
MAX_CLAUSES = 64
KINDS = {"float": "f", "bool": "b", "int": "i"}

_KIND = re.compile(rf"\s*(\w+)\s+is\s+({'|'.join(KINDS)})\s*")
_RELATIONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_STEP, _HORIZON = Linear.variable(STEP), Linear.variable(HORIZON)
_serials = count()

Clauses = list[list[ast.Compare]]


def names_mentioned(texts: Sequence[str]) -> set[str]:
    return {word for text in texts for word in re.findall(r"[^\W\d]\w*", text)}


def stated_kind(text: str) -> tuple[str, str] | None:
    """The name and the kind in a text such as `mask is bool`."""
    found = _KIND.fullmatch(text)
    return (found[1], KINDS[found[2]]) if found else None


def read(text: str, inputs: Mapping[str, Term], longer: Set[str]) -> list[Condition]:
    """`longer` names the arrays that have T + 1 entries."""
    try:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"it has more than {MAX_LENGTH} characters")
        clauses = _clauses(ast.parse(text.strip(), mode="eval").body, False)
        return [_Reader(inputs, longer).condition(text, clause) for clause in clauses]
    except SyntaxError:
        advice = "write == for equality" if re.search(r"[^=<>!]=[^=]", text) else "it is not Python"
    except ValueError as error:
        advice = str(error)
    raise InputError(f"the condition {text[:MAX_LENGTH]!r} cannot be read: {advice}")


def _clauses(node: ast.expr, negated: bool) -> Clauses:
    """All of the lists hold, each by one of its comparisons."""
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return _clauses(operand, not negated)
        case ast.BoolOp(op, values) if isinstance(op, ast.And) != negated:
            return [clause for value in values for clause in _clauses(value, negated)]
        case ast.BoolOp(_, values):
            found: Clauses = [[]]
            for value in values:
                found = [a + b for b in _clauses(value, negated) for a in found]
                if len(found) > MAX_CLAUSES:
                    raise ValueError("it has too many cases")
            return found
        case ast.Compare(left, [op], [right]) if relation := _RELATIONS.get(type(op)):
            wanted = _OPPOSITES[relation] if negated else relation
            kind = next(kind for kind, sign in _RELATIONS.items() if sign == wanted)
            return [[ast.Compare(left, [kind()], [right])]]
        case ast.Compare(left, [_, _, *_] as ops, rights):
            pairs = zip(ops, pairwise([left, *rights]), strict=True)
            links: list[ast.expr] = [ast.Compare(a, [op], [b]) for op, (a, b) in pairs]
            return _clauses(ast.BoolOp(ast.And(), links), negated)
        case ast.Name() | ast.Subscript():
            return _clauses(ast.Compare(node, [ast.NotEq()], [ast.Constant(0)]), negated)
    raise ValueError(f"{ast.unparse(node)} is not a comparison such as lam == 1")


class _Reader:
    def __init__(self, inputs: Mapping[str, Term], longer: Set[str]) -> None:
        self._inputs, self._longer = inputs, longer
        self._margins: list[tuple[int, int]] = []  # how far t can go before 0 and after T - 1
        self._absent: list[Linear] = []  # at least 0 where a rollout lacks an entry that is named

    def condition(self, text: str, clause: Sequence[ast.Compare]) -> Condition:
        alternatives = [
            Comparison(
                terms.difference(self._value(part.left), self._value(part.comparators[0])),
                _RELATIONS[type(part.ops[0])],
            )
            for part in clause
        ]
        # It says nothing of a rollout that is too short to have the entries.
        alternatives += [Comparison(terms.Index(form), ">=") for form in self._absent]
        before, after = map(min, zip(*self._margins or [(0, 0)], strict=True))
        return Condition(text.strip(), tuple(alternatives), before, after)

    def _value(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return terms.Number(Fraction(repr(number + 0)))
            case ast.Name(name) if name in (STEP, HORIZON):
                return terms.Index(Linear.variable(name))
            case ast.Name(name) if role(self._input(name)) == "array":
                return self._entry(name, _STEP)
            case ast.Name(name):
                return self._input(name)
            case ast.Subscript(ast.Name(name), index):
                return self._entry(name, _index(index))
            case ast.UnaryOp(ast.USub(), operand):
                return terms.Mul((MINUS_ONE, self._value(operand)))
            case ast.BinOp(left, ast.Add(), right):
                return terms.Add((self._value(left), self._value(right)))
            case ast.BinOp(left, ast.Sub(), right):
                return terms.difference(self._value(left), self._value(right))
            case ast.BinOp(left, ast.Mult(), right):
                return terms.Mul((self._value(left), self._value(right)))
            case ast.BinOp(left, ast.Div(), right):
                inverse = terms.Power(self._value(right), Linear() - 1, divides=True)
                return terms.Mul((self._value(left), inverse))
            case ast.Call(ast.Name("abs"), [operand], []):
                value = self._value(operand)
                return terms.Extremum("max", (value, terms.Mul((MINUS_ONE, value))))
            case ast.Call(ast.Name("sum"), [ast.Name(name)], []):
                variable = f"{STEP}#given{next(_serials)}"
                body = substitute(self._array(name), {STEP: Linear.variable(variable)})
                return terms.Sum(variable, Linear(), _HORIZON - (name not in self._longer), body)
        raise ValueError(
            f"{ast.unparse(node)} is more than numbers, inputs, + - * /, abs(x) and sum(array)"
        )

    def _input(self, name: str) -> Term:
        if name not in self._inputs:
            raise ValueError(f"{name} is none of {', '.join(self._inputs)}")
        return self._inputs[name]

    def _array(self, name: str) -> Term:
        if role(self._input(name)) != "array":
            raise ValueError(f"{name} is one number, not an array")
        return self._inputs[name]

    def _entry(self, name: str, index: Linear) -> Term:
        extra = int(name in self._longer)
        if index - _STEP == Linear() + index.constant:
            self._margins.append((min(index.constant, 0), extra - max(index.constant, 0)))
        elif not index.terms or index - _HORIZON == Linear() + index.constant:
            if not index.terms and index.constant < 0:
                index += _HORIZON + extra
            if index.terms and index.constant >= extra:
                raise ValueError(f"{name} ends at {name}[{_HORIZON + extra - 1}]")
            self._absent.append(-index - 1 if index.terms else index - _HORIZON - extra)
        else:
            raise ValueError(f"the index of {name} must be t, T or 0, plus or minus a number")
        return substitute(self._array(name), {STEP: index})


def _index(node: ast.expr) -> Linear:
    match node:
        case ast.Constant(int() as number):
            return Linear() + number
        case ast.Name(name) if name in (STEP, HORIZON):
            return Linear.variable(name)
        case ast.UnaryOp(ast.USub(), operand):
            return -_index(operand)
        case ast.BinOp(left, ast.Add(), right):
            return _index(left) + _index(right)
        case ast.BinOp(left, ast.Sub(), right):
            return _index(left) - _index(right)
    raise ValueError(f"an index is made of t, T and whole numbers, unlike {ast.unparse(node)}")
