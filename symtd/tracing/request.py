"""The arguments of `check_function`, validated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from symtd.errors import InputError
from symtd.tracing.specs.named_specs import NAMES, OWN_KINDS
from symtd.tracing.specs.spec import Spec
from symtd.tracing.specs.whitening import Whitening

LAYOUTS = ("BT", "TB", "BT1", "TB1", "T1")


@dataclass(frozen=True)
class Request:
    function: Callable[..., Any]
    spec: str | Spec | Callable[..., Any]
    arrays: str = "numpy"
    given: tuple[str, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    batch: str | None = None
    output: int | str | None = None
    whitening: Whitening | None = None  # until one is chosen, a whitened spec is left as it is
    by_row: bool = False  # the reference function takes one row of the batch at a time
    # Repeats the very first call, and says if its result changed. Derived requests share the list.
    first_call: list[Callable[[], bool]] = field(default_factory=list, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not (isinstance(self.spec, str | Spec) or callable(self.spec)):
            raise InputError(
                f"the spec must be a Spec, a function or one of {', '.join(NAMES)}, "
                f"not {self.spec!r}"
            )
        if not isinstance(self.names, Mapping) or not _are_texts(*self.names, *self.names.values()):
            raise InputError('`names` must be a dict such as {"dones": "terminated"}')
        if self.batch is not None and self.batch not in LAYOUTS:
            raise InputError(
                f"batch must be None or one of {', '.join(map(repr, LAYOUTS))}, not {self.batch!r}"
            )
        if isinstance(self.output, bool) or not isinstance(self.output, int | str | None):
            raise InputError(f"output must be a position or a key, not {self.output!r}")

    @property
    def reference(self) -> Callable[..., Any] | None:
        return None if isinstance(self.spec, str | Spec) else self.spec

    @property
    def own_inputs(self) -> dict[str, str]:
        """The parameters that mean nothing to any spec, with their kinds."""
        return {
            name: kind for name, kind in self.names.items() if self.reference and kind in OWN_KINDS
        }

    def also_given(self, *texts: str) -> Request:
        return replace(self, given=(*self.given, *texts))


def condition_texts(given: object) -> tuple[str, ...]:
    texts = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not _are_texts(*texts):
        raise InputError('`given` holds conditions as text, such as "lam == 1"')
    return tuple(map(str, texts))


def name_of(function: object, otherwise: str = "function") -> str:
    name = getattr(function, "__name__", None)
    return name if isinstance(name, str) and name.isidentifier() else otherwise


def _are_texts(*values: object) -> bool:
    return all(isinstance(value, str) for value in values)
