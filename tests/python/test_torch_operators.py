"""The operators under torch.compile, torch.export and tracers, and on jagged tensors."""

import importlib
import io

import numpy as np
import pytest
from places import run_python
from test_torch_gradients import EVERY_CASE, floats, function_of

import upsweep

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.places("torch_cpu", "torch_gpu")
assert_close = torch.testing.assert_close
from_2_5 = pytest.mark.skipif(torch.__version__ < "2.5", reason="PyTorch 2.4 cannot do it")
ONE_OF_EACH = (
    *("scan-recurrence-offsets", "scan-columns", "sort-keys-ranges", "argsort", "offsets"),
    *("top_k-keys-offsets", "reduce-max-live", "select-sized", "runs-of-floats", "select"),
)


def operator_calls(function, inputs):
    """Each call of one of our operators, with its arguments."""
    from torch.fx.experimental.proxy_tensor import make_fx

    calls = []

    class Recorder(torch.fx.Interpreter):
        def call_function(self, target, args, kwargs):
            if getattr(target, "namespace", "") == "upsweep":
                calls.append((target, args))
            return super().call_function(target, args, kwargs)

    Recorder(make_fx(function)(*inputs)).run(*inputs)
    return calls


@pytest.mark.parametrize("name", EVERY_CASE)
def test_opcheck(place, name):
    checks = ("test_schema", "test_autograd_registration", "test_faketensor")
    checks += ("test_aot_dispatch_dynamic",) * (name in ONE_OF_EACH)
    calls = operator_calls(function_of(place, name), floats(place))
    assert calls
    for operator, values in calls:
        leaves = [
            each.detach().requires_grad_(each.requires_grad) if torch.is_tensor(each) else each
            for each in values
        ]
        torch.library.opcheck(operator, leaves, test_utils=checks)


@pytest.mark.places("torch_gpu")
def test_opcheck_of_the_fused_backward(place):
    importlib.import_module("upsweep.torch")
    x, decay, init = (each.detach() for each in floats(place))
    offsets = place.send([0, 2, 2, 6])
    for op, exclusive in (("sum", False), ("product", True)):
        values = x, decay, x, init, init, offsets, op, 1, exclusive, True, x.dtype, True
        torch.library.opcheck(torch.ops.upsweep._adjoint.default, values)
    torch.library.opcheck(torch.ops.upsweep._spread.default, (init, offsets, 6, 1))


