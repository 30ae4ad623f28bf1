"""A proof that the definitions have a solution. Contradictory ones would prove anything.

The recurrences are solved together, by recursion on the ranks in the certificate: `f` has, for each
rank, a tuple of sequences that are right wherever they have that rank.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from symtd.explain.formal.index_text import NOUGHT, IndexText, IndexTexts, compared, index_text
from symtd.explain.formal.lean_terms import TermWriter, cases_of, outermost, signature
from symtd.explain.formal.lemma_book import ProofPlace
from symtd.explain.formal.ring_proofs import congruent, in_arguments
from symtd.explain.formal.ring_trees import APPLICATION, Bracketed, RingOperation
from symtd.kernel.certificate import Termination
from symtd.kernel.effort import spend
from symtd.statement import terms
from symtd.statement.integers import FALSE
from symtd.statement.linear import Linear
from symtd.statement.terms import Term
from symtd.statement.traversal import children

Terminations = Mapping[str, Termination]


def _ranks(name: str, at: IndexTexts, terminations: Terminations) -> list[IndexText]:
    ranks = [index_text(form, at.__getitem__) for form in terminations[name].rank]
    return ranks + [NOUGHT] * (max(len(each.rank) for each in terminations.values()) - len(ranks))


def _nested(items: Sequence[str]) -> str:
    return f"({', '.join([*items, '()'])})"


@dataclass(frozen=True)
class SolutionWriter(TermWriter):
    """Reads the recurrences from a table, and writes out all other definitions."""

    terminations: Terminations
    table: str

    def arguments(self, term: terms.Ref, at: IndexTexts) -> dict[str, IndexText]:
        indices = (index_text(index, at.__getitem__) for index in term.indices)
        return dict(zip(self.statement.definitions[term.name].parameters, indices, strict=True))

    def lookup(self, name: str, row: str, at: IndexTexts) -> str:
        column = ".2" * list(self.terminations).index(name) + ".1"
        coordinate = ["j"] * (name in self.statement.vectors)
        return " ".join([row + column, *map(str, at.values()), *coordinate])

    def rank(self, name: str, at: IndexTexts) -> str:
        return _nested([rank.typed for rank in _ranks(name, at, self.terminations)])

    def entry(self, term: terms.Named | terms.Ref, at: IndexTexts) -> Bracketed:
        if not isinstance(term, terms.Ref):
            return super().entry(term, at)
        own = self.arguments(term, at)
        if term.name in self.terminations:
            row = f"({self.table} {self.rank(term.name, own)})"
            return self.lookup(term.name, row, own), APPLICATION
        # The variables that are bound around it stay in use, so that none is captured.
        around = {f"#around{n}": index for n, index in enumerate(at.values())}
        return self.text(self.statement.definitions[term.name].body, {**around, **own}), 0


def solution_tactics(
    writer: TermWriter, terminations: Terminations, root: ProofPlace
) -> Iterator[str]:
    """Lines that prove `∃ …, Definitions …`."""
    statement = writer.statement
    own = SolutionWriter(statement, writer.names, writer.binder, terminations, "f")
    other = replace(own, table="g")
    at = {
        name: {p: root.book.variable(p) for p in definition.parameters}
        for name, definition in statement.definitions.items()
    }
    binders = {
        name: " ".join([*map(str, at[name].values()), *["j"] * (name in statement.vectors)])
        for name in at
    }
    if terminations:
        depth = max(len(each.rank) for each in terminations.values())
        order = reduce(lambda inner, _: f"(ranked {inner})", range(depth), "no_rank")
        junk = _nested([f"fun {binders[name]} : Int => (0 : K)" for name in terminations])
        bodies = (
            f"fun {binders[name]} => {other.text(statement.definitions[name].body, at[name])}"
            for name in terminations
        )
        yield f"obtain ⟨f, solves⟩ := recursion {order} {junk} fun g => {_nested(list(bodies))}"
    references = {
        name: terms.Ref(name, tuple(map(Linear.variable, at[name])))
        for name in statement.definitions
    }
    witnesses = [f"fun {binders[name]} => {own.text(references[name], at[name])}" for name in at]
    yield f"refine ⟨{', '.join([*witnesses, *['?_'] * len(at)])}⟩"
    for name, definition in statement.definitions.items():
        if name not in terminations:
            yield f"· exact fun {binders[name]} => rfl"
            continue
        domain = terminations[name].domain
        hypotheses, place = root.knowing(*((root.condition(c), c) for c in domain))
        yield f"· intro {binders[name]} {hypotheses}".rstrip()
        yield f"  obtain ⟨g, same, row⟩ := solves {own.rank(name, at[name])}"
        unfolded = _entry_of("row", name, at[name], own, "head", "tail")
        reads = _EarlierReads(own, _ranks(name, at[name], terminations))
        yield f"  exact tr {unfolded} {reads.proof(definition.body, at[name], place)}"


@dataclass(frozen=True)
class _EarlierReads:
    """That a body has the same value with `g` as with `f`, since it reads only lower ranks."""

    writer: SolutionWriter
    rank: Sequence[IndexText]

    def proof(self, whole: Term, at: IndexTexts, place: ProofPlace) -> str:
        def inner(parts: Sequence[Term]) -> list[str]:
            return [self.proof(part, at, place) for part in parts]

        spend(1)
        if place.implies(FALSE):
            return f"(False.elim {place.shown('False', FALSE)})"
        match term := outermost(whole):
            case RingOperation(name, operands):
                return congruent(f"{name}_c", *inner(operands))
            case terms.Ref(name) if name in self.writer.terminations:
                return self._read(name, self.writer.arguments(term, at), place)
            case terms.Ref(name):
                body = self.writer.statement.definitions[name].body
                return self.proof(body, self.writer.arguments(term, at), place)
            case terms.Power(base):
                return congruent("zpow_c", *inner([base]), "rfl")
            case terms.Dot():
                return f"(dot_c {' '.join(map('(fun j => {})'.format, inner(children(term))))})"
            case terms.Extremum() | terms.Elementary() if found := signature(term):
                return in_arguments(self.writer.names[found], inner(children(term)))
            case terms.Sum(k, a, b, body) | terms.Product(k, a, b, body) if b is not None:
                name = f"#read{len(place.facts)}"
                binders, inside = place.bind(name, place.index(a, at), place.index(b, at))
                proof = self.proof(body, {**at, k: place.book.variable(name)}, inside)
                lemma = "sum_ext" if isinstance(term, terms.Sum) else "prod_ext"
                return congruent(f"{lemma} fun {binders} =>", proof)
            case terms.If():
                return self._cases(term, at, place)
        return "rfl"

    def _cases(self, term: terms.If, at: IndexTexts, place: ProofPlace) -> str:
        relation, then, otherwise = cases_of(term)
        test, value = place.condition(term.condition, at, relation), place.index(term.condition, at)

        def case(branch: Term, *facts: tuple[str, Linear]) -> str:
            names, inside = place.knowing(*facts)
            return f"(fun {names} => {self.proof(branch, at, inside)})"

        if relation == "≤":
            holds, fails = (test, value.value), (f"¬({test})", value.value.negated())
            return f"(if_c {case(then, holds)} {case(otherwise, fails)})"
        low, high = compared(term.condition, lambda form: place.index(form, at), relation)
        gap, a, b = high.value - low.value, low.typed, high.typed
        equal = case(then, (f"{a} ≤ {b}", gap), (f"{b} ≤ {a}", -gap))
        less, more = (
            case(otherwise, (f"{a} < {b}", gap - 1)),
            case(otherwise, (f"{b} < {a}", -gap - 1)),
        )
        return f"(if_equal_c {equal} {less} {more})"

    def _read(self, name: str, at: IndexTexts, place: ProofPlace) -> str:
        writer, proof = self.writer, "{}"
        for after, before in zip(_ranks(name, at, writer.terminations), self.rank, strict=True):
            if place.implies(before.value - after.value - 1, before.value):
                falls = f"(falls {place.below(after, before)} {place.at_most(NOUGHT, before)})"
                proof = proof.format(falls)
                break
            proof = proof.format(f"(stays {place.at_most(after, before)} {{}})")
        row = f"(same {writer.rank(name, at)} {proof})"
        return _entry_of(row, name, at, writer, "first_c", "rest_c")


def _entry_of(
    row: str, name: str, at: IndexTexts, writer: SolutionWriter, first: str, rest: str
) -> str:
    """From an equation of tuples to that of one entry of one sequence."""
    for _ in range(list(writer.terminations).index(name)):
        row = f"({rest} {row})"
    arguments = [*map(str, at.values()), *["j"] * (name in writer.statement.vectors)]
    return reduce("(congrFun {} {})".format, arguments, f"({first} {row})")
