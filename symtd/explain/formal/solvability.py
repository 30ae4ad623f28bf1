"""A proof that the definitions have a solution. Contradictory ones would prove anything.

The recurrences are solved together, by recursion on the ranks in the certificate: `f` has, for each
rank, a tuple of sequences that are right wherever they have that rank.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

from symtd.explain.formal.index_text import NOUGHT, IndexText, IndexTexts, index_text
from symtd.explain.formal.lean_terms import TermWriter
from symtd.explain.formal.ring_trees import APPLICATION, Bracketed
from symtd.kernel.certificate import Termination
from symtd.statement import terms
from symtd.statement.linear import Linear

Terminations = Mapping[str, Termination]


def _depth(terminations: Terminations) -> int:
    return max(len(each.rank) for each in terminations.values())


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
        ranks = [index_text(form, at.__getitem__).typed for form in self.terminations[name].rank]
        return _nested(ranks + [NOUGHT.typed] * (_depth(self.terminations) - len(ranks)))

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


def solution_tactics(writer: TermWriter, terminations: Terminations) -> Iterator[str]:
    """Lines that prove `∃ …, Definitions …`."""
    statement = writer.statement
    own = SolutionWriter(statement, writer.names, writer.binder, terminations, "f")
    other = replace(own, table="g")
    at = {
        name: {p: IndexText(f"i{n}", Linear.variable(p)) for n, p in enumerate(each.parameters)}
        for name, each in statement.definitions.items()
    }
    binders = {
        name: " ".join([*map(str, at[name].values()), *["j"] * (name in statement.vectors)])
        for name in at
    }
    if terminations:
        order = reduce(lambda inner, _: f"(ranked {inner})", range(_depth(terminations)), "no_rank")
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
    for name in statement.definitions:
        if name not in terminations:
            yield f"· exact fun {binders[name]} => rfl"
            continue
        hypotheses = " _" * len(terminations[name].domain)
        yield f"· intro {binders[name]}{hypotheses}"
        yield f"  obtain ⟨g, same, row⟩ := solves {own.rank(name, at[name])}"
        yield f"  refine tr (congrArg (fun r => {own.lookup(name, 'r', at[name])}) row) ?_"
        yield "  reads_earlier same"
