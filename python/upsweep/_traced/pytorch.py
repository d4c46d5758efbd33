"""The operations as PyTorch's operators, torch.ops.upsweep.

A call takes the shortest of three ways that PyTorch can follow. The dispatcher costs several times
as much as a small scan, so an eager call that needs a gradient is a plain autograd.Function. Traces
and tensor subclasses get the operator. torch.func and forward mode need a Function of another kind.

Reading the arguments and planning the backward pass also take longer than a small scan. A training
loop repeats its calls, so that is done once for each kind of eager call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, takewhile
from typing import Any

import torch
from torch._C._functorch import unwrap_if_dead
from torch.autograd import forward_ad

from .._libraries import PyTorch, library_for
from .arguments import call_traced, plain_call
from .batching import apply_to_batch
from .derivatives import derivatives_class, with_indices
from .framework import Framework, Named, Outline
from .jagged import call_on_jagged
from .operations import (
    OPERATIONS,
    OPTION_TYPES,
    call_function,
    name_results,
    outline_results,
    result_names,
)

# Only these arguments and results can have derivatives, and only they can be large.
ITEMS = ("x", "init", "decay", "keys", "values", "totals")
# An eager call's plan is kept if its arguments are all of these classes.
PLAIN_TENSORS = frozenset((torch.Tensor, torch.nn.Parameter))
PLAIN_OPTIONS = frozenset((type(None), bool, int, float, str, torch.dtype))
MOST_PLANS = 1024


class Torch(Framework):
    array_class = torch.Tensor
    number_classes = (*Framework.number_classes, torch.SymInt, torch.SymFloat)
    library: PyTorch

    def apply(self, name: str, call: Named) -> Named:
        operator = OPERATORS[name]
        tensors = [array for key in operator.arrays if (array := call[key]) is not None]
        if "return_indices" in call and may_be_differentiated(tensors):
            call = with_indices(name, call)
        if self.library.is_transformed(tensors):
            results = operator.transformed.apply(*call.values())
        elif self.library.is_traced(tensors):
            results = operator.op(*call.values())
        else:
            results = operator.record(Plan(name, call), partial(call_function, name), call)
        return name_results(name, call, results)

    def may_fuse(self, arrays: Sequence[Any]) -> bool:
        return bool(arrays[0].is_cuda) and not may_be_differentiated(arrays)

    def asarray(self, value: Any, like: Any, dtype: Any = None) -> Any:
        return torch.as_tensor(value, dtype=dtype, device=None if like is None else like.device)

    def full(self, shape: Sequence[Any], value: Any, dtype: Any, like: Any) -> Any:
        return torch.full(shape, value, dtype=dtype, device=like.device)

    def arange(self, length: Any, like: Any) -> Any:
        return torch.arange(length, device=like.device)

    def astype(self, array: Any, dtype: Any) -> Any:
        if array.dtype == dtype:
            return array
        return (array if dtype.is_complex else array.real).to(dtype)

    def is_float(self, dtype: Any) -> bool:
        return bool(dtype.is_floating_point or dtype.is_complex)

    def transposed(self, factor: Any) -> Any:
        if factor is None or isinstance(factor, self.number_classes):
            return factor.conjugate() if isinstance(factor, complex) else factor
        return factor.conj() if factor.is_complex() else factor

    def gather(self, array: Any, indices: Any, axis: int) -> Any:
        return array.gather(axis, indices)

    def scatter_add(self, array: Any, indices: Any, values: Any, axis: int) -> Any:
        return array.scatter_add(axis, indices, values)

    def map(self, function: Callable[[Named], Named], batches: Named) -> Named:
        entries = zip(*(batch.unbind() for batch in batches.values()), strict=True)
        each = [function(dict(zip(batches, entry, strict=True))) for entry in entries]
        if not each:
            raise ValueError(
                "the batch is empty, but must not be if each entry has its own segments"
            )
        return {key: torch.stack([results[key] for results in each]) for key in each[0]}


TORCH = Torch(library_for(torch, PyTorch))


def may_be_differentiated(tensors: Sequence[Any]) -> bool:
    """A batched tensor does not tell whether the one inside it requires a gradient."""
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor.requires_grad:
                return True
    return TORCH.library.is_transformed(tensors)


class Plan:
    """What is saved of a call for its derivatives, and what finds them. It holds no tensor, and
    serves all calls that differ only in their tensors' lengths and values."""

    def __init__(self, name: str, call: Named) -> None:
        arrays, self.names = OPERATIONS[name].arrays, result_names(name, call)
        self.name, self.options = name, call | dict.fromkeys(arrays)
        self.derivatives = derivatives_class(name, call)
        self.lacks_indices = with_indices(name, call) is not call
        needed = ITEMS if self.lacks_indices else self.derivatives.needs(call)  # to find them again
        given = [key for key in arrays if call[key] is not None]
        wanted = [key for key in given if call[key].requires_grad]
        self.one_pass = self.derivatives.one_pass(TORCH, call, wanted)
        # Each tensor's side (0 for arguments, 1 for results), its place there, and its name.
        self.saved: list[tuple[int, Any, str]] = []
        self.outlined: list[tuple[int, Any, str]] = []
        for side, places in enumerate((zip(given, given, strict=True), enumerate(self.names))):
            for place, key in places:
                is_saved = key in needed or key not in ITEMS
                (self.saved if is_saved else self.outlined).append((side, place, key))

    def save(self, ctx: Any, *sides: Any) -> list[Any]:
        """Takes the arguments by name and the results in order. Tensors that the derivatives need
        are saved, and the others leave their outlines."""
        ctx.plan, ctx.outlines = self, (outlines := [])
        for side, place, _ in self.outlined:
            tensor = sides[side][place]
            outlines.append(Outline(tensor.shape, tensor.dtype, tensor.device))
        tensors = [sides[side][place] for side, place, _ in self.saved]
        ctx.save_for_backward(*tensors)
        ctx.set_materialize_grads(False)
        return tensors

    def restore(self, ctx: Any, tensors: Sequence[Any]) -> tuple[Named, Named]:
        """Returns the arguments and the results, both by name."""
        sides: tuple[Named, Named] = self.options.copy(), {}
        for (side, _, key), outline in zip(self.outlined, ctx.outlines, strict=True):
            sides[side][key] = outline
        for (side, _, key), tensor in zip(self.saved, tensors, strict=True):
            # torch.func.vjp leaves the backward pass until its own wrappers have died.
            sides[side][key] = unwrap_if_dead(tensor)
        if not self.lacks_indices:
            return sides
        asking = with_indices(self.name, sides[0])
        return sides[0], name_results(self.name, asking, call_function(self.name, asking))


