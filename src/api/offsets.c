/* usw_offsets: from arguments to a checked exclusive sum. */
#include "api/check.h"

static usw_status make_job(const usw_offsets_args *args, request *work)
{
    TRY(check_given(args));
    TRY(check_count("n", args->n));
    if (!type_is_integer(args->type) && args->type != USW_BOOL)
        return refuse_type("type", args->type, "USW_BOOL or an integer type");
    usw_type out_type = args->out_type ? args->out_type : args->type;
    TRY(check_index_type("out_type", out_type));
    if (type_bytes(out_type) < type_bytes(args->type))
        return fail(USW_INVALID, "out_type is %s, but must not be narrower than type, %s",
                    type_name(out_type), type_name(args->type));
    work->call = CALL_OFFSETS;
    work->scan = (scan_job){.in = args->counts,
                            .out = args->offsets,
                            .n = args->n,
                            .columns = 1,
                            .type = args->type,
                            .out_type = out_type,
                            .in_bytes = (size_t)type_bytes(args->type),
                            .out_bytes = (size_t)type_bytes(out_type),
                            .op = USW_SUM,
                            .exclusive = true,
                            .segments = {.count = 1, .length = args->n},
                            .live = args->live,
                            .scratch = args->scratch,
                            .checked = true,
                            .total = args->total,
                            .nonzero = args->nonzero};
    return USW_OK;
}

static usw_status list_arrays(const scan_job *job, footprint *arrays)
{
    item_shape offset = shape_of_type(job->out_type), tally = shape_of_type(USW_I64);
    span_set counts = 0;
    arrays->count = 0;
    TRY(add_replaceable_input(arrays, (array){"counts", job->in, job->n, shape_of_type(job->type)},
                              offset.bytes, &counts));
    TRY(add_live(arrays, job->live));
    if (job->out || (job->n > 0 && !job->total))
        TRY(add_output(arrays, (array){"offsets", job->out, job->n + 1, offset}, counts));
    if (job->total)
        TRY(add_output(arrays, (array){"total", job->total, 1, tally}, 0));
    if (job->nonzero)
        TRY(add_output(arrays, (array){"nonzero", job->nonzero, 1, tally}, 0));
    return add_scratch(arrays, job->scratch);
}

static usw_status make_request(const usw_offsets_args *args, request *work)
{
    TRY(make_job(args, work));
    return list_arrays(&work->scan, &work->arrays);
}

usw_status usw_offsets(usw_queue queue, const usw_offsets_args *args)
{
    request work;
    TRY(make_request(args, &work));
    return submit(queue, &work);
}

usw_status usw_offsets_validate(usw_queue queue, const usw_offsets_args *args)
{
    request work;
    TRY(make_request(args, &work));
    return validate(queue, &work);
}

usw_status usw_offsets_scratch(usw_queue queue, const usw_offsets_args *args, size_t *bytes)
{
    request work;
    TRY(make_job(args, &work));
    work.scan.in = or_placeholder(args->counts);
    work.scan.out = or_placeholder(args->offsets);
    return measure_scratch(queue, &work, bytes);
}
