/* A thread reads and writes its run a pack at a time: a vector of values in the order of the scan,
 * or one value of a size that does not divide a vector. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_PACK_H
#define UPSWEEP_CUDA_SCAN_TILE_PACK_H

#include <upsweep/math.h>

#include "cuda/block/intrinsics.h"
#include "cuda/scan/algebra.h"

enum {
    PACK_IS_VECTOR = sizeof(vector16) % sizeof(stored) == 0,
    PACK_VALUES = PACK_IS_VECTOR ? sizeof(vector16) / sizeof(stored) : 1
};

typedef struct {
    held value[PACK_VALUES];
} pack;

DEVICE vector16 mirrored_if(bool reverse, vector16 vector)
{
    enum { WORDS = (sizeof(stored) + 3) / 4, PICKS = sizeof(stored) == 1 ? 0x4567 : 0x5476 };
    vector16 mirror;
    UNROLL for (int i = 0; i < 4; i++)
    {
        uint32_t own = vector.word[i], opposite = vector.word[(i ^ (4 - WORDS)) & 3];
        if (sizeof(stored) < 4)
            mirror.word[i] = pick_bytes(own, opposite, reverse ? PICKS : 0x3210);
        else
            mirror.word[i] = reverse ? opposite : own;
    }
    return mirror;
}

DEVICE pack read_pack(const scan_args *args, const stored *first, bool reverse)
{
    pack values;
    if (!PACK_IS_VECTOR) {
        values.value[0] = *first;
        return values;
    }
    vector16 vector = mirrored_if(reverse, *(const vector16 *)(const void *)first);
#if defined INTEGER || defined REAL
    if (sizeof(stored) < 4) {
        UNROLL for (int i = 0; i < 4; i++) vector.word[i] =
            (uint32_t)hold(args, (held)vector.word[i]);
        UNROLL for (size_t i = 0; i < PACK_VALUES; i++)
        {
            values.value[i] =
                (held)(vector.word[i * sizeof(stored) / 4] >> i * sizeof(stored) % 4 * 8);
        }
        return values;
    }
#endif
    memcpy(&values, &vector, PACK_IS_VECTOR ? sizeof vector : 1);
    UNROLL for (int i = 0; i < PACK_VALUES; i++) values.value[i] = hold(args, values.value[i]);
    return values;
}

DEVICE void write_pack(const scan_args *args, stored *first, bool reverse, pack values)
{
    if (!PACK_IS_VECTOR) {
        *first = values.value[0];
        return;
    }
    vector16 vector;
    if (sizeof(stored) < sizeof(held)) { /* a narrow number has a word, but a user's item has not */
        uint32_t at[16] = {0};
        memcpy(at, &values, sizeof(stored) < 4 ? sizeof values : 1);
        UNROLL for (size_t i = 0; i < 8 && sizeof(stored) == 1; i++) at[i] =
            pick_bytes(at[2 * i], at[2 * i + 1], 0x40);
        UNROLL for (size_t i = 0; i < 4; i++) at[i] = pick_bytes(at[2 * i], at[2 * i + 1], 0x5410);
        memcpy(&values, at, sizeof(stored) < 4 ? sizeof vector : 1);
    }
    UNROLL for (int i = 0; i < usw_min((int)PACK_VALUES, 4); i++) values.value[i] =
        release(args, values.value[i]);
    memcpy(&vector, &values, PACK_IS_VECTOR ? sizeof vector : 1);
    *(vector16 *)(void *)first = mirrored_if(reverse, vector);
}

#endif
