"""Where a call's results go."""

from __future__ import annotations

from ._libraries import MutableLibrary, library_of
from ._operands import Operand, operand, require_together
from ._overlap import overlaps_itself

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._call import Call


def output(array: Any, first: Operand, shape: tuple[int, ...], name: str = "out") -> Operand:
    """Checks an array that the caller gave for a result."""
    library = library_of(array)
    if library.is_foreign or not isinstance(array, library.plain_class):
        raise TypeError(
            f"{name} is a {type(array).__name__}, but must be a NumPy, PyTorch or CuPy array"
        )
    out = operand(array, name)
    require_together(out, first)
    if library is not first.library:
        raise TypeError(
            f"{name} is a {library.name} array, but {first.name} is a {first.library.name} one"
        )
    if out.shape != shape:
        raise ValueError(f"{name} has shape {out.shape}, but must have {shape}")
    if not out.writable:
        raise ValueError(f"{name} is read-only or broadcast")
    if overlaps_itself(out):
        raise ValueError(f"{name} has items that overlap each other")
    return out


class Result:
    """The memory that a call writes one result to: `out` itself if that will do.

    The call may work with one axis moved, as `move` says, and `source` is as it sees it. The result
    may replace `source`, whose items show wherever the call writes nothing, unless there is a
    `backdrop`, which then makes a new array of the given type to show there.
    """

    __slots__ = ("is_direct", "move", "out", "space")

    def __init__(
        self,
        call: Call,
        source: Operand,
        code: int,
        out: Operand | None,
        move: tuple[int, int] = (0, 0),
        *,
        shape: tuple[int, ...] | None = None,
        backdrop: Callable[[int], Operand] | None = None,
        alignment: int = 1,
    ) -> None:
        self.out, self.move, self.is_direct = out, move, False
        if out is not None:
            seen = out.moved(*move)
            own = source if backdrop is None and seen.replaces(source) else None
            clashes = any(other is not own and seen.overlaps(other) for other in call.inputs)
            self.is_direct = seen.is_ready(code, alignment) and not clashes
            backdrop = seen.copy
        if self.is_direct:
            assert isinstance(seen.library, MutableLibrary)
            seen.library.note_write(seen.array)
            self.space = seen
        elif call.may_leave_gaps():
            self.space = (backdrop or source.copy)(code)
        else:
            self.space = source.empty(shape or source.shape, code)

    def finish(self, given: Any) -> Any:
        """The array to return, once the call is made. `given` is the caller's `out`, or None."""
        if self.is_direct:
            return given
        result = self.space.moved(self.move[1], self.move[0])
        if self.out is None:
            return result.ready().array
        assert isinstance(self.out.library, MutableLibrary)
        self.out.library.assign(self.out.array, result.array)
        return given
