/* The keys of a sort or a top-k. */
#ifndef UPSWEEP_BENCH_SWEEP_KEYS_H
#define UPSWEEP_BENCH_SWEEP_KEYS_H

#include "items.h"
#include "workloads.h"

inline __device__ uint64_t workload_key(const keys_spec &spec, int64_t i)
{
    switch (spec.source) {
    case SPLATS: return splat(i, spec.n);
    case EMBEDDING_ROWS: return embedding_row(i, spec.n);
    case EXPERTS: return expert<16>(i, spec.n) >> (16 - spec.bits.end);
    case MORTON:
        return bytes_of(spec.key_type) == 8 ? morton<63>(i, spec.n) : morton<30>(i, spec.n);
    default: return matrix_entry(i, spec.n);
    }
}

/* A narrow key is the end of a 32-bit one that shows its kind. A real one is a fraction, and never
 * NaN or -0, so it orders as its bits do. */
inline __device__ void set_key(const keys_spec &spec, items keys, int64_t i)
{
    int bits = 8 * bytes_of(keys.type);
    bool ramp = spec.kind == SORTED || spec.kind == REVERSED;
    uint64_t word = bits == 64 ? make_key<uint64_t>(spec.kind, i, spec.n)
                               : make_key<uint32_t>(spec.kind, i, spec.n);
    if (spec.source) {
        keys.set(i, workload_key(spec, i));
    } else if (spec.kind == NORMAL) {
        double real = random_normal(5, i);
        keys.set_float(i, fabs(real) < 1e-6 ? 1e-6 : real);
    } else if (is_float(keys.type)) {
        keys.set_float(i, (double)word * (bits == 64 ? 0x1p-64 : 0x1p-32));
    } else {
        if (bits < 32 && (ramp || spec.kind == LOG_UNIFORM))
            word >>= 32 - bits;
        keys.set(i, word ^ (uint64_t)(ramp && is_signed_integer(keys.type)) << (bits - 1));
    }
}

#endif
