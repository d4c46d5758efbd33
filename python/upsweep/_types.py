"""The numbering of <upsweep/types.h>, and NumPy's rules for mixing types."""

NAMES = (
    *("", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
NO_TYPE, BOOL, I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64, C64, C128 = range(16)
# The bytes in an item, or in one part of a complex one, which is also the alignment.
PART_BYTES = (1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 4, 8)

OPS = {"sum": 0, "product": 1, "min": 2, "max": 3, "and": 4, "or": 5, "xor": 6, "logsumexp": 7}
SUM, PRODUCT, MIN, MAX, AND, OR, XOR, LOGSUMEXP = range(8)

WHOLE, BY_OFFSETS, BY_RANGES, BY_ROWS, BY_KEYS = range(5)


def kind(code: int) -> int:
    """Orders bool, integer, real and complex."""
    return (code > BOOL) + (code > U64) + (code > F64)


def is_integer(code: int) -> bool:
    return I8 <= code <= U64


def is_unsigned(code: int) -> bool:
    return code in (U8, U16, U32, U64)


def integer_range(code: int) -> range:
    count = 2 if code == BOOL else 1 << 8 * PART_BYTES[code]
    return range(count) if code == BOOL or is_unsigned(code) else range(-count // 2, count // 2)


def converts(source: int, target: int) -> bool:
    """Whether a scan converts by itself: never to an earlier kind or a narrower type."""
    return kind(target) >= kind(source) and PART_BYTES[target] >= PART_BYTES[source]


def widened(code: int, integer: int) -> int:
    """The type of a sum or product, where `integer` is the library's default one."""
    if code > U64 or PART_BYTES[code] >= PART_BYTES[integer]:
        return code
    return integer + is_unsigned(code)


def promoted(source: int, out: int) -> int:
    """The type in which NumPy sums `source` on its way into `out`."""
    if source <= U64 and out <= U64:
        return out if converts(source, out) else source
    if source == out:
        return out
    part = max(PART_BYTES[code] * (2 if code <= U64 else 1) for code in (source, out))
    if max(source, out) >= C64:
        return C128 if part > 4 else C64
    if part == 2 and min(source, out) <= U64:
        return max(source, out)
    return F64 if part > 4 else F32
