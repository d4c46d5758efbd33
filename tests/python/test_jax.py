"""JAX's transformations, against the plain calls on NumPy's arrays."""

import numpy as np
import pytest
from ml_dtypes import bfloat16
from places import assert_same
from traced_cases import CASES, OTHERS, arrays, results_of

import upsweep

jax = pytest.importorskip("jax")
jnp = jax.numpy
pytestmark = pytest.mark.places("jax_cpu", "jax_gpu")
# XLA compiles each program, so only a spread of the cases is differentiated or batched.
SPREAD = [*list(CASES)[: -len(OTHERS) : 4], *OTHERS]


@pytest.fixture(autouse=True)
def on_device(place):
    with jax.default_device(place.device):
        yield


def plain(name):
    return results_of(CASES[name], np.array)


def traced(name):
    return results_of(CASES[name], jnp.array)


def assert_close(ours, right, tolerance=1e-12):
    for result, expected in zip(ours, right, strict=True):
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(result, expected, rtol=tolerance, atol=tolerance)


def test_every_case_under_jit(place):
    every = jax.jit(lambda *floats: {name: traced(name)(*floats) for name in CASES})
    program = every.lower(*arrays())
    assert "callback" not in program.as_text()
    for name, results in program.compile()(*arrays()).items():
        assert_close(results, plain(name)(*arrays()))


@pytest.mark.parametrize("name", SPREAD)
def test_both_modes_against_finite_differences(place, name):
    def loss(function, xp, floats):
        results = [each for each in function(*floats) if each.dtype.kind in "fc"]
        return sum(
            xp.sin(each + xp.arange(each.size).reshape(each.shape)).real.sum() for each in results
        )

    @jax.jit
    def slopes(floats, direction):
        def ours(floats):
            return loss(traced(name), jnp, floats)

        backward = sum(map(jnp.vdot, jax.grad(ours)(floats), direction))
        return jax.jvp(ours, [floats], [direction])[1], backward

    floats, direction = arrays(), arrays(5)
    ends = [
        [a + step * d for a, d in zip(floats, direction, strict=True)] for step in (1e-6, -1e-6)
    ]
    right = (loss(plain(name), np, ends[0]) - loss(plain(name), np, ends[1])) / 2e-6
    assert_close(slopes(floats, direction), (right, right), 1e-5)


def test_an_infinite_gradient_reaches_only_its_running_maximum(place):
    _, pull = jax.vjp(lambda x: upsweep.scan(x, "max"), jnp.array([1.0, 0, 3, 2, 4]))
    assert pull(jnp.array([1, 1, 1, np.inf, 1]))[0].tolist() == [2, 0, np.inf, 0, 1]


def test_a_hessian_without_jit(place):
    def theirs(decay):
        return jax.lax.scan(lambda state, a: (a * state + a, None), 1.0, decay)[0]

    decay = jnp.array([2.0, 0, 3])
    ours = jax.hessian(lambda a: upsweep.scan(a, decay=a, init=1.0)[-1])(decay)
    assert_same(np.asarray(ours), jax.hessian(theirs)(decay))


def test_vmap(place):
    every = jax.vmap(lambda *floats: {name: traced(name)(*floats) for name in SPREAD}, (1, 0, None))
    (x, decay, init), (other_x, other_decay, _) = arrays(), arrays(1)
    found = jax.jit(every)(np.stack([x, other_x], 1), np.stack([decay, other_decay]), init)
    for name, results in found.items():
        each = plain(name)(x, decay, init), plain(name)(other_x, other_decay, init)
        assert_close(results, map(np.stack, zip(*each, strict=True)))


def test_vmap_over_offsets(place):
    gradient = jax.grad(lambda x, offsets: upsweep.scan(x, offsets=offsets).sum())
    found = jax.jit(jax.vmap(gradient))(jnp.ones((2, 3)), jnp.array([[0, 1, 3], [0, 3, 3]]))
    assert found.tolist() == [[1, 2, 1], [3, 2, 1]]


