"""PyTorch's derivatives, against finite differences and against its own functions."""

import itertools
from functools import partial

import numpy as np
import pytest
from traced_cases import CASES, UNSIZED, arrays, results_of

import upsweep

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.places("torch_cpu", "torch_gpu")
assert_close = torch.testing.assert_close
EVERY_CASE = CASES | UNSIZED


def floats(place, seed=0):
    return [place.send(array).requires_grad_() for array in arrays(seed)]


def function_of(place, name):
    return results_of(EVERY_CASE[name], lambda values: torch.tensor(values, device=place.device))


def differentiable(function):
    return lambda *inputs: tuple(
        r for r in function(*inputs) if r.dtype.is_floating_point or r.dtype.is_complex
    )


@pytest.mark.parametrize("name", EVERY_CASE)
def test_values_and_two_derivatives_in_both_modes(place, name):
    function, inputs = function_of(place, name), floats(place)
    expected = results_of(EVERY_CASE[name], np.array)(*arrays())
    for result, right in zip(function(*inputs), expected, strict=True):
        assert_close(result.cpu(), torch.as_tensor(right))
    options = {"fast_mode": True, "nondet_tol": 1e-12}
    function = differentiable(function)
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, **options)


@pytest.mark.parametrize("exclusive", [False, True])
def test_a_product_is_exact_at_zeros(place, exclusive):
    def theirs(x):
        ends = range(1 - exclusive, len(x) + 1 - exclusive)
        return torch.stack([x[:end].prod() for end in ends]).sum() + x.prod()

    def ours(x):
        return upsweep.scan(x, "prod", exclusive=exclusive).sum() + upsweep.reduce(x, "prod")

    for values in ([2.0, 0, 3, 5], [2.0, 0, 3, 0, 7]):
        x = place.send(values)
        for derivative in (torch.autograd.functional.jacobian, torch.autograd.functional.hessian):
            assert torch.equal(derivative(ours, x), derivative(theirs, x))


def test_ties_and_infinities_go_as_in_pytorch(place):
    def gradient(function, values):
        x = place.send(values).requires_grad_()
        return torch.autograd.grad(function(x), x, torch.arange(1.0, 6, device=x.device))[0]

    ties = [1.0, 1, 0, np.nan, 3]
    for op, theirs in (("max", torch.cummax), ("min", torch.cummin)):
        right = gradient(lambda x: theirs(x, 0).values, ties)  # noqa: B023
        assert_close(gradient(lambda x: upsweep.scan(x, op), ties), right)  # noqa: B023
    masked = gradient(lambda x: upsweep.scan(x, "logsumexp"), [-np.inf, -np.inf, 0, -np.inf, 0])
    assert masked.tolist() == pytest.approx([0, 0, 9.5, 0, 2.5])
    beyond = gradient(lambda x: upsweep.scan(x, "logsumexp"), [0, np.inf, 0, 0, 0])
    assert beyond.tolist() == [1, 0, 0, 0, 0]


@pytest.mark.parametrize("op", ["min", "max"])
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("extreme", [np.inf, np.nan, 1.7e308])
def test_a_running_extreme_keeps_each_derivative_to_its_winner(
    place, op, exclusive, reverse, extreme
):
    x = place.send([[1.0, 3, 2, 0, 4, -1, 2], [0, 0.5, 0, 1, 1, 5, -5]])
    init = place.send([2.0, 0.25])

    def ours(x, init):
        options = {"exclusive": exclusive, "reverse": reverse, "return_totals": True}
        scanned, totals = upsweep.scan(x, op, init=init, **options)
        return torch.cat([scanned, totals[:, None]], 1)

    def theirs(x, init):
        items = torch.cat([init[:, None], x.flip(1) if reverse else x], 1)
        states = getattr(torch, "cum" + op)(items, 1).values
        scanned = states[:, :-1] if exclusive else states[:, 1:]
        return torch.cat([scanned.flip(1) if reverse else scanned, states[:, -1:]], 1)

    for first in range(8):
        given = torch.ones(2, 8, dtype=x.dtype, device=x.device)
        given[:, first : first + 2] = extreme
        assert_close(
            *(torch.func.vjp(f, x, init)[1](given) for f in (ours, theirs)), equal_nan=True
        )
        tangents = given[:, 1:], given[:, 0]
        assert_close(
            *(torch.func.jvp(f, (x, init), tangents) for f in (ours, theirs)), equal_nan=True
        )


@pytest.mark.parametrize("decay", [0.5, [0.5], [[0.5], [-2.0]]])
@pytest.mark.parametrize("exclusive", [False, True])
def test_a_fixed_decay_that_is_steady_along_the_axis(place, decay, exclusive):
    from traced_cases import SEGMENTS

    decay = place.send(decay) if isinstance(decay, list) else decay
    for cut in SEGMENTS.values():
        scan = partial(upsweep.scan, decay=decay, exclusive=exclusive, init=2, **cut(place.send))
        assert torch.autograd.gradcheck(scan, floats(place)[0])


