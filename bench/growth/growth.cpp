/* Every call's time and scratch at a usual size and at ten times that size, on the GPU and on the
 * CPU. A case is named processor/call/segments/items. */
#include <algorithm>
#include <chrono>
#include <cstring>

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif
#include <upsweep/math.h>

#include "recipes.h"
#include "report.h"

enum {
    GROWTH = 10,
    /* Caches would flatter a smaller size. */
    USUAL_ITEMS = 1 << 24,
    ROW_LENGTH = 4096,
    MEAN_LENGTH = 500,
    COLUMNS = 64,
    K = 50,
    SAMPLES = 3,
};

/* What a call may grow by beyond its share, for noise and for one more level of a tree. */
constexpr double ALLOWANCE = 1.25;

/* Arrays in a queue's memory, which are freed with this. */
class queue_memory
{
  public:
    explicit queue_memory(usw_queue queue_) : queue(queue_)
    {
    }
    queue_memory(const queue_memory &) = delete;
    queue_memory &operator=(const queue_memory &) = delete;
    ~queue_memory()
    {
        for (void *array : arrays)
            usw_free(queue, array);
        usw_trim(queue);
    }
    void *take(size_t bytes)
    {
        MUST(usw_alloc(queue, bytes, &arrays.emplace_back()));
        return arrays.back();
    }
    template <class T> const T *copy_of(const std::vector<T> &items)
    {
        void *array = take(items.size() * sizeof(T));
        copy(array, items.data(), items.size() * sizeof(T));
        return (const T *)array;
    }
    void copy(void *to, const void *from, size_t bytes) const
    {
#ifdef WITH_CUDA
        if (queue.kind == USW_QUEUE_CUDA) {
            cudaError_t error = cudaMemcpy(to, from, bytes, cudaMemcpyDefault);
            return must_succeed(error == cudaSuccess, "cudaMemcpy", cudaGetErrorString(error));
        }
#endif
        memcpy(to, from, bytes);
    }

    const usw_queue queue;

  private:
    std::vector<void *> arrays;
};

/* Items are 32-bit words, of which the flags are a selection and the keys have runs. */
struct arrays {
    int64_t n;
    const void *in, *flags, *keys;
    void *out, *second_out;
    int64_t *count;
    usw_segments offsets, ranges;
};

static arrays make_arrays(queue_memory &memory, int64_t n)
{
    std::vector<int32_t> offsets =
        offsets_of({"", n, 0, [](int64_t i) {
                        return (int64_t)(MEAN_LENGTH * exp(1.2 * random_normal(3, i) - 0.72));
                    }});
    int64_t count = (int64_t)offsets.size() - 1;
    std::vector<uint32_t> words(n), keys(n);
    std::vector<uint8_t> flags(n);
    for (int64_t i = 0; i < n; i++) {
        words[i] = (uint32_t)random_bits(4, i);
        flags[i] = words[i] % 5 < 2;
        keys[i] = i ? keys[i - 1] + (words[i] % 11 == 0) : 0;
    }
    std::vector<int32_t> begins(count), ends(count);
    for (int64_t i = 0; i < count; i++) {
        int64_t segment = i * 2654435761 % count; /* a prime above any count visits each once */
        begins[i] = offsets[segment];
        ends[i] = offsets[segment + 1];
    }
    return {n,
            memory.copy_of(words),
            memory.copy_of(flags),
            memory.copy_of(keys),
            memory.take(4 * (n + 1)),
            memory.take(4 * (n + 1)),
            (int64_t *)memory.take(sizeof(int64_t)),
            usw_by_offsets(memory.copy_of(offsets), USW_I32, count),
            usw_by_ranges(memory.copy_of(begins), memory.copy_of(ends), USW_I32, count)};
}

/* The least of a few, in microseconds. */
static double time_of(usw_queue queue, const std::function<void()> &call)
{
    using clock = std::chrono::steady_clock;
    int calls = queue.kind == USW_QUEUE_CUDA && !bench.once ? 5 : 1;
    double least = INFINITY;
    for (int sample = 0; sample < (bench.once ? 1 : SAMPLES); sample++) {
        clock::time_point start = clock::now();
        for (int i = 0; i < calls; i++)
            call();
        MUST(usw_sync(queue));
        least = std::min(
            least, std::chrono::duration<double, std::micro>(clock::now() - start).count() / calls);
    }
    return least;
}

struct cost {
    std::string name;
    double time, copy; /* of the items */
    size_t scratch_bytes;
};

struct survey {
    usw_queue queue;
    std::string processor;
    double copy;
    std::vector<cost> costs;

