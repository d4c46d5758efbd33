/* AVX2. vector_masks.h and vector_stores.h say what each primitive does. */
#ifndef UPSWEEP_CPU_SIMD_AVX2_H
#define UPSWEEP_CPU_SIMD_AVX2_H

#include <immintrin.h>

#define VECTOR_BYTES 32
#define NETWORK_VECTORS 8
#include "cpu/simd/vector.h"
#include "cpu/simd/vector_masks.h"

ALWAYS_INLINE vector min_words(vector a, vector b)
{
    return (vector)_mm256_min_epu32((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vector max_words(vector a, vector b)
{
    return (vector)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE vector load_part(const void *from, size_t count)
{
    return (vector)_mm256_maskload_epi32(from, (__m256i)first_words(count));
}

ALWAYS_INLINE void store_part(void *to, vector words, size_t count)
{
    _mm256_maskstore_epi32(to, (__m256i)first_words(count), (__m256i)words);
}

ALWAYS_INLINE void stream(char *to, vector previous, vector words)
{
    uint32_t late = (uintptr_t)to % VECTOR_BYTES / 4;
    __m256i joined = (__m256i)choose(first_words(WORDS - late), words, previous);
    _mm256_stream_si256((__m256i *)(to - 4 * late),
                        _mm256_permutevar8x32_epi32(joined, (__m256i)(word_indices() - late)));
}

ALWAYS_INLINE void finish_streaming(void)
{
    _mm_sfence();
}

ALWAYS_INLINE uint32_t pack_flags(const uint8_t *flags)
{
    return _mm_movemask_epi8(_mm_slli_epi16(_mm_loadl_epi64((const __m128i *)flags), 7));
}

#endif
