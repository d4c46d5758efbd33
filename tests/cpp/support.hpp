/* The machine that a C++ test runs on, and arrays in its memory. */
#ifndef UPSWEEP_TESTS_CPP_SUPPORT_HPP
#define UPSWEEP_TESTS_CPP_SUPPORT_HPP

#include <vector>

#include "checks.h"

extern "C" {
#include "table/machine.h"
}

inline machine host;

/* The argument is cpu, sim or gpu. */
inline void start(int argc, char **argv)
{
    CHECK(argc == 2);
    host = open_named_machine(argv[1]);
    /* These arrays come and go one at a time, which the slab does not allow. */
    if (host.slab)
        DRIVER(cuMemFree_v2, (void *), host.slab);
    host.slab = nullptr;
}

/* Waits for the machine's queue, and for the default stream. */
inline void finish()
{
    if (host.on != ON_CPU)
        OK(usw_sync(usw_cuda(nullptr)));
    OK(usw_sync(host.queue));
}

template <class T> struct array {
    T *at = nullptr;
    size_t count;

    explicit array(const std::vector<T> &items) : count(items.size())
    {
        at = (T *)machine_allocate(&host, count * sizeof(T));
        write(items);
    }
    array(const array &) = delete;
    array &operator=(const array &) = delete;
    ~array()
    {
        machine_free(&host, (char *)at);
    }
    void write(const std::vector<T> &items)
    {
        upload(&host, at, items.data(), items.size() * sizeof(T));
    }
    std::vector<T> read() const
    {
        std::vector<T> items(count);
        download(&host, items.data(), at, count * sizeof(T));
        return items;
    }
};

#endif