def model(x, decay, offsets):
    states, last = upsweep.scan(
        x, axis=0, decay=decay.sigmoid(), offsets=offsets, return_totals=True
    )
    best, _ = upsweep.top_k(states, x.shape[0] // 2, axis=0)
    found = upsweep.runs(upsweep.argsort(x[:, 0]) // 2, states, size=x.shape[0])
    pooled = upsweep.reduce(upsweep.sort(states), "logsumexp", axis=0, offsets=offsets)
    return best.sum() + (pooled * last).sum() + upsweep.cumsum(found.values).sum()


def model_inputs(place, length, segments):
    x, decay = place.send(np.random.default_rng(length).normal(size=(2, length, 3)))
    offsets = place.send(np.linspace(0, length, segments + 1).astype(int))
    return x.requires_grad_(), decay.requires_grad_(), offsets


def assert_trains_alike(function, inputs):
    losses = function(*inputs), model(*inputs)
    assert_close(*losses)
    assert_close(*(torch.autograd.grad(loss, inputs[:2]) for loss in losses))


def test_one_graph_serves_every_shape(place):
    from torch._dynamo.testing import CompileCounterWithBackend

    torch.compiler.reset()
    backend = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(model, backend=backend, fullgraph=True, dynamic=True)
    for length, segments in ((9, 4), (14, 5), (40, 7)):
        assert_trains_alike(compiled, model_inputs(place, length, segments))
    assert backend.frame_count == 1


@pytest.mark.places("torch_gpu")
def test_inductor_with_cuda_graphs(place):
    torch.compiler.reset()
    compiled = torch.compile(model, mode="reduce-overhead", fullgraph=True)
    for _ in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        assert_trains_alike(compiled, model_inputs(place, 9, 4))
    assert not torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]


@pytest.mark.places("torch_gpu")
def test_a_captured_training_step(place):
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        inputs = model_inputs(place, 9, 4)
        model(*inputs).backward()
    gradients, replay = place.capture(
        lambda: torch.autograd.grad(model(*inputs), inputs[:2]), stream
    )
    inputs[2][1] = 3
    replay()
    assert_close(gradients, torch.autograd.grad(model(*inputs), inputs[:2]))


@pytest.mark.places("torch_cpu")
def test_compiling_needs_no_other_import(place):
    code = """import upsweep, torch
compiled = torch.compile(lambda x: upsweep.cumsum(x + 1), backend="eager", fullgraph=True)
print(*compiled(torch.arange(3)).tolist())"""
    assert run_python(code) == ["1", "3", "6"]


@pytest.mark.skipif(torch.__version__ < "2.8", reason="a graph break cannot give its reason")
def test_an_operator_runs_outside_the_graph_or_says_why_not(place):
    add = upsweep.Operator("*out = *a + *b;")
    x = place.send([3.0, 1, 2])
    for function in (
        lambda x: upsweep.scan(x, add),
        lambda x: upsweep.reduce(x, op=add),
        lambda x: upsweep.runs(x, x, add).values,
    ):
        torch.compiler.reset()
        with pytest.raises(Exception, match="op is an Operator, which cannot be"):
            torch.compile(function, backend="eager", fullgraph=True)(x)
        if x.is_cuda:
            assert_close(torch.compile(function, backend="eager")(x), function(x))
        else:
            with pytest.raises(TypeError, match="runs only on GPU arrays"):
                torch.compile(function, backend="eager")(x)


def test_out_under_compile(place):
    def write(x, out):
        upsweep.scan(x, live=2, out=out)
        return upsweep.sort(x, out=x)

    x, out = place.send([3, 1, 2]), place.send([9, 9, 9])
    assert torch.compile(write, backend="aot_eager", fullgraph=True)(x, out).tolist() == [1, 2, 3]
    assert (x.tolist(), out.tolist()) == ([1, 2, 3], [3, 4, 9])


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x, decay, offsets):
        return self.function(x, decay, offsets)


@from_2_5
@pytest.mark.parametrize("strict", [False, True])
def test_export_saves_a_program_that_trains(place, strict):
    half, entries = torch.export.Dim("half", min=2), torch.export.Dim("entries", min=3)
    program = torch.export.export(
        Module(model),
        tuple(each.detach() for each in model_inputs(place, 10, 3)),
        dynamic_shapes=({0: 2 * half}, {0: 2 * half}, {0: entries}),
        strict=strict,
    )
    torch.export.save(program, saved := io.BytesIO())
    saved.seek(0)
    assert_trains_alike(torch.export.load(saved).module(), model_inputs(place, 16, 5))


@from_2_5
def test_lengths_that_depend_on_the_data(place):
    def function(x, decay, offsets):
        kept, cuts = upsweep.select(x, decay[:, 0] > 0, offsets=offsets)
        return (
            upsweep.scan(kept, axis=0, offsets=cuts).sum()
            + upsweep.runs(x[:, 0] > 0, x).values.sum()
        )

    inputs = model_inputs(place, 9, 4)
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    losses = compiled(*inputs), function(*inputs)
    assert_close(*losses)
    assert_close(*(torch.autograd.grad(loss, inputs[0]) for loss in losses))


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace")
def test_other_tracers_and_modes(place):
    from torch.utils.flop_counter import FlopCounterMode

    def call(x):
        return upsweep.sort(upsweep.scan(x, init=1), descending=True)

    x, other = place.send([[3.0, 1, 2], [1, 1, 1]])
    assert torch.jit.trace(call, other)(x).tolist() == [7, 5, 4]
    assert torch.func.functionalize(call)(x).tolist() == [7, 5, 4]
    with FlopCounterMode(display=False):
        assert call(x).tolist() == [7, 5, 4]


