/* usw_reduce: from arguments to a job. */
#include "api/scan.h"

extern const cpu_algorithm cpu_reduce;
extern const cuda_algorithm cuda_reduce;

static usw_status resolve_indices(const usw_reduce_args *args, bool is_query, reduce_job *job)
{
    const usw_segments *segments = &job->scan.segments;
    bool is_extreme = !args->custom && (args->op == USW_MIN || args->op == USW_MAX);
    bool announced = is_query && is_extreme && args->index_type;
    job->indices_out = announced ? or_placeholder(args->indices_out) : args->indices_out;
    job->index_bytes = 0;
    job->local_indices = args->local_indices;
    if (!job->indices_out) {
        if (args->local_indices && segments->count > 0)
            return fail(USW_INVALID, "indices_out is NULL, but local_indices needs it");
        return args->index_type ? check_index_type("index_type", args->index_type) : USW_OK;
    }
    if (!is_extreme)
        return fail(USW_INVALID, "indices_out is set, but goes only with op USW_MIN or USW_MAX");
    bool in_rows = args->local_indices && segments->cut == USW_BY_ROWS;
    job->index_bytes = (size_t)type_bytes(args->index_type);
    return check_indices_fit(args->index_type, (in_rows ? segments->length : args->n) - 1);
}

static usw_status make_job(const void *given, bool is_query, any_job *made)
{
    const usw_reduce_args *args = given;
    usw_scan_args scan = {.in = args->in,
                          .totals = is_query ? or_placeholder(args->out) : args->out,
                          .n = args->n,
                          .type = args->type,
                          .out_type = args->out_type,
                          .op = args->op,
                          .custom = args->custom,
                          .map = args->map,
                          .map_data = args->map_data,
                          .init = args->init,
                          .segments = args->segments,
                          .columns = args->columns,
                          .live = args->live,
                          .scratch = args->scratch};
    TRY(resolve_scan(&scan, is_query, &made->reduce.scan));
    if (args->segments.cut == USW_BY_KEYS)
        return fail(USW_INVALID, "segments are runs of keys, but those are reduced by usw_runs");
    return resolve_indices(args, is_query, &made->reduce);
}

static usw_status list_arrays(const any_job *made, footprint *arrays)
{
    const reduce_job *job = &made->reduce;
    const scan_job *scan = &job->scan;
    int64_t results = scan->segments.count * scan->columns;
    if (is_compiled(scan->custom)) /* its arrays are behind iterators */
        return USW_OK;
    if (scan->in || !scan->map)
        TRY(add_input(arrays,
                      (array){"in", &scan->in, scan->n * scan->columns, shape_of_input(scan)}));
    TRY(add_map_data(arrays, scan));
    TRY(add_segment_bounds(arrays, &scan->segments, true));
    TRY(add_live(arrays, &scan->live));
    if (scan->totals || !job->indices_out)
        TRY(add_output(arrays, (array){"out", &scan->totals, results, shape_of_state(scan)}, 0));
    item_shape index = {job->index_bytes, job->index_bytes};
    return add_output(
        arrays, (array){"indices_out", &job->indices_out, job->indices_out ? results : 0, index},
        0);
}

static const algorithm REDUCE = {CALL_REDUCE, make_job, list_arrays, &cpu_reduce,
                                 IF_CUDA(&cuda_reduce)};
DEFINE_CALLS(usw_reduce, REDUCE)
