"""The equations of a note that have one symbol on their left, and so might define it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from symtd.errors import UndecidedError
from symtd.notes import lexicon, trees
from symtd.notes.context.facts import Fact, StatedRange, are_states
from symtd.notes.context.formula import Formula
from symtd.notes.context.outline import Outline
from symtd.notes.definitions.clauses import NoteClause, is_general
from symtd.notes.meaning.ellipsis import is_open_ended
from symtd.notes.meaning.entities import Entity, EntityTable
from symtd.notes.meaning.term_reader import Reader
from symtd.notes.parsing.layout import EQUALS
from symtd.notes.sources.extracts import Problem
from symtd.notes.spelling import DEFINED_AS, DEFINES
from symtd.notes.tokens import Place, Tokens
from symtd.statement import terms
from symtd.statement.linear import Linear
from symtd.statement.terms import HORIZON, Term
from symtd.statement.traversal import free_variables, names_in, own_forms, substitute

Position = tuple[int, int]  # of a formula in the note, and of a relation in its chain


@dataclass(frozen=True, eq=False)
class Equation:
    clause: NoteClause
    entity: Entity
    position: Position
    formula: Formula
    is_general: bool  # it is about every entry
    explicit: bool  # it is marked as a definition
    was_used: bool  # its symbol occurs in an earlier equation
    unread: str  # why its right side could not be read, if so
    is_mirrored: bool = False  # its symbol stands last, after a plain `=`

    @property
    def place(self) -> Place:
        return self.formula.chain.relations[self.position[1]].place


def equations(outline: Outline, problems: list[Problem]) -> list[Equation]:
    used: set[str] = set()
    found = [
        equation
        for number, formula in enumerate(outline.formulas)
        for equation in _in_formula(number, formula, outline.reader, used, problems)
    ]
    general = {e.entity.name for e in found if e.is_general and not e.is_mirrored}
    found = [e for e in found if not (e.is_mirrored and e.entity.name in general)]
    notation = outline.reader.notation
    return [e if e.entity.name in general else _over_any_horizon(e, notation) for e in found]


def try_reading(tokens: Tokens, reader: Reader) -> Term | str:
    """The term, or why there is none."""
    try:
        return reader.read(tokens)
    except UndecidedError as error:
        return str(error)


def _in_formula(
    number: int, formula: Formula, reader: Reader, used: set[str], problems: list[Problem]
) -> Iterator[Equation]:
    chain = formula.chain
    if formula.skipped or (formula.is_condition and not chain.aside and not formula.forced):
        return
    for link, relation in enumerate(chain.relations):
        written = chain.sides[link : link + 2]
        left, right = (try_reading(side, reader) for side in written)
        explicit = formula.forced or relation.text in (DEFINES, DEFINED_AS)
        is_mirrored = not explicit and _names_its_result(left, right, reader.notation)
        is_reversed = is_mirrored or (explicit and not isinstance(left, terms.Named))
        if relation.text == DEFINED_AS or is_reversed:
            left, right = right, left
        unread = left if isinstance(left, str) else "its left side is not one symbol"
        if relation.text in EQUALS and isinstance(left, terms.Named) and not are_states(*written):
            left, right = _at_one_index(left, right)
            clause, unread = _clause(left, right, formula, relation.place)
            general = is_general(left, reader.notation)
            entity, position = reader.notation[left.name], (number, link)
            was_used = left.name in used
            yield Equation(
                clause, entity, position, formula, general, explicit, was_used, unread, is_mirrored
            )
        elif not isinstance(left, str):
            used |= names_in(left)
        if not isinstance(right, str):
            used |= names_in(right)
        if formula.forced and unread:
            problems.append(Problem(relation.place, f"this defines nothing: {unread}"))


def _names_its_result(left: Term | str, right: Term | str, notation: EntityTable) -> bool:
    """As `… = δ_t` does, if nothing else defines δ."""
    if isinstance(left, str | terms.Named) or not isinstance(right, terms.Entry):
        return False
    is_whole = is_general(right, notation) and free_variables(left) - {HORIZON} == trees.variables(
        right
    )
    return is_whole and notation[right.name].is_derived and right not in trees.symbols(left)


def _at_one_index(left: terms.Named, right: Term | str) -> tuple[terms.Named, Term | str]:
    """`δ_{t+l} = …` is about δ_t, if t and l occur only as their sum."""
    indices = set(own_forms(left))
    if isinstance(right, str) or len(indices) != 1 or len((index := indices.pop()).terms) != 2:
        return left, right
    (offset, a), (step, b) = index.terms
    forms = trees.forms(right)
    if HORIZON in index.variables or not forms or (a, b) != (1, 1):
        return left, right
    if any(form.coefficient(offset) != form.coefficient(step) for form in forms):
        return left, right
    at_step = (index.substitute({offset: Linear()}),) * len(own_forms(left))
    return terms.Entry(left.name, at_step), substitute(right, {offset: Linear()})


def _clause(
    left: terms.Named, right: Term | str, formula: Formula, place: Place
) -> tuple[NoteClause, str]:
    context = formula.context
    if isinstance(right, str):
        return NoteClause(left, terms.Missing(), place=place), right
    clause = NoteClause(left, right, place=place)
    if unknown := next((fact for fact in context.attached if type(fact) is Fact), None):
        return clause, f"it depends on the condition {unknown.latex}"
    if (
        is_open_ended(right)
        and len(clause.parameters) > 1
        and clause.parameters - trees.variables(right)
    ):
        return clause, "its dots have no end, but its symbol has a length: write the last term"
    own, known = clause.parameters, clause.parameters | clause.hidden | {HORIZON}
    stated = (*context.assumed, *context.attached, *context.leading)
    forms = (fact.form for fact in stated if isinstance(fact, StatedRange))
    domain = tuple(form for form in forms if form.variables & own and form.variables <= known)
    return replace(clause, domain=domain), ""


def _over_any_horizon(equation: Equation, notation: EntityTable) -> Equation:
    """In `G_t^{λ,T} = …` the T is an index like t, although in `G_T = 0` it is the horizon."""
    clause, entity = equation.clause, equation.entity
    with_horizon = [form for form in clause.pattern if form.coefficient(HORIZON)]
    is_formula = HORIZON in trees.variables(clause.right) or equation.formula.forced
    is_sequence = entity.own_slots < 2 and entity.letter in lexicon.DERIVED | lexicon.PRIMITIVES
    if len(with_horizon) != 1 or len(with_horizon[0].terms) > 1 or is_sequence:
        return equation
    if not is_formula or isinstance(clause.right, terms.Number):
        return equation
    renamed = {HORIZON: Linear.variable(f"°{HORIZON}")}
    left = terms.Entry(entity.name, tuple(form.substitute(renamed) for form in clause.pattern))
    clause = NoteClause(left, substitute(clause.right, renamed), place=clause.place)
    general = replace(equation, clause=clause, is_general=True)
    return general if is_general(left, notation) else equation
