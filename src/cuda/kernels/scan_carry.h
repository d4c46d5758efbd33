/* What a stretch of items hands on to the next, and how a warp combines 32 of them. */
#ifndef UPSWEEP_KERNELS_SCAN_CARRY_H
#define UPSWEEP_KERNELS_SCAN_CARRY_H

#include "cuda/kernels/device.h"
#include "cuda/kernels/scan_algebra.h"

typedef struct {
    item value;
    bool head;  /* a segment starts in the stretch, so nothing before it matters */
    bool empty; /* stands in for a neutral item where there is none */
} carry;

enum { ITEM_WORDS = (sizeof(item) + 3) / 4 };

typedef struct {
    uint32_t word[ITEM_WORDS];
} item_words;

DEVICE item_words words_of(item value)
{
    item_words words = {{0}};
    memcpy(&words, &value, sizeof value);
    return words;
}

DEVICE item item_of_words(item_words words)
{
    item value;
    memcpy(&value, &words, sizeof value);
    return value;
}

DEVICE carry carry_of(item value, bool head)
{
    carry made = {value, head, false};
    return made;
}

DEVICE carry nothing(void)
{
    carry none = {neutral(), false, !HAS_NEUTRAL};
    return none;
}

DEVICE bool is_empty(carry stretch)
{
    return !HAS_NEUTRAL && stretch.empty;
}

DEVICE carry join(carry earlier, carry later)
{
    if (later.head || is_empty(earlier))
        return later;
    if (!is_empty(later))
        earlier.value = combine(earlier.value, later.value);
    return earlier;
}

DEVICE item item_in_lane(item value, int lane)
{
    item_words words = words_of(value);
    UNROLL for (int i = 0; i < ITEM_WORDS; i++)
        words.word[i] = warp_read(words.word[i], lane);
    return item_of_words(words);
}

/* Bits [0, count), for a count up to 32. */
DEVICE uint32_t lanes_below(int count)
{
    return (uint32_t)(((uint64_t)1 << count) - 1);
}

/* The highest lane in `heads`, or 0. */
DEVICE int last_head(uint32_t heads)
{
    return WARP - 1 - leading_zeros(heads | 1);
}

/* Combines the values of lanes [from, to) from left to right, for every lane. */
DEVICE item fold_lanes(item value, int from, int to)
{
    item sum = item_in_lane(value, from);
    UNROLL_BY(HAS_NEUTRAL ? 4 : 1) for (int lane = from + 1; lane < to; lane++)
        sum = combine(sum, item_in_lane(value, lane));
    return sum;
}

/* An inclusive scan over the first `lanes` lanes, none of which is empty. Nested sums go from left
 * to right, so that each lane's result is exactly the one before it plus its own value. */
DEVICE carry scan_lanes(carry own, int lanes)
{
    int lane = lane_index();
    uint32_t heads = warp_ballot(own.head) & lanes_below(lane + 1);
    int from = last_head(heads);
    item sum = NESTED ? neutral() : own.value;
    if (NESTED) {
        uint32_t wanted = lanes_below(lane + 1) & ~lanes_below(from);
        UNROLL for (int other = 0; other < lanes; other++) {
            item value = item_in_lane(own.value, other);
            if (wanted >> other & 1)
                sum = combine(sum, value);
        }
    } else {
        UNROLL_BY(HAS_NEUTRAL ? 5 : 1) for (int distance = 1; distance < lanes; distance *= 2) {
            item value = item_in_lane(sum, (lane - distance) & (WARP - 1));
            if (lane - distance >= from && lane < lanes)
                sum = combine(value, sum);
        }
    }
    return carry_of(sum, heads != 0);
}

DEVICE carry carry_in_lane(carry own, int lane)
{
    return carry_of(item_in_lane(own.value, lane), warp_read(own.head, lane));
}

/* Makes an inclusive scan exclusive. */
DEVICE carry carry_before_lane(carry inclusive)
{
    carry before = carry_in_lane(inclusive, (lane_index() - 1) & (WARP - 1));
    return lane_index() ? before : nothing();
}

#endif
