"""Terms in Lean's syntax. The statement is printed here, and the proof follows its brackets."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, cast

from symtd.errors import UndecidedError
from symtd.explain.formal.index_text import IndexText, IndexTexts, condition_text, index_text
from symtd.explain.formal.ring_trees import (
    APPLICATION,
    ARGUMENT,
    Bracketed,
    RingOperation,
    bracketed,
    call_text,
    number_text,
)
from symtd.kernel.effort import spend
from symtd.statement import terms
from symtd.statement.claims import Region, Statement
from symtd.statement.linear import Linear
from symtd.statement.terms import ONE, ZERO, Add, Mul, Number, Power, Term
from symtd.statement.traversal import children, subterms

Signature = tuple[str, str, int]  # "input", "defined" or "function"; its name; how many arguments
_MINUS_ONE = Linear((), -1)


class NotExportableError(UndecidedError):
    """The claim is proved, but there is no Lean file for it."""


class NonzeroTerm(NamedTuple):
    """A hypothesis: the term is not 0, whatever these variables are within the region."""

    term: Term
    variables: tuple[str, ...] = ()
    region: Region = ()


class FunctionLaw(NamedTuple):
    """A hypothesis about min or max, which is written with @ for its name."""

    function: str
    text: str


Assumption = NonzeroTerm | FunctionLaw


def signature(term: Term) -> Signature | None:
    match term:
        case terms.Scalar(name):
            return "input", name, 0
        case terms.Entry(name, indices):
            return "input", name, len(indices)
        case terms.Ref(name, indices):
            return "defined", name, len(indices)
        case terms.Extremum(name):
            return "function", name, 2
        case terms.Elementary(name):
            return "function", name, 1
    return None


def is_vector(term: Term, statement: Statement) -> bool:
    if isinstance(term, terms.Entry | terms.Ref):
        return term.name in statement.vectors
    return not isinstance(term, terms.Dot) and any(is_vector(t, statement) for t in children(term))


def outermost(term: Term) -> Term | RingOperation[Term]:
    """The operator that Lean applies last, or else the term itself."""
    match term:
        case Add(()) | terms.Missing():
            return ZERO
        case Add((only,)) | terms.Extremum(_, (only,)):
            return outermost(only)
        case Add((left, Mul((terms.MINUS_ONE, right)))):
            return RingOperation("sub", (left, right))
        case Add((*others, last)):
            inner = outermost(last)
            if isinstance(inner, RingOperation) and inner.name == "neg":
                return RingOperation("sub", (Add(tuple(others)), *inner.operands))
            return RingOperation("add", (Add(tuple(others)), last))
        case Mul(factors):
            return _outermost_of_product([factor for factor in factors if factor != ONE])
        case Number(value) if value < 0:
            return RingOperation("neg", (Number(-value),))
        case Power(base, exponent, True) if exponent == _MINUS_ONE:
            return RingOperation("inv", (base,))
        case Power(base, Linear((), n)) if n >= 0:
            return RingOperation("pow", (base,), n)
    return term


def _outermost_of_product(factors: list[Term]) -> Term | RingOperation[Term]:
    if len(factors) < 2:
        return outermost(factors[0]) if factors else ONE
    if isinstance(factors[0], Number) and factors[0].value < 0:
        return RingOperation("neg", (Mul((Number(-factors[0].value), *factors[1:])),))
    for n, factor in reversed(list(enumerate(factors))):
        if isinstance(factor, Power) and factor.divides and factor.exponent == _MINUS_ONE:
            return RingOperation("div", (Mul((*factors[:n], *factors[n + 1 :])), factor.base))
    return RingOperation("mul", (Mul(tuple(factors[:-1])), factors[-1]))


def cases_of(term: terms.If) -> tuple[str, Term, Term]:
    """Two opposite conditions are one equation."""
    match term.then:
        case terms.If(opposite, then, term.otherwise) if opposite == -term.condition:
            return "=", then, term.otherwise
    return "≤", term.then, term.otherwise


def _has_type(term: Term) -> bool:
    typed = terms.Index | terms.If | Power | terms.Sum | terms.Product
    return any(signature(part) or isinstance(part, typed) for part in subterms(term))


@dataclass(frozen=True)
class TermWriter:
    """A vector is a function of its coordinate `j`."""

    statement: Statement
    names: Mapping[Signature, str]
    binder: Callable[[str, IndexTexts], str]  # a name for a bound variable, among those in use
    # Easier to read, but Lean's time grows with the square of the numbers whose type it infers.
    bare_numbers: bool = field(default=False, kw_only=True)

    def text(self, term: Term, at: IndexTexts, level: int = 0) -> str:
        """Lean takes the type of a number from what is around it, so say it where nothing does."""
        part = self._part(term, at)
        is_typed = _has_type(term) or not self.bare_numbers
        return bracketed(part, level) if is_typed else f"({part[0]} : K)"

    def entry(self, term: terms.Named | terms.Ref, at: IndexTexts) -> Bracketed:
        indices = () if isinstance(term, terms.Scalar) else term.indices
        arguments = [str(index_text(index, at.__getitem__)) for index in indices]
        arguments += ["j"] * (term.name in self.statement.vectors)
        return " ".join([self._name(term), *arguments]), APPLICATION if arguments else ARGUMENT

    def _name(self, term: Term) -> str:
        return self.names[cast(Signature, signature(term))]

    def _part(self, whole: Term, at: IndexTexts) -> Bracketed:
        spend(1)
        index = partial(index_text, variable=at.__getitem__)
        match term := outermost(whole):
            case RingOperation("pow" | "inv", (base,)):
                typed = "" if self.bare_numbers else f"({term.exponent} : Nat)"
                return term.text([(self.text(base, at, ARGUMENT), ARGUMENT)], typed)
            case RingOperation(operands=operands):
                return term.text([self._part(operand, at) for operand in operands])
            case Number(value):
                return number_text(value, self.bare_numbers)
            case terms.Scalar() | terms.Entry() | terms.Ref():
                return self.entry(term, at)
            case terms.Index(value):
                return f"(({index(value).text} : Int) : K)", ARGUMENT
            case Power(base, exponent):
                power = index(exponent)
                shown = power if power.typed == power.text else power.typed
                return f"{self.text(base, at, 76)} ^ {shown}", 75
            case terms.Sum(k, a, b, body) | terms.Product(k, a, b, body) if b is not None:
                name, sign = self.binder(k, at), "∑" if isinstance(term, terms.Sum) else "∏"
                inside = {**at, k: IndexText(name, Linear.variable(k))}
                is_nested = isinstance(body, terms.Sum | terms.Product)
                summand = self.text(body, inside, 0 if is_nested else 67)
                return f"{sign} {name} in {index(a).text} ‥ {index(b).text}, {summand}", 1
            case terms.If(condition):
                relation, then, otherwise = cases_of(term)
                test = condition_text(condition, index, relation)
                is_typed = _has_type(otherwise)
                first = bracketed(self._part(then, at), 1) if is_typed else self.text(then, at, 1)
                return f"if {test} then {first} else {self._part(otherwise, at)[0]}", 0
            case terms.Dot(left, right):
                return f"dot d {self._vector(left, at)} {self._vector(right, at)}", APPLICATION
            case terms.Extremum() | terms.Elementary():
                arguments = [self.text(part, at, ARGUMENT) for part in children(term)]
                return call_text(self._name(term), arguments), APPLICATION
        raise NotExportableError("infinite sums and expectations have no export to Lean")

    def _vector(self, term: Term, at: IndexTexts) -> str:
        text = self.text(term, at)
        if signature(term) and text.endswith(" j") and text.startswith(f"{self._name(term)} "):
            return f"({text[:-2]})" if " " in text[:-2] else text[:-2]
        return f"(fun j => {text})"
