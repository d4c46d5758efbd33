/* Seeded inputs, and moving them to and from the GPU. */
#ifndef UPSWEEP_TESTS_CUB_COMPARE_H
#define UPSWEEP_TESTS_CUB_COMPARE_H

#include <string.h>
#include <vector>

#include "gpu.h"

struct dice {
    uint64_t seed, drawn = 0;

    uint64_t bits()
    {
        return random_bits(seed, drawn++);
    }
    int below(int limit)
    {
        return (int)(bits() % limit);
    }
    /* Below 2^levels, with every order of magnitude as likely as any other. */
    int size(int levels)
    {
        return below(2 << below(levels));
    }
};

template <class T> struct uploaded : device_array<T> {
    size_t count;

    explicit uploaded(const std::vector<T> &host)
        : device_array<T>(host.size() + 1), count(host.size())
    {
        MUST(cudaMemcpy(this->at, host.data(), count * sizeof(T), cudaMemcpyHostToDevice));
        /* A copy from pageable memory may return before it lands. */
        MUST(cudaDeviceSynchronize());
    }
    std::vector<T> download() const
    {
        std::vector<T> host(count);
        MUST(cudaMemcpy(host.data(), this->at, count * sizeof(T), cudaMemcpyDeviceToHost));
        return host;
    }
};

/* Compares bit for bit, and prints the first difference. */
template <class T>
bool same_bits(const uploaded<T> &ours, const uploaded<T> &cubs, const char *what)
{
    std::vector<T> got = ours.download(), want = cubs.download();
    for (size_t i = 0; i < got.size(); i++) {
        if (memcmp((const char *)&got[i], (const char *)&want[i], sizeof(T)) != 0) {
            printf("%s differ from CUB's at %zu of %zu\n", what, i, got.size());
            return false;
        }
    }
    return true;
}

#endif
