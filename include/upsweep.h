/* Upsweep: prefix scans and stable segmented sorts for NVIDIA GPUs and CPUs.
 *
 * Arguments travel in a struct whose zero fields are the defaults. */
#ifndef UPSWEEP_H
#define UPSWEEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <upsweep/operator.h>
#include <upsweep/types.h>

#define USW_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    USW_OK,
    USW_INVALID,
    USW_OVERFLOW,
    USW_NO_MEMORY,
    USW_NO_DEVICE,
    USW_DEVICE_ERROR,
    USW_COMPILE_ERROR
} usw_status;

/* This thread's last failure, as a sentence. */
USW_API const char *usw_error(void);

typedef enum { USW_NO_QUEUE, USW_QUEUE_CPU, USW_QUEUE_CUDA } usw_queue_kind;

/* Where work runs. A plain value: there is nothing to create or destroy. */
typedef struct {
    usw_queue_kind kind;
    int threads;
    void *handle;
} usw_queue;

/* Calls return when the work is done. 0 threads means the OpenMP default. */
USW_API usw_queue usw_cpu(int threads);
/* Calls only enqueue on `stream`, a cudaStream_t or CUstream. */
USW_API usw_queue usw_cuda(void *stream);
/* Waits for the queue, and reports what its kernels found wrong. */
USW_API usw_status usw_sync(usw_queue queue);
/* Reports what the kernels have found so far, without waiting. */
USW_API usw_status usw_check(usw_queue queue);
/* Loads the built-in kernels now, so that no later call has to. */
USW_API usw_status usw_preload(usw_queue queue);
/* Gives the library's idle scratch back. */
USW_API usw_status usw_trim(usw_queue queue);

/* How an array is cut up. All zero: it is one segment. Make one with a usw_by_* function. */
typedef struct {
    usw_cut cut;
    usw_type type;             /* of the arrays below */
    const void *begins, *ends; /* offsets are `begins`, and `ends` is then unused */
    int64_t count;
    int64_t length; /* of a row */
    const void *keys;
    const usw_equality *equality;
} usw_segments;

/* Segment i is [offsets[i], offsets[i + 1]), so there are count + 1 entries. */
USW_API usw_segments usw_by_offsets(const void *offsets, usw_type type, int64_t count);
/* Segment i is [begins[i], ends[i]). Ranges may come in any order and leave gaps. */
USW_API usw_segments usw_by_ranges(const void *begins, const void *ends, usw_type type,
                                   int64_t count);
USW_API usw_segments usw_by_rows(int64_t length);
/* Runs of equal keys. For scans only. */
USW_API usw_segments usw_by_keys(const void *keys, usw_type type);
USW_API usw_segments usw_by_equal_keys(const void *keys, const usw_equality *equality);

/* The key bits that a sort compares. All zero: the whole key. */
typedef struct {
    bool given;
    int begin, end;
} usw_bits;

USW_API usw_bits usw_bit_range(int begin, int end);

/* Working memory. All zero: the library's own. */
typedef struct {
    void *data;
    size_t bytes;
} usw_scratch;

/* One value. All zero: none. */
typedef struct {
    const void *at;
    usw_type type;
} usw_scalar;

typedef struct {
    const void *in;
    void *out; /* may be `in`; NULL if only `totals` is wanted */
    int64_t n;
    usw_type type;     /* of `in` */
    usw_type out_type; /* of `out`, `inits`, `totals` and `decay`; default `type` */
    usw_op op;
    const usw_operator *custom; /* replaces `op` and the types */
    const usw_map *map;         /* makes each item from `in`, which may then be NULL */
    const void *map_data;       /* handed to `map`; in the queue's memory */
    bool exclusive, reverse;
    usw_scalar init;   /* for every segment; in host memory, copied during the call */
    const void *inits; /* or one per segment and column, read when the scan runs */
    void *totals;      /* one per segment and column, the initial value included */
    const void *decay; /* shaped like `in`: out[i] = decay[i] * out[i - 1] + in[i] */
    usw_segments segments;
    int64_t columns; /* each of the n items is this many values, scanned separately */
    usw_scalar live; /* in the queue's memory: only that many of the n items count */
    usw_scratch scratch;
} usw_scan_args;

typedef struct {
    const void *counts;
    void *offsets; /* n + 1 entries, the total last; may be `counts` */
    int64_t n;
    usw_type type, out_type;
    int64_t *total, *nonzero; /* optional, in the queue's memory; counts that are not 0 */
    usw_scalar live;
    usw_scratch scratch;
} usw_offsets_args;

typedef struct {
    const void *keys;
    void *keys_out; /* may be `keys`; NULL if only the order is wanted */
    int64_t n;
    usw_type key_type;
    const void *values;  /* optional */
    void *values_out;    /* needed with `values`, and may be `values` */
    size_t value_bytes;  /* any size */
    void *indices_out;   /* optional: where each item came from */
    usw_type index_type; /* USW_I32, USW_U32 or USW_I64; needed with `indices_out` */
    bool local_indices;  /* count from the segment's start, not the array's */
    bool descending;
    bool nan_by_bits; /* CUB's order: negative NaNs first, positive NaNs last */
    usw_bits bits;
    void *keys_spare, *values_spare; /* the other half of a double buffer; shrinks the scratch */
    usw_segments segments;
    usw_scalar live;
    usw_scratch scratch;
} usw_sort_args;

USW_API usw_status usw_scan(usw_queue queue, const usw_scan_args *args);
USW_API usw_status usw_offsets(usw_queue queue, const usw_offsets_args *args);
USW_API usw_status usw_sort(usw_queue queue, const usw_sort_args *args);

/* The bytes of caller's scratch that the call needs. These read no array. */
USW_API usw_status usw_scan_scratch(usw_queue queue, const usw_scan_args *args, size_t *bytes);
USW_API usw_status usw_offsets_scratch(usw_queue queue, const usw_offsets_args *args,
                                       size_t *bytes);
USW_API usw_status usw_sort_scratch(usw_queue queue, const usw_sort_args *args, size_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
