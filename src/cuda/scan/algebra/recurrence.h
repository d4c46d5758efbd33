/* First-order linear recurrences (Blelloch, "Prefix Sums and Their Applications", 1990,
 * section 1.4). An item is the step x -> scale * x + shift, and steps compose. */
#ifndef UPSWEEP_CUDA_SCAN_ALGEBRA_RECURRENCE_H
#define UPSWEEP_CUDA_SCAN_ALGEBRA_RECURRENCE_H

#include "cuda/scan/algebra/scaled.h"

typedef struct UNPADDED {
    scaled scale; /* normalised, except within a pack */
    number shift;
} item;
enum { NESTED = 0, HAS_NEUTRAL = 0, HAS_DECAY = 1, ALWAYS_STARTS = 1 };

DEVICE item item_of(held value, held decay)
{
    item step = {normalised(scaled_of(number_of(decay))), number_of(value)};
    return step;
}

/* Nothing comes before it, so any scale will do. */
DEVICE item item_of_init(held value)
{
    return item_of(value, value);
}

DEVICE item combine(item a, item b)
{
    number kept = times_scaled(a.shift, b.scale);
    item both = {multiply_scaled(a.scale, b.scale), combine_numbers(USW_SUM, kept, b.shift)};
    return both;
}

/* The shift takes the serial loop's own step. A prefix has no use for its scale. */
DEVICE item extend(item steps, held value, held decay, bool is_prefix)
{
    steps.shift = combine_numbers(USW_PRODUCT, steps.shift, number_of(decay));
    steps.shift = combine_numbers(USW_SUM, steps.shift, number_of(value));
    if (!is_prefix)
        steps.scale = multiply_mantissas(steps.scale, item_of(value, decay).scale);
    return steps;
}

/* No scale matters once a segment has started, so the old one stays, which spares choosing. */
DEVICE item restart(item steps, held init, bool is_prefix)
{
    (void)is_prefix;
    steps.shift = number_of(init);
    return steps;
}

DEVICE item begin_with(item none, held value, held decay, bool is_prefix)
{
    item first = extend(none, value, decay, is_prefix);
    first.shift = item_of(value, decay).shift;
    return first;
}

DEVICE item rebalance(item steps)
{
    steps.scale = normalised(steps.scale);
    return steps;
}

DEVICE item settle(item prefix)
{
    return prefix;
}

DEVICE held held_of(item prefix)
{
    return held_of_number(prefix.shift);
}

#endif