# None stands for a kind of call whose arguments or results have to be converted.
plans: dict[tuple[Any, ...], Plan | None] = {}


def kind_of_call(function: Any, given: Named) -> tuple[Any, ...] | None:
    """All that an eager call's plan depends on, or None if the plan is not to be kept."""
    if not torch.is_grad_enabled() or forward_ad._current_level >= 0 or TORCH.library.is_traced(()):
        return None
    kind = [function]
    for value in given.values():
        if type(value) in PLAIN_OPTIONS:
            kind.append(value)
        elif type(value) in PLAIN_TENSORS:
            kind.append((value.dtype, value.ndim, value.device, value.requires_grad))
        else:
            return None
    return tuple(kind)


def route(function: Any, given: Named) -> Any:
    """Makes a public function's call in a way that PyTorch sees."""
    kind = kind_of_call(function, given)
    if kind and (plan := plans.get(kind)):
        results = OPERATORS[plan.name].record(plan, lambda given: function(**given), given)
        return results[0] if len(results) == 1 else results
    returned = call_afresh(function, given)
    if kind and kind not in plans:
        if len(plans) >= MOST_PLANS:
            plans.clear()
        plans[kind] = lasting_plan(function.__name__, given)
    return returned


def lasting_plan(function: str, given: Named) -> Plan | None:
    name, call = plain_call(TORCH, function, given)
    if call is None or call[OPERATIONS[name].arrays[0]].is_meta:
        return None
    plan = Plan(name, call)
    return None if plan.lacks_indices else plan


def call_afresh(function: Any, given: Named) -> Any:
    tensors = [
        value for value in given.values() if value is not None and hasattr(value, "is_nested")
    ]
    if (out := given.get("out")) is not None:
        outs = [each for each in (out if isinstance(out, tuple) else (out,)) if each is not None]
        if not all(isinstance(each, torch.Tensor) and not each.is_nested for each in outs):
            raise TypeError("out must be a plain tensor when a call is batched or traced")
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors + outs):
            raise ValueError("out is given, but a call that needs a gradient makes its own results")
    for tensor in tensors:
        if tensor.is_nested:
            return call_on_jagged(function, given)
    return call_traced(TORCH, function.__name__, given)


def without_views(returned: Any) -> tuple[Any, ...]:
    """Autograd would hold it against a result that it is a view of some new tensor."""
    results = returned if isinstance(returned, (list, tuple)) else (returned,)
    return tuple([result.detach() if result._is_view() else result for result in results])


