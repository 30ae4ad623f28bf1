"""Showing the user's code other versions of some library functions, for the length of a call.

`np.zeros` must give an array that can hold symbols, and `float` must let one through. The
libraries' own code and other threads still see the originals, and no module's contents change.
"""

from __future__ import annotations

import builtins
import functools
import gc
import inspect
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from types import CellType, ModuleType
from typing import Any

from symtd.tracing.monitoring.frames import calling_frames, is_users
from symtd.tracing.monitoring.watch import Watch
from symtd.tracing.symbols.scalar import RUN

# By module and name, a function that takes the original and then the arguments of the call.
# A name with a dot in it is that of a method.
Redirects = Mapping[str, Mapping[str, Callable[..., Any]]]
Namespace = dict[str, Any]
_CACHED = type(functools.cache(len))


class StandIn:
    """Passes for the original function or type, but for what a call does during a run."""

    def __init__(self, original: Any, replacement: Callable[..., Any]) -> None:
        self.original, self._replacement = original, replacement

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if RUN.get() is None:
            return self.original(*args, **kwargs)
        return self._replacement(self.original, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name == "dtype" and isinstance(self.original, type) and "numpy" in sys.modules:
            return sys.modules["numpy"].dtype(self.original)  # how NumPy reads `dtype=float`
        return getattr(self.original, name)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.original)

    def __subclasscheck__(self, kind: type) -> bool:
        return issubclass(kind, self.original)

    def __eq__(self, other: object) -> Any:
        return other is self or other == self.original

    def __hash__(self) -> int:
        return hash(self.original)

    def __or__(self, other: Any) -> Any:
        return self.original | other

    __ror__ = __or__


class Redirection:
    def __init__(self, warm_up: Watch) -> None:
        """The user's modules that ran may have imported functions by name."""
        self._namespaces: dict[int, Namespace] = dict(warm_up.namespaces)
        caches = [value for value in warm_up.enclosed.values() if type(value) is _CACHED]
        holders = gc.get_referrers(*caches) if caches else ()
        self._cells = [holder for holder in holders if type(holder) is CellType]
        # Only where needed, since PyTorch refuses a stand-in in `dtype=float`.
        self._calling_float: dict[int, Namespace] = {}

    @property
    def reach(self) -> int:
        """Grows when a run shows that more has to be redirected."""
        return len(self._namespaces) + len(self._calling_float)

    def escape(self) -> None:
        for frame, _ in calling_frames()[:1]:
            self._namespaces[id(frame.f_globals)] = frame.f_globals
            if "float" in frame.f_code.co_names:
                self._calling_float[id(frame.f_globals)] = frame.f_globals

    def prepare(self, redirects: Redirects) -> Callable[[], ExitStack]:
        """A function that applies the redirects and returns the context that undoes them."""
        stand_ins: dict[ModuleType, dict[str, StandIn]] = defaultdict(dict)
        attributes: list[tuple[Any, str, Any]] = [
            (cell, "cell_contents", _uncached(cell.cell_contents)) for cell in self._cells
        ]
        for title, table in redirects.items():
            for path, replacement in table.items() if (module := sys.modules.get(title)) else ():
                owner, _, name = path.rpartition(".")
                if owner:
                    kind = getattr(module, owner)
                    attributes.append((kind, name, _method(getattr(kind, name), replacement)))
                elif module and hasattr(module, name):
                    stand_ins[module][name] = StandIn(getattr(module, name), replacement)
        by_identity = {id(s.original): s for names in stand_ins.values() for s in names.values()}
        shadows = {name: stand_in.original for name, stand_in in stand_ins.pop(builtins).items()}
        attributes += [(module, "__class__", _viewed(module, s)) for module, s in stand_ins.items()]
        changes = [
            (namespace, name, by_identity.get(id(value)) or _uncached(value))
            for key, namespace in self._namespaces.items()
            for name, value in (shadows | namespace).items()
            if id(value) in by_identity or type(value) is _CACHED
            if value is not float or key in self._calling_float
        ]

        def applied() -> ExitStack:
            with ExitStack() as undo:
                for owner, name, value in attributes:
                    undo.callback(setattr, owner, name, getattr(owner, name))
                    setattr(owner, name, value)
                for change in changes:
                    undo.enter_context(_for_this_thread(*change))
                return undo.pop_all()

        return applied


def _uncached(cached: Any) -> StandIn:
    """A symbol cannot be a key, and must not stay in the user's cache."""
    return StandIn(cached, lambda _, *args, **kwargs: cached.__wrapped__(*args, **kwargs))


def _method(original: Any, replacement: Callable[..., Any]) -> Callable[..., Any]:
    stand_in = StandIn(original, replacement)
    return lambda *args, **kwargs: stand_in(*args, **kwargs)


class _Alias(str):
    """A key that equals its name only in some threads, since all threads share a module's dict."""

    applies: Callable[[], bool]
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return type(other) is str and str.__eq__(self, other) and self.applies()


@contextmanager
def _for_this_thread(namespace: Namespace, name: str, stand_in: StandIn) -> Iterator[None]:
    """At every moment, other threads find the original under that name."""
    thread, is_open, is_own = threading.get_ident(), False, name in namespace
    here, elsewhere = _Alias(name), _Alias(name)
    here.applies = lambda: is_open and threading.get_ident() == thread
    elsewhere.applies = lambda: threading.get_ident() != thread
    namespace[here], namespace[elsewhere] = stand_in, namespace.get(name, stand_in.original)
    namespace.pop(name, None)
    is_open = True
    try:
        yield
    finally:
        is_open = False
        if is_own:
            namespace[name] = namespace[elsewhere]
        del namespace[here], namespace[elsewhere]


def _viewed(module: ModuleType, stand_ins: Mapping[str, StandIn]) -> type[ModuleType]:
    """A class for the module, whose attributes depend on who is asking."""

    def attribute(name: str, stand_in: StandIn) -> property:
        def get(_: ModuleType) -> Any:
            frame = sys._getframe(1)
            # A module that is being imported would keep the stand-in for good.
            in_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
            asked_by_user = in_function and RUN.get() and is_users(frame.f_globals)
            return stand_in if asked_by_user else vars(module).get(name, stand_in.original)

        return property(get, lambda _, value: vars(module).__setitem__(name, value))

    properties = {name: attribute(name, stand_in) for name, stand_in in stand_ins.items()}
    # Without a `__getattr__`, Python 3.14 reads the module's dict and passes the properties by.
    members = {"__slots__": (), "__getattr__": ModuleType.__getattribute__, **properties}
    return type("module", (type(module),), members)
