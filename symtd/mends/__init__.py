"""The smallest edit of a false claim, or of a definition that it uses, after which it is proved."""

from symtd.mends.changes import Change, ChangeKind, Mend
from symtd.mends.description import sentence
from symtd.mends.finder import EXPANDED_HORIZONS, MAX_PROOFS, is_well_typed, likely_mends

__all__ = [
    "EXPANDED_HORIZONS",
    "MAX_PROOFS",
    "Change",
    "ChangeKind",
    "Mend",
    "is_well_typed",
    "likely_mends",
    "sentence",
]
