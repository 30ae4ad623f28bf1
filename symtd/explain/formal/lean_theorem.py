"""One theorem in Lean: its statement, and the proofs that go with it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from symtd.errors import UndecidedError
from symtd.explain.formal.goal_proofs import bullet, tactics
from symtd.explain.formal.index_text import IndexTexts
from symtd.explain.formal.lean_statement import LeanStatement
from symtd.explain.formal.lean_terms import NotExportableError, TermWriter, is_vector
from symtd.explain.formal.lemma_book import NO_RULE, TOO_LONG, LemmaBook, ProofPlace
from symtd.explain.formal.solvability import solution_tactics
from symtd.kernel.certificate import Certificate
from symtd.kernel.checker import Goal, first_goals
from symtd.kernel.effort import limited
from symtd.kernel.laws import reporting
from symtd.kernel.named_atoms import CLAIM, gaps
from symtd.kernel.scope import RejectedError
from symtd.kernel.weakening import weakened
from symtd.statement import terms
from symtd.statement.claims import Statement
from symtd.statement.traversal import subterms

_EFFORT = 1_500_000
_LONGEST_PROOF = 400_000  # characters, of which Lean checks about 10,000 a second


@dataclass(frozen=True)
class LeanTheorem:
    statement: Sequence[str]
    proof: Sequence[str]


def lean_theorem(
    statement: Statement,
    certificate: Certificate,
    meanings: Mapping[str, str],
    lemmas: dict[str, str],
) -> LeanTheorem:
    """Adds what the proof needs to `lemmas`. Raises NotExportableError if there is none."""
    parts = list(subterms(*statement.roots))
    if statement.is_about_mdp:
        raise NotExportableError("it is about an MDP, and the export is for one finite trajectory")
    if any(isinstance(term, terms.Sum) and term.upper is None for term in parts):
        raise NotExportableError("it has an infinite sum, and the export is for finite ones")
    if statement.settles:
        raise NotExportableError("its proof uses a condition to work out a Min or a Max")
    general = weakened(statement, certificate.weakening)
    stated = LeanStatement(general, certificate, meanings)
    signatures = [*stated.inputs, *stated.defined]
    names = {each: f"e{n}" for n, each in enumerate(signatures)}
    for name in gaps(general):
        names["defined", name, len(general.indices)] = name.replace(CLAIM, "gap")
    vectors = general.vectors | {n for n, gap in gaps(general).items() if is_vector(gap, general)}
    book = LemmaBook(stated.statement, names, lemmas, vectors)
    known = len(lemmas)
    try:
        with limited(_EFFORT, {}), reporting():
            proof = list(_proofs(stated, first_goals(statement, certificate), book))
            lines = list(stated.lines(book.assumed))
    except NotExportableError:
        raise
    except UndecidedError as error:
        is_mismatch = isinstance(error, RejectedError)
        raise NotExportableError(NO_RULE if is_mismatch else TOO_LONG) from error
    if sum(map(len, [*proof, *list(lemmas)[known:]])) > _LONGEST_PROOF:
        raise NotExportableError(TOO_LONG)
    return LeanTheorem(lines, proof)


def _binder(variable: str, at: IndexTexts) -> str:
    return f"k{len(at)}"


def _pattern(names: Sequence[str]) -> str:
    return f"⟨{', '.join(names)}⟩" if names[1:] else names[0] if names else "_"


def _proofs(stated: LeanStatement, goals: Sequence[Goal], book: LemmaBook) -> Iterator[str]:
    statement, names = stated.statement, book.names
    writer = TermWriter(statement, names, _binder)
    at = {name: book.variable(name) for name in statement.indices}
    variables = [*map(str, at.values()), *["j"] * stated.is_about_vectors]

    def arguments(name: str) -> list[str]:
        return [*map(str, at.values()), *["j"] * (name in book.vectors)]

    def premise(name: str, *_: object) -> str:
        own = name.replace(CLAIM, "gap")
        holds = f"({own}_holds j)" if name in book.vectors else f"{own}_holds"
        return f"tr ({' '.join([f'{own}_is', *arguments(name)])}) {holds}"

    premises = list(gaps(statement))[1:]
    root = ProofPlace(book, hypotheses=[partial(premise, name) for name in premises])
    cases: list[str] = []
    patterns = []
    for goal, region in zip(goals, statement.regions, strict=True):
        hypotheses, place = root.knowing(*root.facts_of(region, {}))
        patterns.append(_pattern(hypotheses.split()))
        cases += bullet(tactics(goal, place))

    inputs = ["K _ _", *(names[each] for each in stated.inputs), *["d"] * stated.has_dimension]
    introduced = [
        *inputs,
        *(names[each] for each in stated.defined),
        *(f"{names[each]}_flag" for each in stated.flags),
        *["equations"] * bool(stated.defined),
        *(str(at[name]) for name in stated.indices),
        *["j"] * stated.is_about_vectors,
    ]
    yield "theorem claim : Claim := by"
    assumed = ["given", *(f"{name.replace(CLAIM, 'gap')}_holds" for name in premises)]
    yield f"  intro {' '.join([*introduced, *assumed, *book.assumed.values()])}"
    for unread in [*variables, "j"]:
        if unread not in introduced:
            yield f"  have {unread} : Int := 0"
    if stated.defined:
        yield f"  have {_pattern([f'{names[each]}_is' for each in stated.defined])} := equations"
    for name, gap in gaps(statement).items():
        own, entry = name.replace(CLAIM, "gap"), " ".join(arguments(name))
        for_all, proof = (f"∀ {entry} : Int, ", f"fun {entry} => rfl") if entry else ("", "rfl")
        kind, text = "Int → " * len(arguments(name)) + "K", writer.text(gap, at, 51)
        exists = f"∃ F : {kind}, {for_all}F {entry} = {text}"
        yield f"  obtain ⟨{own}, {own}_is⟩ : {exists} := ⟨_, {proof}⟩"
    yield f"  refine of_gap ({' '.join(['gap_is', *variables])}) ?_"
    if len(patterns) == 1:
        yield f"  have {patterns[0]} := given"
    else:
        yield f"  rcases given with {' | '.join(patterns) or '⟨⟩'}"
    yield from (f"  {line}" for line in cases)
    if not stated.defined:
        yield from ("", "theorem proved : Claim := claim")
        return
    yield from ("", "theorem solvable : Solvable := by", f"  intro {' '.join(inputs)}")
    yield from (f"  {line}" for line in solution_tactics(writer, stated.certificate.terminations))
    yield from ("", "theorem proved : Claim ∧ Solvable := ⟨claim, solvable⟩")
