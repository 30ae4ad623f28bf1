"""The MDP of a replayed trial, as the plain data that a reader sees."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from symtd.counterexample.mdps.laboratory import Laboratory
from symtd.counterexample.mdps.scenes import place
from symtd.counterexample.mdps.world import World
from symtd.expansion.duals import Real, to_fraction
from symtd.statement import terms
from symtd.statement.finite_mdp import FiniteMdp, Label, Listing, Transition

# Not numbers, which a reader would take for rewards, nor letters that claims use.
STATES, ACTIONS = ("X", "Y", "Z"), ("left", "right", "up")
_ALONG = ("state", "action", "reward")


class Exhibit:
    def __init__(self, laboratory: Laboratory) -> None:
        self._laboratory, self._world = laboratory, laboratory.world
        statement = laboratory.statement
        self._parts = statement.parts
        self._states = STATES[: self._world.size.state]
        self._actions = ACTIONS[: self._world.size.action]
        self._rewards = tuple(map(to_fraction, laboratory.rewards))

    def mdp(self) -> FiniteMdp:
        world, scene = self._world, self._laboratory.scene
        states, actions, rewards = self._states, self._actions, self._rewards
        rising = sorted(range(len(rewards)), key=rewards.__getitem__)
        rows = product(*(range(len(each)) for each in (states, actions, states)), rising)
        transitions = tuple(
            Transition(states[s], actions[a], states[s2], rewards[n], to_fraction(chance))
            for s, a, s2, n in rows
            if (chance := world.joint(s2, n, s, a))
        )
        points = {part.name: self._label(part.sort, 0) for part in self._free_points()}
        points |= {point.name: self._label(point.sort, n) for point, n in scene.points.items()}
        path, cycle = self._path()
        trajectory = tuple(self._label(_ALONG[n % 3], at) for n, at in enumerate(path))
        listings = (*self._of_policies(), *self._functions())
        rewards = tuple(sorted(rewards))
        return FiniteMdp(states, actions, rewards, transitions, listings, points, trajectory, cycle)

    def _free_points(self) -> list[terms.Point]:
        return [p for p in self._parts if isinstance(p, terms.Point) and "#" not in p.name]

    def _path(self) -> tuple[Sequence[int], int]:
        scene = self._laboratory.scene
        if not self._laboratory.is_endless:
            visits = (visit for visit in self._laboratory.variables if not visit.name)
            return scene.path[: max(map(place, visits), default=-1) + 1], 0
        # By now it takes the first step that it can, so it repeats when a state does.
        size = self._world.size.state
        for _ in range(2 * size):
            scene.extend()
        path = scene.path
        cycle = next(n for n in range(1, size + 1) if path[-1 - 3 * n] == path[-1])
        while len(path) > 3 * cycle + 1 and path[-4:] == path[-4 - 3 * cycle : -3 * cycle]:
            path = path[:-3]
        return path, cycle

    def _label(self, sort: str, position: int) -> Label:
        labels: dict[str, Sequence[Label]] = {
            "state": self._states, "action": self._actions, "reward": self._rewards,
        }  # fmt: skip
        return labels[sort][position] if sort in labels else position

    def _listing(self, kind: Any, name: str, count: int, value: Callable[..., Real]) -> Listing:
        """Of a function of a state, or of a state and an action."""
        sorts = _ALONG[:count]
        places = product(*map(range, self._world.size[:count]))
        values = {tuple(map(self._label, sorts, at)): to_fraction(value(*at)) for at in places}
        return Listing(kind, name, sorts, values)

    def _of_policies(self) -> Iterator[Listing]:
        if self._laboratory.starts:
            yield self._listing("start", "", 1, self._world.start.__getitem__)
        uses: dict[str, set[str]] = {}
        for part in self._parts:
            if (
                isinstance(part, terms.Quantity | terms.Expectation | terms.Gradient)
                and part.policy
            ):
                kind = "score" if isinstance(part, terms.Gradient) else getattr(part, "kind", "")
                uses.setdefault(part.policy, set()).add(kind)
        for name, kinds in uses.items():
            yield from self._of_policy(self._world, name, kinds)

    def _of_policy(self, world: World, name: str, kinds: set[str]) -> Iterator[Listing]:
        yield self._listing("policy", name, 2, lambda s, a: world.policy(name, s)[a])
        if "score" in kinds:
            yield self._listing("score", name, 2, lambda s, a: world.scores(name, s)[a])
        solved = [found for (policy, _), found in world.solved.items() if policy == name]
        if len(solved) == 1:  # they follow from the rest, and save the reader some work
            ((discount, values),) = solved
            if "v" in kinds:
                yield self._listing("v", name, 1, values.__getitem__)
            if "q" in kinds:
                yield self._listing("q", name, 2, lambda s, a: world.q(values, discount, s, a))

    def _functions(self) -> Iterator[Listing]:
        calls = {part.name: part for part in self._parts if isinstance(part, terms.Apply)}
        for name, call in calls.items():
            sorts = tuple(getattr(argument, "sort", "index") for argument in call.arguments)
            values: dict[tuple[Label, ...], Fraction] = {
                tuple(map(self._label, sorts, at)): value
                for (read, at, _), value in sorted(
                    self._laboratory.values.items(), key=lambda x: x[0][:2]
                )
                if read == name
            }
            yield Listing("function", name, sorts, values)
