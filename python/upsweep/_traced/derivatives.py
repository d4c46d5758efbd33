"""Tangents and gradients. They are made of public calls, so they have derivatives of their own.

The tangent of most scans is a linear recurrence, t[i] = decay[i] * t[i - 1] + weight[i] * dx[i],
and its gradient is the transpose of that, which runs the other way. Nothing is divided, so a
product's derivatives are exact at zeros. Most other operations only pick items by their indices.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from typing import Any

import upsweep

from .framework import Framework, Named, along, with_sides
from .operations import combined_dtype, has_gaps, segments_of, term, totals_dtype

# Takes a call, its results and their gradients. Gives the arguments' gradients, from the first on.
OnePass = Callable[..., tuple[Any, ...]]


def items_inside(framework: Framework, call: Named, like: Any) -> Any:
    """Whether each item of an array is in a segment. The result broadcasts to the array."""
    axis = call["axis"]
    nothing = framework.full((like.shape[axis],), False, framework.xp.bool, like)
    return along(upsweep.scan(nothing, "max", init=True, **segments_of(call)), axis, like.ndim)


def times(array: Any, factor: Any) -> Any:
    return array if factor is None else array * factor


class Derivatives:
    """Those of one call. Any of its arrays that `needs` does not name may be an Outline.

    Both methods take and give arrays by name, and leave out those that are 0.
    """

    def __init__(self, framework: Framework, call: Named, results: Named) -> None:
        self.framework, self.xp, self.call, self.results = framework, framework.xp, call, results

    @staticmethod
    def needs(call: Named) -> Collection[str]:
        """The arguments, and the results of the same names, whose values are needed."""
        return ()

    @staticmethod
    def one_pass(framework: Framework, call: Named, wanted: Collection[str]) -> OnePass | None:
        """The GPU kernel that finds all the gradients, if there is one. It serves any call with
        these options and dtypes, and leaves it to the framework to undo broadcasting."""
        return None

    def push(self, tangents: Named) -> Named:
        raise NotImplementedError

    def pull(self, gradients: Named, wanted: Collection[str]) -> Named:
        raise NotImplementedError

    def tangents(self, of_arguments: Named) -> Named:
        has_floats = any(self.framework.is_float(each.dtype) for each in self.results.values())
        found = self.push(of_arguments) if of_arguments and has_floats else {}
        return {key: self.framework.astype(found[key], self.results[key].dtype) for key in found}

    def gradients(self, of_results: Named, wanted: Collection[str]) -> Named:
        found = self.pull(of_results, wanted) if of_results else {}
        return {key: self.fit(found[key], self.call[key]) for key in wanted if key in found}

    def fit(self, gradient: Any, argument: Any) -> Any:
        """Undoes the broadcasting and conversion of an argument."""
        shape = argument.shape
        if extra := gradient.ndim - len(shape):
            gradient = gradient.sum(tuple(range(extra)))
        if gradient.shape != shape:
            spread = tuple(axis for axis, side in enumerate(shape) if side == 1)
            gradient = gradient.sum(spread, keepdims=True)
        return self.framework.astype(gradient, argument.dtype)


def is_steady(call: Named) -> bool:
    """Whether it is a recurrence whose decay is the same all along the axis."""
    decay, from_end = call["decay"], call["x"].ndim - call["axis"]
    if decay is None:
        return call["decay_number"] is not None
    return bool(decay.ndim < from_end or decay.shape[-from_end] == 1)


class Scan(Derivatives):
    @staticmethod
    def needs(call: Named) -> Collection[str]:
        is_linear = call["op"] == "sum" and call["decay"] is None
        return ("keys",) if is_linear else ("keys", "x", "init", "decay")

    def scan(self, x: Any, op: str = "sum", **options: Any) -> Any:
        """In the same segments and direction."""
        call = self.call
        options.setdefault("exclusive", call["exclusive"])
        options.setdefault("reverse", call["reverse"])
        return upsweep.scan(
            x, op, axis=call["axis"], keys=call["keys"], **segments_of(call), **options
        )

    def states(self, exclusive: bool, dtype: Any = None) -> Any:
        """The value before each item, or after it."""
        call, scanned = self.call, self.results["x"]
        dtype = scanned.dtype if dtype is None else dtype
        if exclusive == call["exclusive"] and dtype == scanned.dtype:
            return scanned
        terms = {"init": term(call, "init"), "decay": term(call, "decay")}
        return self.scan(call["x"], call["op"], exclusive=exclusive, dtype=dtype, **terms)

    def linearize(self) -> tuple[Any, Any]:
        """The decay and the weight of the tangent's recurrence. None stands for 1."""
        op, xp, astype = self.call["op"], self.xp, self.framework.astype
        if op == "sum":
            return term(self.call, "decay"), None
        dtype = self.results["x"].dtype
        if op == "logsumexp":  # a 16-bit exponent would be too coarse
            dtype = xp.promote_types(dtype, xp.float32)
        x, before = astype(self.call["x"], dtype), self.states(True, dtype)
        if op == "product":
            return x, before
        after = self.states(False, dtype)
        return share_of(xp, before, after), share_of(xp, x, after)

    def in_gaps(self, outside: Any, inside: Any) -> Any:
        if not has_gaps(self.call):
            return inside
        return self.xp.where(items_inside(self.framework, self.call, inside), inside, outside)

    def push(self, tangents: Named) -> Named:
        decay, weight = self.linearize()
        scanned = self.results["x"]
        if "x" in tangents:
            tangent = self.framework.astype(tangents["x"], scanned.dtype)
            source = times(tangent, weight)
        else:
            source = tangent = self.framework.zeros(scanned)
        if "decay" in tangents:
            from_decay = tangents["decay"] * self.states(True)
            source = source + from_decay if "x" in tangents else from_decay
        if source is not tangent:
            source = self.in_gaps(tangent, source)
        has_totals = "totals" in self.results
        found = self.scan(source, decay=decay, init=tangents.get("init"), return_totals=has_totals)
        return {"x": found[0], "totals": found[1]} if has_totals else {"x": found}

    @staticmethod
    def one_pass(framework: Framework, call: Named, wanted: Collection[str]) -> OnePass | None:
        """A product is a recurrence whose items are all decays."""
        op, axis, exclusive, init = call["op"], call["axis"], call["exclusive"], call["init"]
        decay = "x" if op == "product" else "decay"
        if call[decay] is None or call["keys"] is not None or has_gaps(call):
            return None
        dtype = combined_dtype(framework, call)
        state = totals_dtype(framework, call) if call["return_totals"] else dtype
        if not (
            call[decay].dtype == dtype
            and "complex" not in str(state)
            and state in (dtype, framework.xp.float32)
            and (init is None or init.dtype in (dtype, state))
            and all(each is None or each.device == call["x"].device for each in (init, call[decay]))
        ):
            return None
        reverse, has_totals = not call["reverse"], "init" in wanted
        number = 1 if op == "product" and call["init_number"] is None else call["init_number"]

        def pull(call: Named, results: Named, gradient: Any, of_totals: Any = None) -> Any:
            starts = None if exclusive else call["init"]
            if starts is None and not exclusive and number is not None:
                starts = framework.full((), number, state, gradient)
            found = upsweep._adjoint(
                gradient,
                op,
                decay=call[decay],
                states=results["x"],
                init=of_totals,
                starts=starts,
                offsets=call["offsets"],
                axis=axis,
                exclusive=exclusive,
                reverse=reverse,
                dtype=state,
                return_totals=has_totals,
            )
            if op == "product":
                return found if has_totals else (found,)
            return found[0], found[2] if has_totals else None, found[1]

        return None if op == "sum" and list(wanted) == ["x"] and is_steady(call) else pull

    def pull(self, gradients: Named, wanted: Collection[str]) -> Named:
        call, framework = self.call, self.framework
        gradient = gradients["x"] if "x" in gradients else framework.zeros(self.results["x"])
        if list(wanted) == ["x"] and "totals" not in gradients and is_steady(call):
            decay = framework.transposed(term(call, "decay"))
            return {"x": self.scan(gradient, reverse=not call["reverse"], decay=decay)}
        decay, weight = map(framework.transposed, self.linearize())
        has_totals = "init" in wanted and call["keys"] is None and call["ends"] is None

        # The transpose of an inclusive recurrence decays each item before it passes it on.
        is_late = decay is not None and not call["exclusive"]
        back = self.scan(
            gradient * decay if is_late else gradient,
            exclusive=is_late or call["exclusive"],
            reverse=not call["reverse"],
            decay=decay,
            init=gradients.get("totals"),
            return_totals=has_totals,
        )
        of_states, of_init = back if has_totals else (back, None)
        of_states = of_states + gradient if is_late else of_states

        found = {}
        if "x" in wanted:
            of_x = times(of_states, weight)
            found["x"] = of_x if decay is None else self.in_gaps(gradient, of_x)
        if "decay" in wanted:
            found["decay"] = self.in_gaps(0, of_states * framework.transposed(self.states(True)))
        if "init" in wanted and not has_totals:  # keys and ranges have none, and share one init
            of_init = gradient * self.scan(framework.zeros(gradient), decay=decay, init=1)
        return found if of_init is None else found | {"init": of_init}