    template <class Args>
    void measure(const std::string &what, usw_status (*call)(usw_queue, const Args *),
                 usw_status (*size)(usw_queue, const Args *, size_t *), const Args &args,
                 int64_t items)
    {
        cost found = {processor + "/" + what, 0, copy, 0};
        if (!bench_wants(found.name))
            return;
        MUST(size(queue, &args, &found.scratch_bytes));
        found.time = time_of(queue, [&] { MUST(call(queue, &args)); });
        bench_report({found.name + "/" + std::to_string(items), found.time, copy, 0, "", true});
        costs.push_back(found);
    }
};

#define MEASURE(call, form, ...)                                                                   \
    each.measure<usw_##call##_args>(#call "/" + std::string(form), usw_##call,                     \
                                    usw_##call##_scratch, {__VA_ARGS__}, on.n)

static void measure_form(survey &each, const arrays &on, const char *form, usw_segments segments)
{
    MEASURE(scan, form, .in = on.in, .out = on.out, .n = on.n, .type = USW_U32,
            .segments = segments);
    if (segments.cut == USW_BY_KEYS)
        return;
    MEASURE(sort, form, .keys = on.in, .keys_out = on.out, .n = on.n, .key_type = USW_U32,
            .values = on.keys, .values_out = on.second_out, .value_bytes = 4, .segments = segments);
    MEASURE(reduce, form, .in = on.in, .out = on.out, .n = on.n, .type = USW_U32,
            .segments = segments);
    MEASURE(top_k, form, .keys = on.in, .keys_out = on.out, .n = on.n, .key_type = USW_U32, .k = K,
            .indices_out = on.second_out, .index_type = USW_I32, .segments = segments);
    if (segments.cut == USW_BY_RANGES)
        return;
    MEASURE(select, form, .in = on.in, .out = on.out, .n = on.n, .item_bytes = 4, .flags = on.flags,
            .flag_type = USW_BOOL, .count = on.count, .segments = segments);
    MEASURE(runs, form, .keys = on.keys, .keys_out = on.out, .n = on.n, .key_type = USW_U32,
            .count = on.count, .values = on.in, .values_out = on.second_out, .type = USW_U32,
            .segments = segments);
}

static std::vector<cost> measure_all(usw_queue queue, const char *processor, int64_t n)
{
    queue_memory memory(queue);
    arrays on = make_arrays(memory, n);
    survey each = {queue, processor, time_of(queue, [&] { memory.copy(on.out, on.in, 4 * n); })};
    measure_form(each, on, "whole", {});
    measure_form(each, on, "rows", usw_by_rows(ROW_LENGTH));
    measure_form(each, on, "offsets", on.offsets);
    measure_form(each, on, "ranges", on.ranges);
    measure_form(each, on, "keys", usw_by_keys(on.keys, USW_U32));
    MEASURE(scan, "columns", .in = on.in, .out = on.out, .n = n / COLUMNS, .type = USW_U32,
            .columns = COLUMNS);
    MEASURE(reduce, "columns", .in = on.in, .out = on.out, .n = n / COLUMNS, .type = USW_U32,
            .columns = COLUMNS);
    MEASURE(offsets, "whole", .counts = on.flags, .offsets = on.out, .n = n, .type = USW_U8,
            .out_type = USW_I32);
    return each.costs;
}

/* A time is in proportion if it grows no faster than the items do, or than a copy of them does. */
static void print_growth(const std::vector<cost> &usual, const std::vector<cost> &large)
{
    int outgrown = 0;
    printf("\nWith %d times the items\n%-24s %7s %7s %8s %14s\n", GROWTH, "case", "time", "copy",
           "scratch", "its bytes");
    for (size_t i = 0; i < usual.size(); i++) {
        double time = large[i].time / usual[i].time, copy = large[i].copy / usual[i].copy;
        double scratch =
            (double)large[i].scratch_bytes / (double)usw_max(usual[i].scratch_bytes, (size_t)1);
        bool outgrows =
            time > ALLOWANCE * std::max<double>(GROWTH, copy) || scratch > ALLOWANCE * GROWTH;
        printf("%-24s %7.2f %7.2f %8.2f %14zu%s\n", large[i].name.c_str(), time, copy, scratch,
               large[i].scratch_bytes, outgrows ? "  OUT OF PROPORTION" : "");
        outgrown += outgrows;
    }
    printf("%d of %zu grow out of proportion.\n\n", outgrown, usual.size());
}

static void measure_growth(usw_queue queue, const char *processor)
{
    std::vector<cost> usual = measure_all(queue, processor, USUAL_ITEMS);
    if (!usual.empty())
        print_growth(usual, measure_all(queue, processor, (int64_t)GROWTH * USUAL_ITEMS));
}

int main(int argc, char **argv)
{
    bench_read_options(argc, argv);
    usw_info info = usw_describe();
    bench_begin_table(info.has_gpu ? info.gpu : "No GPU");
    if (info.has_gpu)
        measure_growth(usw_cuda(nullptr), "gpu");
    measure_growth(usw_cpu(0), "cpu");
    return bench_finish();
}
