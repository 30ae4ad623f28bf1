"""A tiny MDP for the search to test its guesses on. Its chances are residues that add up to 1."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from symtd.expansion.duals import Dual
from symtd.kernel.effort import spend
from symtd.kernel.scope import RejectedError

SIZE = 2  # states, actions and rewards
_PLACES = {"state": 0, "action": 1, "reward": -1}


class _TooShortError(Exception):
    """The path has to be made longer."""


class Path(NamedTuple):
    start: int
    met: tuple[int, ...]  # a state, an action, a reward, a state and so on

    def read(self, sort: str, time: int) -> int:
        position = 3 * (time - self.start) + _PLACES[sort]
        if position < 0:
            raise RejectedError("an expectation reads a time before the one that it is given")
        if position >= len(self.met):
            raise _TooShortError(position)
        return self.met[position]


class RandomMdp:
    def __init__(self, drawn: Callable[..., Any]) -> None:
        self._drawn = drawn
        self.function = cache(self._function)

    def _function(self, kind: str, name: str, moving: str | None, *at: Any) -> Any:
        """`moving` is the policy whose derivative is carried along."""
        if kind == "equal":
            return int(at[0] == at[1])
        if kind == "start":
            return self._chance(at[0], kind)
        if kind == "joint":
            return self._outcomes(*at[2:]).get((at[1], at[0]), 0)
        if kind in ("policy", "score"):
            chance = self._chance(at[0], name, at[1])
            slope = self._drawn("slope", name, at[1]) * (-1) ** at[0]
            plain = Dual(chance, slope) if name == moving else chance
            return plain if kind == "policy" else slope * plain**-1
        if kind == "v":
            return self._values(name, moving, at[1])[at[0]]
        return self._drawn(kind, name, *map(int, at))

    def mean(self, policy: str, moving: str | None, path: Path, body: Callable[[Path], Any]) -> Any:
        """Paths grow only as far as the body reads them."""
        paths: list[tuple[Any, tuple[int, ...]]] = [(1, path.met)]
        while True:
            try:
                return sum(c * body(Path(path.start, met)) for c, met in paths)
            except _TooShortError as error:
                while len(paths[0][1]) <= error.args[0]:
                    spend(2 * len(paths))
                    paths = [
                        (chance * more, met + step)
                        for chance, met in paths
                        for step, more in self._next(policy, moving, met).items()
                    ]

    def _next(self, policy: str, moving: str | None, met: tuple[int, ...]) -> dict[Any, Any]:
        if len(met) % 3 == 2:
            return self._outcomes(*met[-2:])
        return {(a,): self.function("policy", policy, moving, a, met[-1]) for a in range(SIZE)}

    def _chance(self, choice: int, *key: Any) -> Any:
        return self._drawn(*key) if choice else 1 - self._drawn(*key)

    def _outcomes(self, state: int, action: int) -> dict[tuple[int, int], Any]:
        """Rewards and next states. Only one action leaves a choice, so that paths are few."""
        if action:
            return {(state, 1 - state): 1}
        return {(1 - z * state, z): self._chance(z, "joint", state) for z in range(SIZE)}

    def _values(self, policy: str, moving: str | None, discount: Any) -> list[Any]:
        rewards: list[Any] = [0, 0]
        matrix: list[list[Any]] = [[1, 0], [0, 1]]
        for state in range(SIZE):
            for (action,), chance in self._next(policy, moving, (state,)).items():
                for (reward, z), more in self._outcomes(state, action).items():
                    rewards[state] += chance * more * self._drawn("reward", reward)
                    matrix[state][z] += chance * more * discount * -1
        (a, b), (c, d) = matrix
        scale = (a * d + b * c * -1) ** -1
        return [
            (d * rewards[0] + b * rewards[1] * -1) * scale,
            (a * rewards[1] + c * rewards[0] * -1) * scale,
        ]