@pytest.mark.parametrize("cut", ["keys", "ranges"])
@pytest.mark.parametrize("op", ["sum", "max"])
def test_one_init_for_keys_or_ranges(place, cut, op):
    from traced_cases import SEGMENTS

    x, decay, _ = floats(place)
    segments = SEGMENTS[cut](lambda values: place.send(values))
    init = torch.tensor(0.5, dtype=torch.float64, requires_grad=True)
    options = segments | {"decay": decay if op == "sum" else None}
    assert torch.autograd.gradcheck(lambda i: upsweep.scan(x, op, init=i, **options), init)


@pytest.mark.parametrize("op", ["sum", "product", "logsumexp", "max", "recurrence"])
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_16_bit_gradients_are_only_rounded(place, op, dtype):
    dtype = getattr(torch, dtype)
    random = np.random.default_rng(1)
    x, decay = place.send(random.uniform(0.97, 1.03, (2, 3, 200))).to(dtype)

    def gradients(dtype):
        inputs = [each.to(dtype).requires_grad_() for each in (x, decay)][
            : 1 + (op == "recurrence")
        ]
        y = upsweep.scan(inputs[0], decay=inputs[1]) if inputs[1:] else upsweep.scan(inputs[0], op)
        return torch.autograd.grad(y.sum(), inputs)

    for ours, exact in zip(gradients(dtype), gradients(torch.float64), strict=True):
        assert ours.dtype == dtype
        assert_close(ours.double(), exact, rtol=3 * torch.finfo(dtype).eps, atol=0)


@pytest.mark.places("torch_gpu")
@pytest.mark.parametrize("op", ["sum", "product"])
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize(
    ("shape", "decay_shape", "offsets"),
    [
        ((3, 5000, 1), (3, 5000, 1), None),
        ((300, 5000, 1), (300, 5000, 1), None),
        ((4, 300, 2048), (4, 300, 2048), None),
        ((2, 700, 40), (2, 700, 40), [0, 9, 9, 700]),
        ((2, 700, 40), (700, 1), [0, 9, 9, 700]),
    ],
)
def test_the_fused_backward_equals_the_composed_one(
    place, op, exclusive, shape, decay_shape, offsets
):
    """Asking for a second derivative rules the fused kernel out."""
    torch.manual_seed(0)
    x, decay = (0.99 + torch.rand(each, device=place.device) / 50 for each in (shape, decay_shape))
    init = torch.rand(shape[0], *[3][: bool(offsets)], shape[2], device=place.device)
    inputs = [each.requires_grad_() for each in (x, init, decay)[: 2 + (op == "sum")]]
    options = {"axis": 1, "offsets": offsets, "decay": decay if op == "sum" else None}
    results = upsweep.scan(x, op, init=init, exclusive=exclusive, return_totals=True, **options)
    weights = [torch.rand_like(result) for result in results]
    composed = torch.autograd.grad(results, inputs, weights, create_graph=True)
    assert_close(torch.autograd.grad(results, inputs, weights), composed, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(1, 50_000, 1), (3, 9000, 3), (2, 40, 5001), (2, 9, 0)])
