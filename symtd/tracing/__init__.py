"""Checking a function of arrays against a definition, by running it on symbols."""

from symtd.tracing.function_check import check_function
from symtd.tracing.specs.spec import Spec

__all__ = ["Spec", "check_function"]
