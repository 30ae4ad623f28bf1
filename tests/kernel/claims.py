"""A claim as the kernel sees it, for tests that write their own certificates."""

from dataclasses import replace

import pytest

from symtd.kernel import check
from symtd.kernel.certificate import Certificate, Done, Instance, Rewrite, Unfold, Use, gap_hole
from symtd.kernel.polynomial import Polynomial
from symtd.kernel.rules import Rules
from symtd.kernel.scope import NeedsCaseError, RejectedError, Scope
from symtd.statement.builder import build
from symtd.statement.claims import Restriction
from symtd.statement.from_sympy.reader import read_claim
from tests.cases.vocabulary import T, eq


class Claim:
    """A statement, with the goal that a proof starts from once the claim is unfolded."""

    def __init__(self, left, right=0, where=(), given=(T >= 1,), terminations=None, premise=None):
        self.statement = read_claim(eq(left, right), where, given).statement
        if premise is not None:
            zero = read_claim(eq(premise, 0), where, given).statement.draft.left
            self.statement = build(
                replace(self.statement.draft, restrictions=(Restriction(zero, "=="),))
            )
        self.rules = Rules(self.statement, terminations or {})
        self.root = Scope(frozenset(self.statement.indices))
        self.scope = self.root.assuming(*self.statement.regions[0])
        self.unfold = {self.rules.claim().atoms[0]: Unfold()}

    @property
    def gap(self):
        return self.rules.rewrite(self.rules.claim(), self.unfold, {}, self.scope)

    def check(self, proof):
        check(self.statement, Certificate(self.rules.terminations, (Rewrite(self.unfold, proof),)))

    def rejects(self, proof, message):
        with pytest.raises(RejectedError, match=message):
            self.check(proof)


def use(gap, values=None, number=0):
    return Use(((Instance(number, values or {}), Polynomial.of(gap_hole(gap))),), Done())


def each_case(attempt, scope):
    try:
        yield from [] if scope.is_empty() else [(scope, attempt(scope))]
    except NeedsCaseError as error:
        for side in (error.condition, error.condition.negated()):
            yield from each_case(attempt, scope.assuming(side))
