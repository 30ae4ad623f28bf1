"""What the exported file says, and that Lean accepts it and nothing false."""

import re
from dataclasses import replace
from functools import partial

import pytest

from symtd.commands.lean_process import objection
from symtd.engine import certify
from symtd.explain.formal.lean_file import LeanFile
from symtd.explain.formal.lean_terms import NotExportableError
from symtd.explain.formal.reasons import PROVERS
from symtd.kernel import check
from symtd.kernel.certificate import Done, Peel, Rewrite, Unfold, Unroll
from symtd.kernel.checker import first_goals, subgoals
from symtd.kernel.laws import Law
from symtd.kernel.polynomial import Kind, within
from symtd.statement.from_sympy.reader import read_claim
from symtd.statement.linear import Linear
from symtd.statement.terms import Sum
from symtd.statement.traversal import subterms
from symtd.theorems import THEOREMS, theorem
from tests import requirements
from tests.lean.claims import EXPORTABLE, LONGER_SUM, NOT_EXPORTABLE, SAME_MAPS
from tests.lean.run import PATIENCE, proved

OWN = {claim.name: claim for claim in EXPORTABLE}


def exported(*claims):
    file = LeanFile()
    for name, statement, certificate in proved((claim.name, claim) for claim in claims):
        file.add(name, "", statement, certificate)
    assert file.names == [claim.name for claim in claims]
    return file


def statement_of(claim):
    return " ".join(exported(claim).text().partition("/-! ## The proof")[0].split())


def test_every_theorem_about_one_finite_trajectory_is_exported():
    file = LeanFile()
    for claim in map(theorem, THEOREMS):
        statement = read_claim(claim.claim, claim.where, claim.given).statement
        sums = (term for term in subterms(*statement.roots) if isinstance(term, Sum))
        if not statement.is_about_mdp and all(term.upper for term in sums):
            file.add(claim.name, claim.title, statement, certify(statement))
    assert {"td-lambda", "true-online-td", "vtrace", "reward-shift"} <= {*file.names}
    assert not re.search(r"^\s*(import|axiom)\b|sorry|native_decide", file.text(), re.MULTILINE)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "geometric",
            "∀ T : Int, 1 ≤ T → 1 - γ ≠ 0 → (∑ k in 0 ‥ T - 1, γ ^ k) = (1 - γ ^ T) / ",
        ),
        ("ratios", "(∀ t : Int, a t ≠ 0) →"),
        ("weighted-mean", "(∀ T : Int, 2 ≤ T → a T + (∑ k in 1 ‥ T - 1, a k) ≠ 0) → a 1 ≠ 0 →"),
        ("decided", "(∀ x : K, min x (x + 5/2) = x) →"),
        ("flags", "(∀ t : Int, m t = 0 ∨ m t = 1) →"),
        ("mutual-recursion", "(∀ t : Int, 0 ≤ t → a t = (if t = 0 then 0 else R t + b (t - 1)))"),
        ("mutual-recursion", "∃ (a b : Int → K), Definitions R a b"),
        ("linear-maps", "dot d u (w (T + 1)) ="),
        ("premise", "1 ≤ T → -a 0 + a T - γ * b T = 0 →"),
    ],
)
def test_the_statement_has_the_users_names_and_conditions(name, expected):
    assert expected in statement_of(OWN[name])


@pytest.mark.parametrize("reason", NOT_EXPORTABLE)
def test_a_refusal_says_why_and_leaves_the_file_as_it_was(reason):
    file = exported(OWN["reversed"])
    before = file.text()
    ((name, statement, certificate),) = proved([("other", NOT_EXPORTABLE[reason])])
    with pytest.raises(NotExportableError, match=reason):
        file.add(name, "", statement, certificate)
    assert file.text() == before


def rewritten(claim, *moves):
    """A proof that the search has no use for. Each move goes with a test for its atoms."""
    ((name, statement, certificate),) = proved([(claim.name, claim)])
    (goal,), rewrites = first_goals(statement, certificate), []
    for move, is_chosen in [(Unfold(), named("#claim")), *moves]:
        atoms = {inner for atom in goal.gap.atoms for inner in within(atom)}
        rewrites.append(dict.fromkeys(filter(is_chosen, atoms), move))
        (goal,) = subgoals(replace(goal, proof=Rewrite(rewrites[-1], Done())))
    proof = Done()
    for each in reversed(rewrites):
        proof = Rewrite(each, proof)
    certificate = replace(certificate, proofs=(proof,))
    check(statement, certificate)
    return name, "", statement, certificate


def named(name):
    return lambda atom: atom.name == name


def starting(kind, lower):
    return lambda atom: atom.kind is kind and atom.indices[0] == Linear((), lower)


def of_each_kind():
    file = exported(*EXPORTABLE, *map(theorem, ["mc-error", "followon-trace", "true-online-td"]))
    unroll = Unroll((-1,), Linear.variable("T"))
    first_map = Peel(top=False), starting(Kind.FLOW, 0)
    sides = [[(unroll, named(name)), (Unfold(), named(name)), first_map] for name in "wy"]
    file.add(*rewritten(SAME_MAPS, *sides[0], *sides[1]))
    longer = [(Peel(top, undo=True), starting(Kind.SUM, 2)) for top in (True, False)]
    file.add(*rewritten(LONGER_SUM, *longer))
    return file


def test_the_theorems_that_lean_is_given_use_every_law(monkeypatch):
    used = set()

    def recording(law, prover, *arguments):
        used.add(law)
        return prover(*arguments)

    for law, prover in PROVERS.items():
        monkeypatch.setitem(PROVERS, law, partial(recording, law, prover))
    of_each_kind()
    assert used == {*Law}


def test_lean_accepts_theorems_of_each_kind():
    lean, file = requirements.program("lean"), of_each_kind()
    assert objection(lean, file.text(), file.theorems, PATIENCE) == ""


def test_lean_rejects_a_falsified_statement():
    lean = requirements.program("lean")
    file = exported(OWN["reversed"])
    text = file.text()
    assert text.count("R (T - k)") == 1
    found = objection(lean, text.replace("R (T - k)", "R (T - k + 1)"), file.theorems, PATIENCE)
    assert re.search(r"did not accept the file:\s+Proof.lean:\d+:\d+: error", found)
