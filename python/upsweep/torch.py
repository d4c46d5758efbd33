"""Registers the operators torch.ops.upsweep, and makes the functions known to torch.compile.

Both happen by themselves when they are needed. Only a program that loads an exported model, and
makes no call of its own first, has to import this module.
"""

from typing import Any

import torch

import upsweep

from ._traced import pytorch  # noqa: F401
from ._traced.arguments import UNTRACEABLE_OPERATOR
from ._traced.operations import OPERATIONS


def _refuse_operators(function: Any) -> None:
    """Dynamo cannot hand an Operator to the function, and would say so only in its own terms."""

    @torch.compiler.allow_in_graph
    def traced(*values: Any, **named: Any) -> Any:
        return function(*values, **named)

    @torch.compiler.substitute_in_graph(function, skip_signature_check=True)
    def checked(*values: Any, **named: Any) -> Any:
        for value in (*values, named.get("op")):
            if isinstance(value, upsweep.Operator):
                torch._dynamo.graph_break(msg=UNTRACEABLE_OPERATOR)
        return traced(*values, **named)


# Dynamo cannot look into a function in C. It now runs these on its stand-in tensors instead, and
# those take the way to the operators.
for _name in ("cumsum", *OPERATIONS):
    if _name in ("scan", "reduce", "runs") and torch.__version__ >= "2.8":
        _refuse_operators(getattr(upsweep, _name))
    else:
        torch.compiler.allow_in_graph(getattr(upsweep, _name))
