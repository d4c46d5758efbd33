"""GPU calls: the current stream, waiting, capture and scratch."""

import threading

import numpy as np
import pytest
from places import GPUS, STREAMED, assert_same

import upsweep

pytestmark = pytest.mark.places(*STREAMED)


def unwaiting_calls(x, offsets, counts):
    return [
        upsweep.cumsum(x),
        upsweep.cumsum(x, out=x * 0),
        upsweep.scan(x, "max", init=0),
        upsweep.sort(x),
        upsweep.sort(x, x)[1],
        upsweep.sort(x, offsets=offsets, check=False),
        upsweep.scan(x, live=3, check=False),
        upsweep.offsets(counts, check=False),
    ]


def expected_of_unwaiting_calls(x):
    return [
        np.cumsum(x),
        np.cumsum(x),
        np.maximum.accumulate(np.maximum(x, 0)),
        np.sort(x),
        np.sort(x),
        np.concatenate([np.sort(x[:2]), np.sort(x[2:])]),
        np.concatenate([np.cumsum(x[:3]), x[3:]]),
        np.array([0, 2, len(x)]),
    ]


def inputs(place, n):
    x = np.random.default_rng(n).integers(-99, 99, n)
    return x, [place.send(array) for array in (x, np.array([0, 2, n]), np.array([2, n - 2]))]


@pytest.mark.parametrize("n", [100, 2_000_000])
def test_work_is_ordered_on_the_current_stream_and_never_waits(place, n):
    x, sent = inputs(place, n)
    stream = place.new_stream()
    upsweep.synchronize()
    with place.using(stream):
        # Loading a kernel or growing a pool may wait, so everything is done once beforehand.
        for _ in range(2):
            results = None
            upsweep.synchronize()
            place.stall()
            sent[0] += 1
            results = unwaiting_calls(*sent)
        assert not place.is_idle(stream)
        for result, expected in zip(results, expected_of_unwaiting_calls(x + 2), strict=True):
            assert_same(place.get(result), expected)
    upsweep.synchronize()


def test_a_checked_call_waits(place):
    _, (x, offsets, _) = inputs(place, 10)
    stream = place.new_stream()
    with place.using(stream):
        place.stall()
        upsweep.sort(x, offsets=offsets)
        assert place.is_idle(stream)


@pytest.mark.parametrize("n", [100, 2_000_000])
def test_capture(place, n):
    x, sent = inputs(place, n)
    results, replay = place.capture(lambda: unwaiting_calls(*sent))
    for step in (1, 2):
        sent[0] += 1
        replay()
        upsweep.synchronize()
        for result, expected in zip(results, expected_of_unwaiting_calls(x + step), strict=True):
            assert_same(place.get(result), expected)


def test_bad_offsets_in_a_replay_are_raised_by_synchronize(place):
    x, (sent, offsets, _) = inputs(place, 10)
    result, replay = place.capture(lambda: upsweep.sort(sent, offsets=offsets))
    offsets[1] = 11
    replay()
    upsweep.sort(sent, offsets=[0, 10])  # does not fail on the replay's behalf
    with pytest.raises(ValueError, match="offset at index 1 is 11"):
        upsweep.synchronize()
    assert_same(place.get(result), x)
    upsweep.synchronize()


def test_unchecked_errors_are_raised_once_by_synchronize(place):
    x, (sent, offsets, _) = inputs(place, 10)
    large = place.send(np.array([2**31 - 1, 1], "int32"))
    upsweep.synchronize()
    with place.using(place.new_stream()):
        result, totals = upsweep.scan(sent, offsets=offsets + 1, check=False, return_totals=True)
        upsweep.scan(sent, offsets=offsets)  # does not fail on the earlier call's behalf
    with place.using(place.new_stream()):
        upsweep.offsets(large, dtype="int32", check=False)
    with pytest.raises(ValueError, match="offset at index 2 is 11") as raised:
        upsweep.synchronize()
    assert "does not fit" in raised.value.__notes__[0]
    assert_same(place.get(result), x)
    assert_same(place.get(totals), [0, 0])
    upsweep.synchronize()