def share_of(xp: Any, part: Any, whole: Any) -> Any:
    """Both are logarithms. An infinite whole has no shares, as a NaN would spread to others."""
    return xp.exp(xp.where(xp.isinf(whole), -xp.inf, part - whole))


class RunningExtreme(Scan):
    """Each result is a copy of one item, its winner, or of `init`. A recurrence would multiply the
    other items' derivatives by 0, which turns an infinity into NaN, so these are sums by keys."""

    def __init__(self, framework: Framework, call: Named, results: Named) -> None:
        super().__init__(framework, call, results)
        xp, scanned = self.xp, results["x"]
        self.moved_shape = (*with_sides(scanned.shape, call["axis"]), scanned.shape[call["axis"]])
        size = math.prod(self.moved_shape)
        # Numbers rise in the order of the scan, and 0 stands for `init`.
        numbers = framework.arange(size, scanned)
        numbers = size - numbers if call["reverse"] else numbers + 1
        self.numbers = self.unflatten(numbers)
        x, before = framework.astype(call["x"], scanned.dtype), self.states(True)
        wins = (x >= before if call["op"] == "max" else x <= before) | xp.isnan(x)
        self.winners, self.last_winners = self.scan_and_total(
            xp.where(wins, self.numbers, 0), "max", init=0, has_totals="totals" in results
        )
        # How far a winner is from the first of its copies.
        self.lag = 0 if not call["exclusive"] else -1 if call["reverse"] else 1
        self.keys = self.flatten(self.winners)
        self.is_first_copy = self.keys == self.lagged(numbers, 1)

    def flatten(self, array: Any) -> Any:
        """Lays the lines end to end, as each has keys of its own."""
        return self.xp.moveaxis(array, self.call["axis"], -1).flatten()

    def unflatten(self, array: Any) -> Any:
        return self.xp.moveaxis(array.reshape(self.moved_shape), -1, self.call["axis"])

    def lagged(self, array: Any, sign: int) -> Any:
        return self.xp.roll(array, sign * self.lag) if self.lag else array

    def scan_and_total(self, x: Any, op: str = "sum", *, has_totals: bool, **options: Any) -> Any:
        found = self.scan(x, op, return_totals=has_totals, **options)
        return found if has_totals else (found, None)

    def spread(self, entries: Any) -> Any:
        zeros = self.framework.full(self.numbers.shape, 0, entries.dtype, self.numbers)
        return self.scan(zeros, init=entries)

    def is_last_winner(self) -> Any:
        return self.numbers == self.spread(self.last_winners)

    def push(self, tangents: Named) -> Named:
        framework, where, scanned = self.framework, self.xp.where, self.results["x"]
        tangent = tangents["x"] if "x" in tangents else framework.zeros(scanned)
        tangent = framework.astype(tangent, scanned.dtype)
        firsts = where(self.is_first_copy, self.lagged(self.flatten(tangent), 1), 0)
        copies = self.unflatten(upsweep.scan(firsts, keys=self.keys, reverse=self.call["reverse"]))
        if "init" in tangents:
            zeros = framework.zeros(scanned)
            copies = where(self.winners == 0, self.scan(zeros, init=tangents["init"]), copies)
        found = {"x": self.in_gaps(tangent, copies)}
        if self.last_winners is not None:
            totals = self.scan(where(self.is_last_winner(), tangent, 0), return_totals=True)[1]
            found["totals"] = where(self.last_winners == 0, tangents.get("init", 0), totals)
        return found

    def pull(self, gradients: Named, wanted: Collection[str]) -> Named:
        call, where, of_totals = self.call, self.xp.where, gradients.get("totals")
        gradient = gradients["x"] if "x" in gradients else self.framework.zeros(self.results["x"])
        sums = upsweep.scan(self.flatten(gradient), keys=self.keys, reverse=not call["reverse"])
        of_x = self.unflatten(self.lagged(where(self.is_first_copy, sums, 0), -1))
        if of_totals is not None:
            of_x = of_x + where(self.is_last_winner(), self.spread(of_totals), 0)
        found = {"x": self.in_gaps(gradient, of_x)}
        if "init" in wanted:
            found["init"] = self.in_gaps(0, where(self.winners == 0, gradient, 0))
            if call["keys"] is None and call["ends"] is None:  # the others share one init
                start = None if of_totals is None else where(self.last_winners == 0, of_totals, 0)
                found["init"] = self.scan(found["init"], init=start, return_totals=True)[1]
        return found


