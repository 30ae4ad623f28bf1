"""Where the rows and the steps of a batch go in an array."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from symtd.tracing.symbols.outputs import flattened

ROWS = 2


@dataclass(frozen=True)
class Layout:
    axes: str = "T"  # such as "BT1": rows, steps, and an axis of length 1

    @property
    def rows(self) -> int:
        return ROWS if "B" in self.axes else 1

    def arranged(self, rows: Sequence[Any], has_steps: bool) -> Any:
        """Nested lists, from a list of steps for each row, or one number for each.

        >>> Layout("TB").arranged([[1, 2, 3], [4, 5, 6]], True)
        [[1, 4], [2, 5], [3, 6]]
        """
        if "1" in self.axes:
            rows = [[[entry] for entry in row] if has_steps else [row] for row in rows]
        if "B" not in self.axes:
            return rows[0]
        is_transposed = has_steps and self.axes.startswith("T")
        return [list(step) for step in zip(*rows, strict=True)] if is_transposed else list(rows)

    def row_by_row(
        self, function: Callable[..., Any], has_steps: dict[str, bool]
    ) -> Callable[..., Any]:
        """A function of batches. `has_steps` names the arguments that have rows."""

        def row_of(value: Any, row: int, is_array: bool) -> Any:
            if not (is_array and self.axes.startswith("T")):
                return value[row]
            return [step[row] for step in value] if isinstance(value, list) else value[:, row]

        def batched(**arguments: Any) -> Any:
            rows = []
            for row in range(self.rows):
                own = {name: row_of(arguments[name], row, x) for name, x in has_steps.items()}
                shape, entries = flattened(function(**arguments | own))
                rows.append(entries if shape else entries[0])
            return self.arranged(rows, bool(shape))

        return batched