def test_narrowing_counts_needs_a_call_that_waits(place):
    with pytest.raises(TypeError, match="counts has dtype"):
        upsweep.offsets(place.send(np.array([1, 2])), dtype="int32", check=False)


def test_large_scratch_comes_from_the_librarys_allocator(place):
    keys = place.send(np.arange(1 << 23, 0, -1, dtype="int32"))
    assert place.peak_bytes(lambda: upsweep.sort(keys, out=keys)) >= 4 << 23
    assert_same(place.get(keys), np.arange(1, (1 << 23) + 1, dtype="int32"))


def test_a_new_thread(place):
    x, (sent, offsets, _) = inputs(place, 10)
    results = []

    def work():
        results.extend([upsweep.cumsum(sent), upsweep.scan(sent, offsets=offsets[::2])])

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert [place.get(result).tolist() for result in results] == [np.cumsum(x).tolist()] * 2


@pytest.mark.places(*GPUS)
def test_mixed_devices(place):
    on_gpu, on_host = place.send(np.arange(3)), np.arange(3)
    for name in ("offsets", "keys", "decay", "init", "out"):
        with pytest.raises(ValueError, match=f"{name} is on the host, but x is on GPU 0"):
            upsweep.scan(on_gpu, **{name: on_host})
    with pytest.raises(ValueError, match="values is on GPU 0, but keys is on the host"):
        upsweep.sort(on_host, on_gpu)


@pytest.mark.places("torch_gpu")
def test_two_libraries_on_one_gpu(place):
    cupy = pytest.importorskip("cupy")
    with pytest.raises(TypeError, match="values is a cupy array, but keys is a torch one"):
        upsweep.sort(place.send(np.arange(3)), cupy.empty(3))


LAST_NONZERO = upsweep.Operator("*out = *b ? *b : *a;")
COMPOSE = upsweep.Operator(
    "out->scale = a->scale * b->scale; out->shift = a->shift * b->scale + b->shift;",
    item="struct { float scale, shift; }",
    width=2,
)


@pytest.mark.places(*GPUS)
def test_operator(place):
    x = np.random.default_rng(1).integers(0, 3, 100_000, "int32")
    x[0] = 1
    latest = np.maximum.accumulate(np.where(x, np.arange(len(x)), 0))
    assert_same(place.get(upsweep.scan(place.send(x), LAST_NONZERO)), x[latest])


def test_operator_on_structs(place):
    maps = np.array([[2, 1], [3, 0], [1, 5]], "float32")
    sent = place.laid_out(maps, "shifted")
    assert place.get(upsweep.scan(sent, COMPOSE)).tolist() == [[2, 1], [6, 3], [6, 8]]
    result, total = upsweep.scan(sent, COMPOSE, exclusive=True, init=(1, 0), return_totals=True)
    assert place.get(result).tolist() == [[1, 0], [2, 1], [6, 3]]
    assert place.get(total).tolist() == [6, 8]
    assert place.get(upsweep.scan(sent, COMPOSE, init=total))[0].tolist() == [12, 17]


def test_operator_with_the_default_item_and_an_empty_segment(place):
    both = upsweep.Operator("out->at[0] = a->at[0] + b->at[0]; out->at[1] = a->at[1];", width=2)
    x = place.send(np.array([[1, 7], [2, 8], [3, 9]]))
    result, totals = upsweep.scan(x, both, offsets=[0, 0, 3], return_totals=True)
    assert place.get(result).tolist() == [[1, 7], [3, 7], [6, 7]]
    assert place.get(totals).tolist() == [[0, 0], [6, 7]]


def test_operator_mistakes(place):
    x = place.send(np.ones((4, 2)))
    with pytest.raises(ValueError, match="nonsense"):
        upsweep.scan(x, upsweep.Operator("*out = nonsense;"))
    with pytest.raises(ValueError, match="another size"):
        upsweep.scan(x, COMPOSE)
    with pytest.raises(ValueError, match="must end in op's width"):
        upsweep.scan(x.T, COMPOSE)
    with pytest.raises(ValueError, match="give init"):
        upsweep.scan(x, LAST_NONZERO, exclusive=True)