class Picks(Derivatives):
    """For results that are items of the arguments of the same names."""

    def indices(self) -> tuple[Any, bool]:
        """Where on the axis each result comes from, and whether -1 may stand for nowhere."""
        return self.results["indices"], False

    def positions(self, array: Any) -> tuple[Any, int]:
        """The indices with the array's further axes, and how many zeros must follow its items for
        those from nowhere to point to."""
        indices, is_padded = self.indices()
        if is_padded:
            indices = self.xp.where(indices < 0, array.shape[self.axis], indices)
        further = tuple(array.shape[indices.ndim :])
        if further:
            indices = indices[(..., *(None,) * len(further))]
            indices = self.xp.broadcast_to(indices, (*indices.shape[: -len(further)], *further))
        return indices, int(is_padded)

    @property
    def axis(self) -> int:
        return int(self.call.get("axis", 0))

    def push(self, tangents: Named) -> Named:
        found, axis = {}, self.axis
        for key in tangents.keys() & self.results.keys():
            tangent = tangents[key]
            positions, spare = self.positions(tangent)
            if spare:
                zero = self.framework.full(
                    with_sides(tangent.shape, axis, 1), 0, tangent.dtype, tangent
                )
                tangent = self.xp.concatenate([tangent, zero], axis)
            found[key] = self.framework.gather(tangent, positions, axis).reshape(
                self.results[key].shape
            )
        return found

    def pull(self, gradients: Named, wanted: Collection[str]) -> Named:
        found, axis = {}, self.axis
        for key in gradients.keys() & wanted:
            gradient, shape = gradients[key], self.call[key].shape
            positions, spare = self.positions(self.call[key])
            room = with_sides(shape, axis, shape[axis] + spare)
            zeros = self.framework.full(room, 0, gradient.dtype, gradient)
            sums = self.framework.scatter_add(
                zeros, positions, gradient.reshape(positions.shape), axis
            )
            found[key] = sums[(*(slice(None),) * axis, slice(-1))] if spare else sums
        return found


