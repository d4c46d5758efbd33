/* Masks, for instruction sets that keep them in ordinary vectors. */
#ifndef UPSWEEP_CPU_SIMD_VECTOR_MASKS_H
#define UPSWEEP_CPU_SIMD_VECTOR_MASKS_H

#include "cpu/simd/vector.h"

typedef vector mask;

/* The words in which a and b have no bit in common. */
ALWAYS_INLINE mask disjoint(vector a, vector b)
{
    return (mask)((a & b) == 0);
}

/* The words in which a is less than b. Both are below 2^31. */
ALWAYS_INLINE mask below(vector a, vector b)
{
    return (mask)((signed_vector)a < (signed_vector)b);
}

/* The words whose index has `bit` set. */
ALWAYS_INLINE mask words_with(unsigned bit)
{
    return (mask)((word_indices() & bit) != 0);
}

ALWAYS_INLINE mask first_words(size_t count)
{
    return (mask)((signed_vector)word_indices() < (int32_t)count);
}

/* `yes` in the words of the mask, and `no` in the others. The set's own header defines it. */
ALWAYS_INLINE vector choose(mask which, vector yes, vector no);

ALWAYS_INLINE vector permute_or(mask which, vector words, vector picks, vector otherwise)
{
    return choose(which, permute(words, picks), otherwise);
}

#endif