@pytest.mark.parametrize("shape", [(7, 4, 3), (2, 4, 1), (0, 4, 3), (2, 0, 3), (2, 4, 0)])
def test_middle_axes_types_and_empty_arrays(place, shape):
    def calls(x, halves):
        cuts = {"axis": 1, "offsets": [0, shape[1] // 2, shape[1]]}
        return (
            *upsweep.scan(x, axis=1, return_totals=True),
            *upsweep.scan(halves, decay=0.5, init=np.float32(1), return_totals=True, **cuts),
            upsweep.scan(halves, decay=halves[:1, :1], axis=1) if all(shape) else x,
            upsweep.scan(x > 0, "xor", axis=1, keys=np.arange(shape[1]) // 2),
            *upsweep.sort(x, halves[..., None, None], return_indices=True, **cuts),
            upsweep.argsort(x, axis=1, live=shape[1] // 2),
            *upsweep.top_k(x, 3, **cuts),
            *upsweep.reduce(x, "min", return_indices=True, **cuts),
            upsweep.reduce(x, axis=1),
            upsweep.cumsum(x, dtype="int8"),
            *upsweep.select(x, np.arange(shape[0]) % 2, size=9),
        )

    x = np.random.default_rng(0).integers(-3, 4, shape, "int8")
    for ours, right in zip(
        jax.jit(calls)(x, x.astype(bfloat16)), calls(x, x.astype(bfloat16)), strict=True
    ):
        assert_same(np.asarray(ours), right)


def test_constants_under_jit_and_32_bit_types(place):
    with jax.enable_x64(False):
        x = jnp.array([3, 3, 2], "uint8")
        sums, found = jax.jit(lambda: (upsweep.cumsum(x), upsweep.runs(x, x, size=3)))()
        assert_same(np.asarray(sums), np.array([3, 6, 8], "uint32"))
        assert_same(np.asarray(found.count), np.int32(2))
        assert found.values.tolist() == [6, 2, 0]
        with pytest.raises(TypeError, match="dtype is int64, which JAX lacks"):
            jax.jit(lambda x: upsweep.cumsum(x, dtype="int64"))(x)


def test_each_shard_of_a_shard_map(place):
    mesh, rows = jax.sharding.Mesh([place.device], "rows"), jax.sharding.PartitionSpec("rows")

    @jax.shard_map(mesh=mesh, in_specs=(jax.sharding.PartitionSpec(), rows), out_specs=rows)
    def sharded(x, decay):
        return upsweep.scan(x, decay=decay)

    gradients = jax.jit(jax.grad(lambda *both: sharded(*both).sum(), (0, 1)))(*jnp.ones((2, 1, 3)))
    assert [each.tolist() for each in gradients] == [[[3, 2, 1]], [[0, 2, 2]]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: upsweep.scan(x, "xor"), TypeError, "type"),
        (lambda x: upsweep.scan(x, "mean"), ValueError, "op is 'mean'"),
        (lambda x: upsweep.scan(x, out=x), TypeError, "out is given"),
        (lambda x: upsweep.scan(x, keys=x[:2]), ValueError, r"keys has shape \(2,\)"),
        (lambda x: upsweep.scan(x, decay=x[:2]), ValueError, "must broadcast to"),
        (lambda x: upsweep.scan(x, keys=x, init=x[0]), TypeError, "init is an array"),
        (lambda x: upsweep.scan(x, offsets=x), TypeError, "must hold integers"),
        (lambda x: upsweep.sort(x, x[:2]), ValueError, "must start with keys'"),
        (lambda x: upsweep.sort(x, offsets=([0], [1, 2])), ValueError, "ends has shape"),
        (lambda x: upsweep.sort(x, x.astype("int4")), TypeError, "numbers of whole bytes"),
        (lambda x: upsweep.top_k(x, 4), ValueError, "k is 4"),
        (lambda x: upsweep.select(x, x), ValueError, "size is None, but JAX needs it"),
        (lambda x: upsweep.select(x, x[:2], size=1), ValueError, "mask has shape"),
        (
            lambda x: upsweep.scan(x, offsets=[0, 9]),
            jax.errors.JaxRuntimeError,
            "usw_scan: .*offset",
        ),
    ],
)
def test_mistakes(place, call, error, message):
    with pytest.raises(error, match=message):
        jax.block_until_ready(jax.jit(call)(jnp.ones(3)))