class TopK(Picks):
    def indices(self) -> tuple[Any, bool]:
        indices, axis = self.results["indices"], self.axis
        if self.call["offsets"] is None:
            return indices, self.call["live"] is not None
        shape = indices.shape
        return indices.reshape(
            (*shape[:axis], shape[axis] * shape[axis + 1], *shape[axis + 2 :])
        ), True


class Compaction(Picks):
    """Select, and the keys of runs."""

    def indices(self) -> tuple[Any, bool]:
        results = self.results
        indices = results["indices"] if "indices" in results else results["offsets"][:-1]
        if "count" not in results:
            return indices, False
        counts = self.framework.arange(indices.shape[0], indices) < results["count"]
        return self.xp.where(counts, indices, -1), True


class Extreme(Picks):
    """A reduction to the first minimum or maximum."""

    def indices(self) -> tuple[Any, bool]:
        indices = self.results["indices"]
        if self.call["offsets"] is None:
            indices = indices.reshape(with_sides(self.call["x"].shape, self.axis, 1))
        return indices, True


class Reduction(Derivatives):
    @staticmethod
    def needs(call: Named) -> Collection[str]:
        return () if call["op"] == "sum" else ("x",)

    @staticmethod
    def one_pass(framework: Framework, call: Named, wanted: Collection[str]) -> OnePass | None:
        is_sum = call["op"] == "sum" and call["dtype"] in (None, call["x"].dtype)
        if is_sum and call["offsets"] is not None and call["ends"] is None and call["live"] is None:
            return lambda call, results, gradient: (spread_by_offsets(call, gradient),)
        return None

    def spread(self, results: Any) -> Any:
        """Gives each item its segment's entry, or 0 if it is in none."""
        call, framework, axis = self.call, self.framework, self.call["axis"]
        shape = call["x"].shape
        if call["offsets"] is None and call["live"] is None:
            return self.xp.broadcast_to(results.reshape(with_sides(shape, axis, 1)), shape)
        if call["ends"] is None and call["live"] is None and framework.may_fuse([results]):
            return spread_by_offsets(call, results)
        if call["ends"] is None:
            zeros = framework.full(shape, 0, results.dtype, results)
            return upsweep.scan(zeros, axis=axis, init=results, **segments_of(call))
        owners = along(owners_of_items(framework, call, shape[axis]), axis, len(shape))
        zero = framework.full(with_sides(shape, axis, 1), 0, results.dtype, results)
        entries = self.xp.concatenate([zero, results], axis)
        return framework.gather(entries, self.xp.broadcast_to(owners, shape), axis)

    def weights(self) -> Any:
        """The derivative of a segment's result by each of its items. None stands for 1."""
        call, reduced = self.call, self.results["x"]
        if call["op"] == "sum":
            return None
        x = self.framework.astype(call["x"], reduced.dtype)
        if has_gaps(call):  # an infinity there would turn a gradient of 0 into NaN
            x = self.xp.where(items_inside(self.framework, call, x), x, 0)
        if call["op"] == "logsumexp":
            return share_of(self.xp, x, self.spread(reduced))
        others: Named = segments_of(call) | {
            "op": "product",
            "axis": call["axis"],
            "exclusive": True,
        }
        before = upsweep.scan(x, init=call["init_number"], **others)
        return before * upsweep.scan(x, reverse=True, **others)

    def push(self, tangents: Named) -> Named:
        tangent = self.framework.astype(tangents["x"], self.results["x"].dtype)
        weighted = times(tangent, self.weights())
        return {"x": upsweep.reduce(weighted, axis=self.call["axis"], **segments_of(self.call))}

    def pull(self, gradients: Named, wanted: Collection[str]) -> Named:
        return {"x": times(self.spread(gradients["x"]), self.framework.transposed(self.weights()))}


