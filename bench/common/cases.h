/* Random cases as plain data, for the sweeps on the CPU and on a GPU. */
#ifndef UPSWEEP_BENCH_CASES_H
#define UPSWEEP_BENCH_CASES_H

#include <variant>

#include "recipes.h"
#include "sort_keys.h"

enum length_law {
    EQUAL_LENGTHS,
    UNIFORM_LENGTHS,
    EXPONENTIAL,
    LOGNORMAL,
    PARETO,
    MOSTLY_EMPTY,
    LAWS
};
enum route { THROUGH_C, THROUGH_CUB, THROUGH_MUDA };
/* Keys as programs have them; see gpu/workloads.h. */
enum workload { NO_WORKLOAD, SPLATS, EMBEDDING_ROWS, EXPERTS, MORTON, MATRIX_ENTRIES, WORKLOADS };

struct cut_spec {
    int64_t n;
    usw_cut cut;
    length_law law;
    int64_t mean;        /* length, roughly; it divides n if the lengths are equal */
    usw_type type;       /* of the offsets, ranges or keys */
    bool shuffled, gaps; /* for ranges */
    int64_t live;        /* or 0 */
};

/* What every call has. A skew is the items by which an array misses its allocation's alignment. */
struct call_spec : cut_spec {
    int in_skew, out_skew;
    route through;
    bool callers_scratch; /* through C; CUB's form always has it, and MUDA's never */
    bool replayed;        /* from a graph, if the call is short enough for that to matter */
};

struct scan_spec : call_spec {
    usw_type in_type, out_type;
    usw_op op;
    int64_t columns = 1;
    bool exclusive, reverse, init, inits, totals, totals_alone, decay, in_place;
    bool as_offsets, tallies; /* the call is usw_offsets; with `total` and `nonzero` */
};

/* Its results are that scan's totals. */
struct reduce_spec : scan_spec {
    usw_type index_type; /* or none */
};

struct keys_spec : call_spec {
    usw_type key_type;
    key_kind kind;
    workload source;     /* replaces `kind` */
    usw_type index_type; /* or none */
    bool local_indices, descending;
    usw_bits bits;
};

struct sort_spec : keys_spec {
    int value_bytes;
    bool no_keys_out;
};

struct top_k_spec : keys_spec {
    int64_t k;
};

struct select_spec : call_spec {
    int item_bytes;
    usw_type flag_type, index_type;
    int kept_percent;
    int64_t streak; /* this many neighbours have the same flag */
    bool indices, rejected;
};

/* The segments, which are by keys, are the runs. */
struct runs_spec : call_spec {
    usw_type index_type, value_type; /* the second may be none */
    bool offsets, lengths;
};

using any_spec =
    std::variant<scan_spec, sort_spec, reduce_spec, select_spec, runs_spec, top_k_spec>;
static const char *const CALL_NAMES[] = {"scan", "sort", "reduce", "select", "runs", "top-k"};

struct case_range {
    int64_t least_values = 100, most_values = SHAPE_ITEMS;
    std::vector<usw_op> other_ops = {USW_MIN, USW_MAX}; /* than the sum */
};

/* Depends on nothing else, so that one case can be run again. Of every ten, three are scans
 * and three are sorts. */
any_spec draw_case(uint64_t seed, int64_t number, const case_range &range = {});

std::string describe(const scan_spec &spec);
std::string describe(const sort_spec &spec);
std::string describe(const reduce_spec &spec);
std::string describe(const select_spec &spec);
std::string describe(const runs_spec &spec);
std::string describe(const top_k_spec &spec);

shape_recipe recipe_of(const cut_spec &spec);

ANYWHERE int bytes_of(usw_type type)
{
    switch (type) {
    case USW_NO_TYPE: return 0;
    case USW_BOOL:
    case USW_I8:
    case USW_U8: return 1;
    case USW_I16:
    case USW_U16:
    case USW_F16:
    case USW_BF16: return 2;
    case USW_I32:
    case USW_U32:
    case USW_F32: return 4;
    case USW_C128: return 16;
    default: return 8;
    }
}

ANYWHERE bool is_float(usw_type type)
{
    return type >= USW_F16;
}

ANYWHERE bool is_signed_integer(usw_type type)
{
    return type == USW_I8 || type == USW_I16 || type == USW_I32 || type == USW_I64;
}

#endif
