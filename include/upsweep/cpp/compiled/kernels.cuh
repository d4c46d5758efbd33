/* The library's kernels as templates, for nvcc to compile with a caller's code in them.
 * Part of <upsweep.hpp>.
 *
 * Each kernel's source is included inside a class, which makes its functions members. They reach
 * the caller's code through `stages`, in place of the text of a USW_OPERATOR, USW_MAP or
 * USW_EQUALITY. The comment on each class says what its stages have. Most have:
 *
 *   state                          what is combined
 *   combine(a, b)                  the operator
 *   prefetch(first, count, fetch)  calls fetch(address, bytes) for what those items are made from
 */
#ifndef UPSWEEP_CPP_COMPILED_KERNELS_CUH
#define UPSWEEP_CPP_COMPILED_KERNELS_CUH

/* The kernels include these too, which must not happen inside a namespace. */
#include <assert.h>
#include <math.h>
#include <stdalign.h>
#include <string.h>
#include <upsweep/cpp/types.hpp>
#include <upsweep/math.h>

#include <upsweep/kernels/save_macros.h>

#include <upsweep/kernels/clear_macros.h>

#ifndef __CUDACC__
#define SMALL_TILES /* as in the simulator's library */
#endif

namespace upsweep::kernels
{

#include <upsweep/kernels/algebra/portable.h>
#undef DEVICE
#define DEVICE __device__ __forceinline__

/* What does not depend on the caller's code. */
#include <upsweep/kernels/algebra/operators.h>
#include <upsweep/kernels/cuda/block/intrinsics.h>
#include <upsweep/kernels/cuda/compact/args.h>
#include <upsweep/kernels/cuda/reduce/args.h>
#include <upsweep/kernels/cuda/scan/args.h>

/* The kernels treat an item as plain bytes, whatever constructors it has. */
template <class T> struct alignas(T) bytes_of {
    using word = std::conditional_t<alignof(T) % 4 == 0, uint32_t,
                                    std::conditional_t<alignof(T) == 2, uint16_t, uint8_t>>;
    word words[sizeof(T) / sizeof(word)];
};

template <class T> struct packing {
    using type = std::conditional_t<std::is_arithmetic_v<T> && sizeof(T) >= 4, T, bytes_of<T>>;

    DEVICE static type packed(const T &value)
    {
        type bytes;
        memcpy(&bytes, (const void *)&value, sizeof bytes);
        return bytes;
    }
    DEVICE static T unpacked(const type &bytes)
    {
        T value;
        memcpy((void *)&value, &bytes, sizeof bytes);
        return value;
    }
};

struct into_l2 {
    DEVICE void operator()(const void *at, uint32_t bytes) const
    {
        prefetch_l2(at, bytes);
    }
};

#define UPSWEEP_CUDA_SCAN_USER_H
#define ITEM_USER 1
#define USER_MAP (Stages::loads)
#define USER_PREFETCH 1
#define COLUMNS 0
#undef KERNEL
#define KERNEL(name, type, threads, blocks_per_sm)                                                 \
    using arguments = type;                                                                        \
    static constexpr int most_threads = (threads), least_blocks = (blocks_per_sm);                 \
    DEVICE void run(const type *args)

/* What cuda/scan/user.h has for a user's text. The kernel's source would not find it in a base
 * class. */
#define USER_STAGES                                                                                \
    Stages stages;                                                                                 \
    DEVICE void user_prefetch(int64_t first, int count)                                            \
    {                                                                                              \
        stages.prefetch(first, count, into_l2());                                                  \
    }
#define USER_OPERATOR                                                                              \
    using code = packing<typename Stages::state>;                                                  \
    using user_item = typename code::type;                                                         \
    DEVICE void user_operator(user_item *out, const user_item *a, const user_item *b)              \
    {                                                                                              \
        *out = code::packed(stages.combine(code::unpacked(*a), code::unpacked(*b)));               \
    }

#include <upsweep/kernels/save_macros.h>
#define SEGMENT_KIND (Stages::cut)
#define NO_INITS_OR_TOTALS 1
#define USER_EQUALITY 1
#define USER_INIT 1
#define USER_GATHERS (Stages::gathers)
#define USER_STORE (Stages::stores)

/* load(i)            makes item i, unless `loads` is false and the input is an array of states
 * store(i, result)   takes result i, unless `stores` is false and the output is such an array
 * init()             the initial value, if the call has one
 * key, cut           for a scan by keys, what the kernel takes a key to be, and USW_BY_KEYS
 * same(key)          whether the key at that address equals the one before it */
template <class Stages> struct scan_kernel {
    USER_STAGES
    USER_OPERATOR
    using user_key = typename Stages::key;
    using user_map_item = user_item;
    using user_map_input = char;

    DEVICE void user_map(user_item *out, const char *, int64_t index, const void *)
    {
        *out = code::packed(stages.load(index));
    }
    DEVICE bool user_equality(const user_key *, const user_key *key)
    {
        return stages.same(key);
    }
    DEVICE user_item user_init()
    {
        return code::packed(stages.init());
    }
    DEVICE void user_store(int64_t index, user_item result)
    {
        stages.store(index, code::unpacked(result));
    }

#include <upsweep/kernels/cuda/scan/scan.cu>
};
#include <upsweep/kernels/restore_macros.h>

#include <upsweep/kernels/save_macros.h>
#define USER_BATCH (Stages::batch)
#define USER_SEGMENTS (Stages::has_segments)
#define USER_RESULT 1

/* begin_of(segment), end_of(segment)   its bounds, if it `has_segments`
 * load(begin, i)                       makes its item i; a thread makes `batch` of them at once
 * append(a, b)                         combines them where `b` comes later
 * finish(segment, total or null)       takes its result */
template <class Stages> struct reduce_kernel {
    Stages stages;
    USER_OPERATOR

    DEVICE int64_t user_begin(int64_t segment)
    {
        return stages.begin_of(segment);
    }
    DEVICE int64_t user_end(int64_t segment)
    {
        return stages.end_of(segment);
    }
    DEVICE user_item user_item_at(int64_t begin, int64_t index)
    {
        return code::packed(stages.load(begin, index));
    }
    DEVICE user_item user_append(user_item a, user_item b)
    {
        return code::packed(stages.append(code::unpacked(a), code::unpacked(b)));
    }
    DEVICE void user_result(int64_t segment, user_item total, bool is_empty)
    {
        typename Stages::state value = code::unpacked(total);
        if (is_empty)
            stages.finish(segment, nullptr);
        else
            stages.finish(segment, &value);
    }

#include <upsweep/kernels/cuda/reduce/direct.h>
};
#include <upsweep/kernels/restore_macros.h>

#include <upsweep/kernels/save_macros.h>
#define USER_RUNS 1
#define USER_RESULT 1

/* load(i)             as for a scan
 * store(run, total)   takes a run's result */
template <class Stages> struct runs_kernel {
    USER_STAGES
    USER_OPERATOR

    DEVICE user_item user_load(int64_t index)
    {
        return code::packed(stages.load(index));
    }
    DEVICE void user_result(int64_t run, user_item total, bool)
    {
        stages.store(run, code::unpacked(total));
    }

#include <upsweep/kernels/cuda/reduce/runs.h>
};
#include <upsweep/kernels/restore_macros.h>

#include <upsweep/kernels/save_macros.h>
#define USER_WAYS (Stages::ways)
#define USER_COPIES (Stages::copies)
#define USER_GATHERS (Stages::stays && !Stages::copies)
#define USER_TESTS_EARLY (Stages::tests_early)
#define USER_EARLIER (Stages::earlier)
#define USER_MEASURES (Stages::measures)

/* key, stays, copies   the item, whether a tile holds it, and whether it comes from an array
 * load(i)              makes item i if it does not
 * row_at(...)          a `row`: an item in the tile, its index, and how many earlier ones there are
 * rule                 what becomes of a row; see select.hpp */
template <class Stages> struct compact_kernel {
    USER_STAGES
    using user_key = typename packing<typename Stages::key>::type;
    using user_row = typename Stages::row;
    using user_cargo = typename Stages::cargo;

    DEVICE user_key user_load(int64_t index)
    {
        return packing<typename Stages::key>::packed(stages.load(index));
    }
    DEVICE user_row user_row_at(const user_key *at, int64_t index, int earlier)
    {
        return stages.row_at(at, index, earlier);
    }
    DEVICE int user_way(user_row row)
    {
        return stages.rule.way(row);
    }
    DEVICE user_cargo user_fetch(user_row row, int64_t previous)
    {
        return stages.rule.fetch(row, previous);
    }
    DEVICE void user_write(int way, int64_t place, user_cargo *cargo)
    {
        stages.rule.write(way, place, *cargo);
    }
    DEVICE void user_conclude(user_row last, int64_t kept, int64_t other)
    {
        stages.rule.conclude(last, kept, other);
    }

#include <upsweep/kernels/cuda/compact/compact.cu>
};
#include <upsweep/kernels/restore_macros.h>

#undef USER_STAGES
#undef USER_OPERATOR

template <class Kernel, class Stages> struct parameter {
    typename Kernel::arguments args;
    Stages stages;
};

template <class Kernel, class Stages>
__global__ void __launch_bounds__(Kernel::most_threads, Kernel::least_blocks)
    run_kernel(const __grid_constant__ parameter<Kernel, Stages> given)
{
    Kernel{given.stages}.run(&given.args);
}

template <class Step> __global__ void run_each(Step step, int64_t count)
{
    int64_t first = (int64_t)block_index() * block_threads() + thread_index();
    await_previous_kernel();
    for (int64_t i = first; i < count; i += (int64_t)grid_blocks() * block_threads())
        step(i);
}

} // namespace upsweep::kernels

#include <upsweep/kernels/restore_macros.h>

#endif
