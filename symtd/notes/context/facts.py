"""Conditions that a note states: ranges of indices, special values, bounds and flags."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from symtd.errors import UndecidedError
from symtd.notes import lexicon, trees, wording
from symtd.notes.meaning.piecewise import margin
from symtd.notes.meaning.term_reader import Reader
from symtd.notes.parsing.layout import COMPARISONS, EQUALS, WrittenChain
from symtd.notes.parsing.typesetting import delimiters, join, latex
from symtd.notes.spelling import DEFINES, DOTS, letter_of
from symtd.notes.tokens import Tokens, split, texts
from symtd.statement import terms
from symtd.statement.linear import Linear
from symtd.statement.terms import HORIZON, Term
from symtd.statement.traversal import names_in, own_forms

_ENDS = {HORIZON, *lexicon.LENGTHS}


@dataclass(frozen=True)
class Fact:
    """As it stands, a condition that could not be read."""

    latex: str = field(compare=False)

    @property
    def forms(self) -> tuple[Linear, ...]:
        """What it says of the indices: that these are at least 0."""
        return ()


@dataclass(frozen=True)
class StatedRange(Fact):
    form: Linear  # at least 0

    @property
    def forms(self) -> tuple[Linear, ...]:
        return (self.form,)


@dataclass(frozen=True)
class Fixed(Fact):
    form: Linear  # equal to 0
    subject: frozenset[str]  # the variables on its left

    @property
    def forms(self) -> tuple[Linear, ...]:
        return self.form, -self.form


@dataclass(frozen=True)
class Equal(Fact):
    left: terms.Named
    right: Term


@dataclass(frozen=True)
class Bound(Fact):
    left: Term
    relation: str
    right: Term


@dataclass(frozen=True)
class Binary(Fact):
    name: str


def facts(chain: WrittenChain, reader: Reader) -> list[Fact]:
    """What the chain says if it is taken as a condition."""
    if wording.offers_alternative(f"{chain.words} {chain.remarks}"):
        return [Fact('with an "or" in it')]
    found: list[Fact] = []
    is_equation = all(relation.text in EQUALS for relation in chain.relations)
    for position, relation in enumerate(chain.relations):
        # In γ = λ = 1, each equals the last.
        left, right = chain.sides[position], chain.sides[-1 if is_equation else position + 1]
        written = join([latex(left), f" {relation.text} ", latex(right)])
        try:
            found += _read(left, relation.text, right, written, reader)
        except UndecidedError:
            found += [Fact(written)] * (relation.text != DEFINES)  # a name restricts nothing
    return found


def is_constant(fact: Fact) -> bool:
    """False for an equation with a formula on its right, which is more likely a definition."""
    return not isinstance(fact, Equal) or not names_in(fact.right)


def is_everywhere(fact: Equal) -> bool:
    """`ρ_t = 1` speaks of every step. `V(S_{t+1}) = 0` and `A_n = 0` speak of one."""
    steps = own_forms(fact.left)
    return all(len(f.terms) == 1 and not f.constant and not f.variables & _ENDS for f in steps)


def are_states(left: Tokens, right: Tokens) -> bool:
    """As in `S_t = s` or `a = A_t`: an event, which defines nothing."""
    heads = [[t.text for t in side if t.text not in ("_", "^")] for side in (left, right)]
    letters = {letter_of(head[0]).lower() for head in heads if len(head) == 1}
    return all(len(head) == 1 for head in heads) and len(letters) == 1 and letters <= set("sxao")


def _read(left: Tokens, relation: str, right: Tokens, written: str, reader: Reader) -> list[Fact]:
    if relation == r"\in" or (relation == "=" and "," in texts(right)):
        return list(_membership(left, right, written, reader))
    if relation not in (*EQUALS, *COMPARISONS, r"\to"):
        return []
    if are_states(left, right):
        return [Fact(written)]
    return _compared(reader.read(left), relation, reader.read(right), written, reader)


def _compared(left: Term, relation: str, right: Term, written: str, reader: Reader) -> list[Fact]:
    first, second = _form(left), _form(right)
    if first is not None and second is not None:
        difference = first - second
        if not difference.terms:
            return []
        if relation == r"\ne" and difference.coefficient(HORIZON):
            return [StatedRange(written, difference * difference.coefficient(HORIZON) - 1)]
        if relation == r"\ne" and len(difference.terms) == 1 and not difference.constant:
            return [StatedRange(written, Linear.variable(*difference.variables) - 1)]
        if relation in (r"\ne", r"\to"):
            return [Fact(written)]
        if relation in EQUALS:
            return [Fixed(written, difference, first.variables or second.variables)]
        return [StatedRange(written, margin(relation, difference))]
    if relation in COMPARISONS:
        is_on_indices = not names_in(left, right)  # with a min or a max
        return [Fact(written) if is_on_indices else Bound(written, left, relation, right)]
    if isinstance(left, terms.Named):
        is_state = reader.notation[left.name].letter in "sS" and isinstance(right, terms.Named)
        return [Fact(written) if is_state else Equal(written, left, right)]
    return [Fact(written)]


def _form(term: Term) -> Linear | None:
    if isinstance(term, terms.Number) and term.value.denominator == 1:
        return Linear((), int(term.value))
    return term.value if isinstance(term, terms.Index) else None


def _membership(left: Tokens, right: Tokens, written: str, reader: Reader) -> Iterator[Fact]:
    pair = delimiters(right[0]) if len(right) == 1 else None
    items = split(right[0].parts[0] if pair else right, [","])
    is_interval = bool(pair and pair[0] != r"\{" and len(items) == 2)
    if len(items) < 2:
        return
    subject = reader.read(left)
    if list(map(texts, items)) == [["0"], ["1"]] and not is_interval:
        if isinstance(subject, terms.Named) and subject.name not in lexicon.DECAY_NAMES:
            yield Binary(written, subject.name)
        return
    if not is_interval and not any(DOTS in texts(item) for item in items):
        return
    ends = [items[0], tuple(token for token in items[-1] if token.text != DOTS)]
    relations = [r"\ge", r"\le"]
    if pair and is_interval:
        relations = [">" if pair[0] == "(" else r"\ge", "<" if pair[1] == ")" else r"\le"]
    elif _counts_down(items, reader):
        ends.reverse()
    for end, relation in zip(ends, relations, strict=True):
        if end and r"\infty" not in texts(end):
            text = f"{latex(left)} {relation} {latex(end)}"
            yield from _compared(subject, relation, reader.read(end), text, reader)


def _counts_down(items: list[Tokens], reader: Reader) -> bool:
    first = reader.read(items[0])
    is_number = bool(items[-1]) and items[-1][0].text.isdigit() and len(items[-1]) == 1
    return is_number and first != terms.Number(Fraction(0)) and bool(trees.variables(first))
