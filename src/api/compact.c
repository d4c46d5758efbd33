/* usw_select and usw_runs: from arguments to a compaction. */
#include <upsweep/math.h>

#include "api/scan.h"

extern const cpu_algorithm cpu_compact;
extern const cuda_algorithm cuda_compact;

/* The job has its n, and its outputs. */
static usw_status resolve_outputs(compact_job *job, const usw_segments *given, usw_type index_type)
{
    int64_t n = job->values.n;
    usw_cut cut = given->cut;
    TRY(check_count("n", n));
    TRY(check_count("capacity", job->capacity));
    job->capacity = job->capacity ? usw_min(job->capacity, n) : n;
    TRY(resolve_unpadded_segments(given, n, &job->values.segments));
    if (cut == USW_BY_RANGES || cut == USW_BY_KEYS)
        return fail(USW_INVALID, "segments are %s, but %s takes a whole array, rows or offsets",
                    cut == USW_BY_KEYS ? "keys" : "ranges", call_text(job->call));
    if (job->segment_offsets_out && cut == USW_WHOLE)
        return fail(USW_INVALID, "segment_offsets_out is set, but goes only with rows or offsets");
    if (!index_type && job->segment_offsets_out && !job->indices_out && !job->lengths_out)
        index_type = given->type;
    job->index_bytes = (size_t)type_bytes(index_type);
    bool reaches_n = job->call == CALL_RUNS || job->segment_offsets_out;
    if (job->indices_out || job->lengths_out || job->segment_offsets_out)
        return check_indices_fit(index_type, n - !reaches_n);
    return index_type ? check_index_type("index_type", index_type) : USW_OK;
}

static usw_status make_select(const void *given, bool is_query, any_job *made)
{
    const usw_select_args *args = given;
    compact_job *job = &made->compact;
    *job = (compact_job){.values = {.n = args->n, .live = args->live, .scratch = args->scratch},
                         .call = CALL_SELECT,
                         .in = args->in,
                         .flags = args->flags,
                         .mark_type = args->flag_type,
                         .out = args->out,
                         .rejected_out = args->rejected_out,
                         .indices_out = args->indices_out,
                         .segment_offsets_out = args->segment_offsets_out,
                         .capacity = args->capacity,
                         .count = args->count,
                         .result_fits = args->result_fits};
    TRY(resolve_outputs(job, &args->segments, args->index_type));
    if (!type_bytes(args->flag_type) || type_is_complex(args->flag_type))
        return refuse_type("flag_type", args->flag_type, "USW_BOOL, an integer or a real type");
    bool moves = args->out || args->rejected_out;
    TRY(check_item_bytes("item_bytes", args->item_bytes, moves, args->n));
    job->item_bytes = moves || is_query ? args->item_bytes : 0;
    return USW_OK;
}

static usw_status resolve_keys(const usw_runs_args *args, compact_job *job)
{
    job->values.segments.equality = args->equality;
    job->item_bytes =
        args->equality ? args->equality->key.bytes : (size_t)type_bytes(args->key_type);
    if (!args->equality)
        return check_type("key_type", args->key_type);
    if (args->key_type)
        return refuse_type("key_type", args->key_type,
                           "left unset, because equality gives the type");
    TRY(check_compiled(args->equality->compiled));
    return check_user_type("equality's key", &args->equality->key, args->equality->body);
}

static usw_status make_runs(const void *given, bool is_query, any_job *made)
{
    const usw_runs_args *args = given;
    compact_job *job = &made->compact;
    *job = (compact_job){.values = {.n = args->n, .live = args->live, .scratch = args->scratch},
                         .call = CALL_RUNS,
                         .in = args->keys,
                         .mark_type = args->key_type,
                         .out = args->keys_out,
                         .indices_out = args->offsets_out,
                         .lengths_out = args->lengths_out,
                         .segment_offsets_out = args->segment_offsets_out,
                         .capacity = args->capacity,
                         .count = args->count,
                         .result_fits = args->result_fits};
    if (args->values_out || args->type || args->custom) {
        usw_scan_args values = {.in = args->values,
                                .totals = is_query || is_compiled(args->custom)
                                              ? or_placeholder(args->values_out)
                                              : args->values_out,
                                .n = args->n,
                                .type = args->type,
                                .out_type = args->out_type,
                                .op = args->op,
                                .custom = args->custom,
                                .live = args->live,
                                .scratch = args->scratch};
        TRY(resolve_scan(&values, is_query, &job->values));
    }
    TRY(resolve_outputs(job, &args->segments, args->index_type));
    return resolve_keys(args, job);
}