class Operator:
    """An operation's three ways into PyTorch."""

    def __init__(self, name: str) -> None:
        self.name, self.arrays = name, OPERATIONS[name].arrays
        self.arguments = OPERATIONS[name].arguments
        self.items = tuple(takewhile(ITEMS.__contains__, self.arrays))
        self.op, (eager, self.transformed) = self.register(), self.make_functions()
        # Function.apply would first look for torch.func's transforms, which `apply` above has done.
        self.apply_eagerly = super(torch.autograd.Function, eager).apply  # type: ignore[misc]

    def register(self) -> Any:
        types = dict.fromkeys(self.arrays, "Tensor?") | {self.arrays[0]: "Tensor"} | OPTION_TYPES
        schema = ", ".join(f"{types.get(key, 'bool')} {key}" for key in self.arguments)
        name = f"upsweep::{self.name}"
        torch.library.define(name, f"({schema}) -> Tensor[]", tags=torch.Tag.pt2_compliant_tag)
        torch.library.impl(name, "default", self.run_in_order)
        torch.library.register_fake(name, self.fake)
        torch.library.register_autograd(name, self.backward, setup_context=self.setup_context)
        if hasattr(torch.library, "register_vmap"):  # from PyTorch 2.5
            torch.library.register_vmap(name, self.vmap_to_list)
        return getattr(torch.ops.upsweep, self.name).default

    def make_functions(self) -> tuple[Any, Any]:
        def run_and_save(ctx: Any, *items_and_more: Any) -> Any:
            plan, run, call = items_and_more[-1]
            results = without_views(run(call))
            plan.save(ctx, call, results)
            return results

        def save_for_both_modes(ctx: Any, inputs: Any, output: Any) -> None:
            ctx.save_for_forward(*self.setup_context(ctx, inputs, output))

        def function(**methods: Any) -> Any:
            methods["backward"] = lambda ctx, *gradients: self.backward(ctx, gradients)
            members = {key: staticmethod(method) for key, method in methods.items()}
            return type(
                f"Upsweep{self.name.title().replace('_', '')}", (torch.autograd.Function,), members
            )

        return function(forward=run_and_save), function(
            forward=lambda *values: self.run(self.name_arguments(values)),
            setup_context=save_for_both_modes,
            jvp=self.jvp,
            vmap=self.vmap,
        )

    def record(self, plan: Plan, run: Callable[[Named], Any], call: Named) -> Any:
        """Autograd is shown only the arguments that can have gradients."""
        return self.apply_eagerly(*map(call.get, self.items), (plan, run, call))

    def name_arguments(self, values: Sequence[Any]) -> Named:
        return dict(zip(self.arguments, values, strict=True))

    def run(self, call: Named) -> tuple[Any, ...]:
        return without_views(call_function(self.name, call))

    def run_in_order(self, *values: Any) -> list[Any]:
        """A compiler must know the results' strides, which would otherwise follow the input's."""
        return [result.contiguous() for result in self.run(self.name_arguments(values))]

    def fake(self, *values: Any) -> list[Any]:
        call = self.name_arguments(values)
        length = call.get("size", 0)
        if length is None:
            length = torch.library.get_ctx().new_dynamic_size()
        outlines = outline_results(TORCH, self.name, call, length).values()
        return [values[0].new_empty(each.shape, dtype=each.dtype) for each in outlines]

    def setup_context(self, ctx: Any, inputs: Any, output: Any) -> list[Any]:
        call = self.name_arguments(inputs)
        return Plan(self.name, call).save(ctx, call, output)

    def backward(self, ctx: Any, gradients: Sequence[Any]) -> tuple[Any, ...]:
        plan, tensors, wants = ctx.plan, ctx.saved_tensors, ctx.needs_input_grad
        call, results = plan.restore(ctx, tensors)
        arrays = [each for each in (*gradients, *tensors) if each is not None]
        if plan.one_pass and gradients[0] is not None and TORCH.may_fuse(arrays):
            each = plan.one_pass(call, results, *gradients)
            return (*each, *(None,) * (min(len(wants), len(self.arguments)) - len(each)))
        given = {key: g for key, g in zip(plan.names, gradients, strict=True) if g is not None}
        wanted = list(compress(self.arrays, wants))
        found = plan.derivatives(TORCH, call, results).gradients(given, wanted)
        return tuple(map(found.get, self.arguments[: len(wants)]))

    def jvp(self, ctx: Any, *tangents: Any) -> tuple[Any, ...]:
        given = {
            key: tangent
            for key, tangent in zip(self.arrays, tangents, strict=False)
            if tangent is not None and TORCH.is_float(tangent.dtype)
        }
        # PyTorch turns forward mode off here, which would hide this from an enclosing jvp.
        with forward_ad._set_fwd_grad_enabled(True):
            primals = [forward_ad.unpack_dual(tensor).primal for tensor in ctx.saved_tensors]
            derivatives = ctx.plan.derivatives(TORCH, *ctx.plan.restore(ctx, primals))
            found = derivatives.tangents(given)
        for key, result in derivatives.results.items():
            if key not in found and TORCH.is_float(result.dtype):
                found[key] = TORCH.zeros(result)
        return tuple(map(found.get, ctx.plan.names))

    def vmap(self, info: Any, in_dims: Any, *values: Any) -> tuple[Any, Any]:
        axes = {
            key: axis for key, axis in zip(self.arrays, in_dims, strict=False) if axis is not None
        }
        call = self.name_arguments(values)
        results = apply_to_batch(TORCH, self.name, call, axes)
        return tuple(results[key] for key in result_names(self.name, call)), 0

    def vmap_to_list(self, info: Any, in_dims: Any, *values: Any) -> tuple[Any, Any]:
        return list(self.vmap(info, in_dims, *values)[0]), 0


OPERATORS = {name: Operator(name) for name in OPERATIONS}