@pytest.mark.parametrize("segments", [1, 30, 20_000])
def test_a_sum_gives_each_item_its_segments_gradient(place, dtype, shape, segments):
    torch.manual_seed(0)
    lines, length, columns = shape
    segments = min(segments, 2_000_000 // (lines * columns + 1))
    offsets = torch.randint(2, length - 1, (segments + 1,), device=place.device).sort().values
    x = torch.zeros(shape, dtype=getattr(torch, dtype), device=place.device, requires_grad=True)
    sums = upsweep.reduce(x, axis=1, offsets=offsets, partial=True)
    given, right = torch.randn_like(sums), torch.zeros_like(x)
    right[:, offsets[0] : offsets[-1]] = given.repeat_interleave(offsets.diff(), 1)
    assert torch.equal(torch.autograd.grad(sums, x, given)[0], right)


def test_repeated_calls_follow_their_own_arguments(place):
    """A call's plan is kept, and must not serve a later call that needs another."""
    torch.manual_seed(0)
    for length, exclusive, init, learns in itertools.product(
        (1, 7, 4), (False, True), (1, 2.5), (False, True)
    ):
        x, decay = torch.rand(2, length, dtype=torch.float64, device=place.device)
        inputs = (x.requires_grad_(), decay.requires_grad_(learns))[: 1 + learns]
        offsets = place.send([0, length])
        states = [torch.full_like(x[0], init)]
        for i in range(length):
            states.append(decay[i] * states[-1] + x[i])
        right = torch.stack(states[:-1] if exclusive else states[1:]).sum() + 0 * states[-1]
        found = upsweep.scan(x, decay=decay, exclusive=exclusive, init=init, offsets=offsets)
        found = upsweep.reduce(found, offsets=offsets)[0]
        assert_close(found, right)
        assert_close(*(torch.autograd.grad(loss, inputs) for loss in (found, right)))
    upsweep.scan(x, axis=0)
    with pytest.raises(TypeError, match="axis is False, but must be an integer"):
        upsweep.scan(x, axis=False)


def test_a_decay_on_the_host_gets_its_gradient(place):
    decay = torch.tensor(0.5, dtype=torch.float64, requires_grad=True)
    upsweep.scan(place.send([1.0, 1, 1]), decay=decay).sum().backward()
    assert decay.grad.item() == 3


def test_tensors_that_need_no_gradient_here(place):
    x = place.send([3.0, 1, 2]).requires_grad_()
    assert upsweep.argsort(x).tolist() == [1, 2, 0]
    assert not upsweep.cumsum(x, dtype=torch.int64).requires_grad
    with torch.no_grad():
        assert not upsweep.cumsum(x).requires_grad
        assert upsweep.cumsum(x, out=x).tolist() == [3, 4, 6]


def test_a_sum_saves_no_tensor_but_a_product_does(place):
    x = place.send([3.0, 1, 2]).requires_grad_()
    upsweep.scan(x).mul_(2).sum().backward()
    assert x.grad.tolist() == [6, 4, 2]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        upsweep.scan(x, "prod").mul_(2).sum().backward()


@pytest.mark.parametrize(
    "name", ["scan-recurrence-offsets", "scan-product-live", "sort-pairs", "reduce-max-ranges"]
)
def test_jacobians_and_hessians_of_torch_func(place, name):
    x, *others = (each.detach() for each in floats(place))
    function, func = function_of(place, name), torch.func

    def loss(x):
        return function(x, *others)[0].sin().sum()

    assert_close(func.grad(loss)(x), torch.autograd.functional.jacobian(loss, x))
    right = torch.autograd.functional.hessian(loss, x)
    for outer in (func.jacrev, func.jacfwd):
        for inner in (func.jacrev, func.jacfwd):
            assert_close(outer(inner(loss))(x), right)


@pytest.mark.parametrize("name", CASES)
def test_vmap(place, name):
    function = function_of(place, name)
    entries = [[each.detach() for each in floats(place, seed)] for seed in (0, 1)]
    for axes in ((1, 0, 2), (None, 0, None), (None, None, 0)):
        each = [
            [entry[i] if axis is not None else entries[0][i] for i, axis in enumerate(axes)]
            for entry in entries
        ]
        batched = [
            first if axis is None else torch.stack([first, second], axis)
            for first, second, axis in zip(*each, axes, strict=True)
        ]
        expected = map(torch.stack, zip(*(function(*entry) for entry in each), strict=True))
        assert_close(torch.vmap(function, axes)(*batched), tuple(expected))


def test_vmap_over_offsets_with_gradients(place):
    x, offsets = place.send(np.ones((2, 3))), place.send([[0, 1, 3], [0, 3, 3]])
    gradient = torch.func.grad(lambda x, offsets: upsweep.scan(x, offsets=offsets).sum())
    assert torch.vmap(gradient)(x, offsets).tolist() == [[1, 2, 1], [3, 2, 1]]


def test_what_has_no_gradient_says_so(place):
    x = place.send([3.0, 1, 2]).requires_grad_()
    with pytest.raises(ValueError, match="out is given, but a call that needs a gradient"):
        upsweep.cumsum(x, out=x.detach().clone())
    with pytest.raises(ValueError, match="out is given, but a call that needs a gradient"):
        upsweep.cumsum(x.detach(), out=x)
    with pytest.raises(TypeError, match="op is an Operator, which cannot be differentiated"):
        upsweep.scan(x, upsweep.Operator("*out = *a + *b;"))
    with pytest.raises(TypeError, match="init must be a number when reduce"):
        upsweep.reduce(x, init=x[0])
    with pytest.raises(ValueError, match="size is None, but under vmap select needs it"):
        torch.vmap(lambda row: upsweep.select(row, row > 1))(x[None])
    with pytest.raises(TypeError, match=r"use torch\.func\.vmap"):
        torch.autograd.functional.jacobian(upsweep.scan, x, vectorize=True)
    with pytest.raises(ValueError, match=r"init has shape \(3,\), but must have at most 0 axes"):
        torch.vmap(lambda row: upsweep.scan(row, init=x))(x.expand(3, 3))
    with pytest.raises(upsweep.AxisError, match="axis is 1, but x has 1 dimensions"):
        upsweep.scan(x, axis=1)
    with pytest.raises(ValueError, match="offsets"):
        upsweep.scan(x, offsets=[0, 2])