static usw_status add_optional_output(footprint *arrays, array output, span_set own)
{
    return start_of(output) ? add_output(arrays, output, own) : USW_OK;
}

/* `count` and `segment_offsets_out` are written even with no segments, so their one offset is
 * needed. */
static usw_status add_cut(footprint *arrays, const common_job *job)
{
    const usw_segments *segments = &job->segments;
    if (lacks_bounds(segments))
        return refuse_array((array){"segments' offsets", &segments->begins, segments->count + 1,
                                    shape_of_type(segments->type)});
    TRY(add_segment_bounds(arrays, segments, true));
    return add_live(arrays, &job->live);
}

static usw_status add_counts(footprint *arrays, const compact_job *job)
{
    item_shape index = {job->index_bytes, job->index_bytes};
    TRY(add_optional_output(arrays, (array){"count", &job->count, 1, shape_of_type(USW_I64)}, 0));
    return add_optional_output(arrays,
                               (array){"segment_offsets_out", &job->segment_offsets_out,
                                       job->values.segments.count + 1, index},
                               0);
}

/* The results for which the outputs are known to have room. */
static int64_t known_room(const compact_job *job, footprint *arrays)
{
    arrays->partial |= job->result_fits;
    return job->result_fits ? 0 : job->capacity;
}

static usw_status list_select(const any_job *made, footprint *arrays)
{
    const compact_job *job = &made->compact;
    int64_t n = made->common.n, room = known_room(job, arrays);
    item_shape item = {job->item_bytes, 1}, index = {job->index_bytes, job->index_bytes};
    span_set own = 0;
    if (item.bytes)
        TRY(add_replaceable_input(arrays, (array){"in", &job->in, n, item}, item.bytes, &own));
    TRY(add_replaceable_input(arrays,
                              (array){"flags", &job->flags, n, shape_of_type(job->mark_type)},
                              job->flags == job->in ? item.bytes : 0, &own));
    TRY(add_cut(arrays, &made->common));
    TRY(add_optional_output(arrays, (array){"out", &job->out, room, item}, own));
    TRY(add_optional_output(arrays, (array){"rejected_out", &job->rejected_out, n, item}, own));
    TRY(add_optional_output(arrays, (array){"indices_out", &job->indices_out, room, index}, 0));
    return add_counts(arrays, job);
}

static usw_status list_runs(const any_job *made, footprint *arrays)
{
    const compact_job *job = &made->compact;
    const scan_job *values = &job->values;
    const usw_equality *equality = values->segments.equality;
    int64_t room = known_room(job, arrays);
    item_shape key = shape_of(equality ? &equality->key : NULL, job->mark_type);
    item_shape index = {job->index_bytes, job->index_bytes};
    span_set own = 0;
    if (equality && equality->compiled) { /* any other array is behind an iterator */
        arrays->partial = true;
        return add_input(arrays, (array){"keys", &job->in, job->in ? values->n : 0, key});
    }
    TRY(add_replaceable_input(arrays, (array){"keys", &job->in, values->n, key}, key.bytes, &own));
    if (values->totals)
        TRY(add_input(arrays, (array){"values", &values->in, values->n, shape_of_input(values)}));
    TRY(add_cut(arrays, &made->common));
    TRY(add_optional_output(arrays, (array){"keys_out", &job->out, room, key}, own));
    TRY(add_optional_output(arrays, (array){"offsets_out", &job->indices_out, room + 1, index}, 0));
    TRY(add_optional_output(arrays, (array){"lengths_out", &job->lengths_out, room, index}, 0));
    TRY(add_optional_output(
        arrays, (array){"values_out", &values->totals, room, shape_of_state(values)}, 0));
    return add_counts(arrays, job);
}

static const algorithm SELECT = {CALL_SELECT, make_select, list_select, &cpu_compact,
                                 IF_CUDA(&cuda_compact)};
static const algorithm RUNS = {CALL_RUNS, make_runs, list_runs, &cpu_compact,
                               IF_CUDA(&cuda_compact)};
DEFINE_CALLS(usw_select, SELECT)
DEFINE_CALLS(usw_runs, RUNS)
