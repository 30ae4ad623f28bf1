"""The command line: how a run starts and ends. The work is in `symtd.commands`."""

from __future__ import annotations

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from importlib import import_module

from symtd.commands import options
from symtd.commands.ending import concluded
from symtd.garbage import OBJECTS_BETWEEN_COLLECTIONS


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")

    def command() -> int:
        args = options.parser().parse_args(argv)
        status: int = import_module(f"symtd.commands.{args.command}").run(args)
        return status

    return concluded(command)