def spread_by_offsets(call: Named, results: Any) -> Any:
    axis = call["axis"]
    return upsweep._spread(results, call["x"].shape[axis], offsets=call["offsets"], axis=axis)


def owners_of_items(framework: Framework, call: Named, length: Any) -> Any:
    """For each item, one more than the number of its range, or 0. Ranges do not overlap, so that is
    the running sum of the numbers of those that have begun, less those that have ended."""
    xp, index, live = framework.xp, framework.index_dtype, call["live"]
    begins, ends = (framework.astype(call[key], index) for key in ("offsets", "ends"))
    numbers = xp.where(begins < ends, framework.arange(ends.shape[0], ends) + 1, 0)
    steps = framework.full((length + 1,), 0, index, numbers)
    for places, change in ((begins, numbers), (ends, -numbers)):
        places = places if live is None else xp.minimum(places, live.reshape(()))
        steps = framework.scatter_add(steps, xp.clip(places, 0, length), change, 0)
    return upsweep.scan(steps[:-1])


def derivatives_class(name: str, call: Named) -> type[Derivatives]:
    if name == "reduce":
        return Extreme if call["op"] in ("min", "max") else Reduction
    if name == "scan":
        return RunningExtreme if call["op"] in ("min", "max") else Scan
    return {"top_k": TopK, "select": Compaction, "runs": Compaction}.get(name, Picks)


def with_indices(name: str, call: Named) -> Named:
    """The call, which now also returns any indices that its derivatives need."""
    lacks = call.get("return_indices") is False and issubclass(derivatives_class(name, call), Picks)
    return call | {"return_indices": True} if lacks else call