def jagged(place, *further, holes=False):
    values = place.send(np.random.default_rng(0).normal(size=(9, *further))).requires_grad_()
    lengths = place.send([3, 1, 2]) if holes else None
    return values, torch.nested.nested_tensor_from_jagged(values, place.send([0, 4, 6, 9]), lengths)


@from_2_5
@pytest.mark.parametrize("holes", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda x, axis: upsweep.cumsum(x, axis),
        lambda x, axis: upsweep.scan(x, axis=axis, decay=x, reverse=True),
        lambda x, axis: upsweep.scan(x, "max", axis=-1),
        lambda x, axis: upsweep.sort(x, x, axis=axis, return_indices=True),
        lambda x, axis: upsweep.argsort(x, axis=axis),
        lambda x, axis: upsweep.reduce(x, "min", axis=axis, return_indices=True),
        lambda x, axis: upsweep.reduce(x),
        lambda x, axis: upsweep.top_k(x, 1, axis=axis),
    ],
)
def test_jagged_tensors_go_entry_by_entry(place, call, holes):
    def listed(returned):
        return returned if isinstance(returned, tuple) else (returned,)

    values, nested = jagged(place, 2, holes=holes)
    ours = [result.unbind() for result in listed(call(nested, 1))]
    rows = [values[0:3], values[4:5], values[6:8]] if holes else values.split([4, 2, 3])
    theirs = list(zip(*(listed(call(row, 0)) for row in rows), strict=True))
    assert_close(ours, theirs)
    if theirs[0][0].requires_grad:
        first = listed(call(nested, 1))[0]
        flat = first.values() if first.is_nested else first
        flat = flat[[0, 1, 2, 4, 6, 7]] if holes and first.is_nested else flat
        losses = flat.sin().sum(), sum(row.sin().sum() for row in theirs[0])
        assert_close(*(torch.autograd.grad(loss, values) for loss in losses))


@from_2_5
def test_jagged_select_runs_and_totals(place):
    values, nested = jagged(place)
    rows = values.split([4, 2, 3])
    signs = torch.nested.nested_tensor_from_jagged(values > 0, nested.offsets())
    kept, places = upsweep.select(nested, signs, return_indices=True)
    assert_close(kept.unbind(), [row[row > 0] for row in rows])
    assert_close(places.unbind(), [(row > 0).nonzero()[:, 0] for row in rows])
    found = upsweep.runs(signs, nested)
    assert_close(found.values.unbind(), [upsweep.runs(row > 0, row).values for row in rows])
    sums, totals = upsweep.scan(nested, init=place.send([1.0, 2, 3]), return_totals=True)
    assert_close(totals, torch.stack([row.sum() + i + 1 for i, row in enumerate(rows)]))
    assert (sums - nested).shape == nested.shape

    compiled = torch.compile(
        lambda x: 2 * upsweep.cumsum(x, 1), backend="aot_eager", fullgraph=True
    )
    assert_close(compiled(nested).unbind(), [2 * row.cumsum(0) for row in rows])


@from_2_5
def test_jagged_mistakes(place):
    values, nested = jagged(place, 2)
    with pytest.raises(
        upsweep.AxisError, match="axis is 0, but must be one that each entry of x has"
    ):
        upsweep.scan(nested, axis=0)
    with pytest.raises(ValueError, match="offsets is given, but a nested tensor's entries"):
        upsweep.sort(nested, axis=1, offsets=[0, 9])
    with pytest.raises(ValueError, match="decay is nested, but must be built on the offsets of x"):
        upsweep.scan(nested, decay=jagged(place, 2)[1])
    with pytest.raises(TypeError, match="decay is a nested tensor, but must be a plain one"):
        upsweep.scan(values, decay=nested)
    with pytest.raises(ValueError, match="x is transposed"):
        upsweep.scan(nested.transpose(1, 2))
