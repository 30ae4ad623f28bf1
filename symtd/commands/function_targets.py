"""`symtd check FILE.py:FUNCTION`: check a function against a spec, or say which one it equals."""

from __future__ import annotations

import json
import runpy
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any

from symtd.api import Result
from symtd.commands.targets import running
from symtd.engine import Status
from symtd.errors import InputError
from symtd.render.screen import printable
from symtd.tracing.floats.replay import SHORT
from symtd.tracing.function_check import verdict
from symtd.tracing.identification import frameworks, identify, with_framework
from symtd.tracing.request import Request
from symtd.tracing.specs.named_specs import NAMES

_EXIT_STATUS = {Status.REFUTED: 1, Status.UNDECIDED: 3, Status.CHECKED: 0}


def run(args: Namespace) -> int:
    found = [(target, *_checked(target, args)) for target in args.files]
    if args.json:
        print(json.dumps({"functions": [_as_data(*item) for item in found]}, indent=2))
    else:
        print("\n\n".join("\n".join(map(printable, str(r).split("\n"))) for _, r, _ in found))
    statuses = {result.status for _, result, _ in found}
    return next(code for status, code in _EXIT_STATUS.items() if status in statuses)


def _checked(target: str, args: Namespace) -> tuple[Result, Request | None]:
    function = _loaded(target)
    if not callable(function):
        raise InputError(f"{target} is an object of type {type(function).__name__}, not a function")
    spec = _loaded(args.spec) if args.spec and ".py:" in args.spec.lower() else args.spec
    output = int(args.output) if (args.output or "").removeprefix("-").isdecimal() else args.output
    names, up_to = _names(args.names), args.up_to or SHORT
    kinds = [args.arrays] if args.arrays else frameworks(function)
    request = Request(
        function,
        NAMES[0] if spec is None else spec,
        kinds[0],
        (*args.given,),
        names,
        args.batch,
        output,
    )
    with _beside(target):
        if spec is None:
            return identify(request, kinds, up_to)
        request = with_framework(request, kinds, up_to) if len(kinds) > 1 else request
        return verdict(request, up_to, for_shell=True), request


def _names(options: Sequence[str]) -> dict[str, str]:
    pairs = [item.partition("=") for option in options for item in option.split(",")]
    if not all(theirs.strip() and ours.strip() for theirs, _, ours in pairs):
        raise InputError(f"--names takes pairs such as dones=terminated, not {' '.join(options)!r}")
    return {theirs.strip(): ours.strip() for theirs, _, ours in pairs}


def _loaded(target: str) -> Any:
    path, _, name = target.rpartition(":")
    if not path.lower().endswith(".py") or not name:
        path = target.removesuffix(":")
        if not path.lower().endswith(".py"):
            raise InputError(f"{target} is not FILE.py:FUNCTION: check notes in a run of their own")
        raise InputError(f"say which function to check, as in {path}:FUNCTION")
    namespace, (first, *rest) = _globals(path), name.split(".")
    try:
        return reduce(getattr, rest, namespace[first])
    except (KeyError, AttributeError):
        close = get_close_matches(name, [key for key in namespace if callable(namespace[key])], 1)
        advice = "".join(f". Did you mean {other}?" for other in close)
        raise InputError(f"{path} defines no {name}{advice}") from None


def _globals(path: str) -> Mapping[str, Any]:
    """A file inside a package runs as a part of it, so that its imports work."""
    root, package = _package_of(path)
    with running(path):
        sys.path.insert(0, str(root))
        if package:
            sys.path.remove(str(Path(path).absolute().parent))
        return runpy.run_path(path, run_name=".".join([*package, Path(path).stem + "_checked"]))


def _package_of(path: str) -> tuple[Path, tuple[str, ...]]:
    folder = Path(path).absolute().parent
    root = next(p for p in (folder, *folder.parents) if not (p / "__init__.py").is_file())
    return root, folder.relative_to(root).parts


@contextmanager
def _beside(target: str) -> Iterator[None]:
    """The function too may import its neighbours, and what it prints goes to stderr."""
    root = str(_package_of(target.rpartition(":")[0])[0])
    sys.path.insert(0, root)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.path.remove(root)


def _as_data(target: str, result: Result, request: Request | None) -> dict[str, object]:
    example = result.counterexample
    return {
        "function": target,
        "status": str(result.status),
        "spec": request.spec if request and isinstance(request.spec, str) else None,
        "arrays": request and request.arrays,
        "reason": result.reason,
        "horizons": result.horizons,
        "counterexample": example and {name: str(value) for name, value in example.items()},
    }
