"""Expectations, by summing out each step of the trajectory as soon as nothing needs it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from symtd.counterexample.mdps.random_variables import ONE, Factors, RandomVariable
from symtd.counterexample.mdps.tables import Table, TableAxis, Variables, contract
from symtd.counterexample.mdps.world import World
from symtd.expansion.budget import STEP, Budget
from symtd.expansion.duals import Real

LETTERS = {"state": "S", "action": "A", "reward": "R"}


class PastError(Exception):
    """A visit comes before the start of its trajectory."""

    def __init__(self, visit: TableAxis) -> None:
        self.visit = f"{LETTERS[visit.sort]}[{visit.time}]"


class Walk:
    """The trajectories of one policy from one time on. Products that begin alike share work."""

    def __init__(self, world: World, policy: str, time: int, known: int, budget: Budget) -> None:
        """`known` counts what is given at that time: nothing, the state, or the action too."""
        self._world, self._policy, self._budget = world, policy, budget
        state, action = world.size.variable("state", time), world.size.variable("action", time)
        self._known: Variables = (state, action)[:known]
        self._origin = state
        self._link, self._advance = cache(self._chances), cache(self._advanced)
        self._first = (
            Table.of(self._known, lambda *_: ONE) if known else Table((state,), world.start)
        )

    def mean(self, body: RandomVariable, given: Sequence[TableAxis]) -> RandomVariable:
        """As a function of the variables that are `given` for what is known."""

        def image(factors: Factors, coefficient: Real) -> RandomVariable:
            return RandomVariable({(self._mean(factors),): coefficient}, self._budget)

        table = body.linear(image).table()
        return RandomVariable.of(
            table.renamed(dict(zip(self._known, given, strict=True))), self._budget
        )

    def _mean(self, factors: Factors) -> Table:
        origin = self._origin
        due: dict[int, list[Table]] = {}  # each factor, at the stage where it becomes known
        needed: dict[TableAxis, int] = {}  # each visit, with the last stage that reads it
        for table in factors:
            stage = max([visit.stage for visit in table.visits], default=origin.stage)
            due.setdefault(stage, []).append(table)
            for visit in table.visits:
                if visit.time < origin.time + (visit.sort == "reward"):
                    raise PastError(visit)
                needed[visit] = max(stage, needed.get(visit, stage))
        last = max(due, default=origin.stage)
        self._budget.spend((2 * len(factors) + 2 * (last - origin.stage)) * STEP)
        rewarded = {visit.stage for visit in needed if visit.sort == "reward"}
        early = [(visit, stage) for visit, stage in needed.items() if visit.stage < stage]
        carried = self._first
        for stage in range(origin.stage, last + 1):
            waiting = tuple([visit for visit, until in early if visit.stage <= stage < until])
            now = tuple(due.get(stage, ()))
            carried = self._advance(carried, stage, stage in rewarded, now, waiting, stage == last)
        return carried

    def _advanced(
        self,
        carried: Table,
        stage: int,
        rewarded: bool,
        factors: Factors,
        waiting: Variables,
        is_last: bool,
    ) -> Table:
        tables = [carried, *self._link(stage, rewarded), *factors]
        dropped = {
            visit
            for table in tables
            for visit in table.visits
            if is_last or visit.time < stage // 2 or visit.sort == "reward"
        }
        return contract(tables, dropped.difference(self._known, waiting), self._budget)

    def _chances(self, stage: int, rewarded: bool) -> list[Table]:
        """Of what happens at this stage, unless it is known."""
        if stage < self._origin.stage + max(len(self._known), 1):
            return []
        world, (time, acts) = self._world, divmod(stage, 2)
        visit = world.size.variable
        state = visit("state", time)
        if acts:
            at = state, visit("action", time)
            return [Table.of(at, lambda s, a: world.policy(self._policy, s)[a])]
        before = visit("state", time - 1), visit("action", time - 1)
        if rewarded:
            return [Table.of((state, visit("reward", time), *before), world.joint)]
        return [Table.of((state, *before), world.p)]
