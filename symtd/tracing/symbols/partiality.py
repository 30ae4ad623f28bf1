"""Finding the divisions and roots in a definition that may have no value for some inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from symtd.tracing.symbols import scalar
from symtd.tracing.symbols.scalar import Op, Traced, greater

_UNSURE, _AT_LEAST_ZERO, _POSITIVE = -1, 0, 1
# What each operation asks of its operand.
_NEEDS = {Op.RECIPROCAL: _POSITIVE, Op.ROOT: _AT_LEAST_ZERO}


def partial_operations(entries: Sequence[Traced]) -> list[Traced]:
    """All but those that are safe by their shape, as a division by `sqrt(var + 1e-8)` is."""
    signs: dict[int, int] = {}
    found = []
    for node in scalar.nodes_under(entry for entry in entries if entry.doubtful):
        signs[node.serial] = _least_sign(node, signs)
        is_unsafe = node.op in _NEEDS and signs[node.operands[0].serial] < _NEEDS[node.op]
        if is_unsafe or node.op in (Op.APPLY, Op.UNKNOWN):
            found.append(node)
    return found


def _least_sign(node: Traced, signs: Mapping[int, int]) -> int:
    operands, own = node.operands, [signs[operand.serial] for operand in node.operands]
    match node.op:
        case Op.CONSTANT:
            return int((node.value > 0) - (node.value < 0))
        case Op.ADD if min(own) > _UNSURE:
            return max(own)
        case Op.ROOT:
            return max(own[0], _AT_LEAST_ZERO)
        case Op.MULTIPLY if operands[0] is operands[1]:
            return max(own[0], _AT_LEAST_ZERO)
        case Op.MULTIPLY | Op.RECIPROCAL:
            return min(own)
        case Op.SELECT:
            is_maximum = operands[0] is greater(operands[1], operands[2])
            return max(own[1:]) if is_maximum else min(own[1:])
    return _AT_LEAST_ZERO if node.boolean else _UNSURE
