/* scan_adjoint: from arguments to a recurrence with one more output. */
#include "api/adjoint.h"

#include "api/scan.h"

extern const cuda_algorithm cuda_scan;

static usw_status make_job(const void *given, bool is_query, any_job *made)
{
    const scan_adjoint_args *args = given;
    bool widens = args->state_type == USW_F32 && type_bytes(args->type) == 2;
    if (!type_is_real(args->type) || (args->state_type != args->type && !widens))
        return refuse_type("type", args->type, "a real type that state_type fits");
    if (args->segments.cut == USW_BY_KEYS || args->segments.cut == USW_BY_RANGES)
        return fail(USW_INVALID, "segments are keys or ranges, but an adjoint takes neither");
    usw_scan_args scan = {.in = args->in,
                          .out = args->out,
                          .n = args->n,
                          .type = args->type,
                          .reverse = args->reverse,
                          .exclusive = args->exclusive,
                          .inits = args->inits,
                          .totals = args->totals,
                          .decay = args->n ? args->decay : or_placeholder(NULL),
                          .segments = args->segments,
                          .columns = args->columns,
                          .scratch = args->scratch,
                          .state_type = args->state_type};
    if (args->out && args->out == args->in && args->n > 0)
        return fail(USW_INVALID, "out is in, but an adjoint does not work in place");
    scan_job *job = &made->scan;
    TRY(resolve_scan(&scan, is_query, job));
    job->stage = STAGE_ADJOINT;
    job->adjoint = (adjoint_arrays){args->states, args->starts, args->decay_out};
    return USW_OK;
}

static usw_status list_arrays(const any_job *made, footprint *arrays)
{
    const scan_job *job = &made->scan;
    const adjoint_arrays *own = &job->adjoint;
    int64_t values = job->n * job->columns;
    int64_t starts = own->starts ? job->segments.count * job->columns : 0;
    TRY(add_input(arrays, (array){"states", &own->states, values, shape_of_type(job->type)}));
    TRY(add_input(arrays, (array){"starts", &own->starts, starts, shape_of_state(job)}));
    TRY(list_scan_arrays(made, arrays));
    return add_output(arrays,
                      (array){"decay_out", &own->decay_out, values, shape_of_type(job->type)}, 0);
}

static const algorithm ADJOINT = {CALL_SCAN, make_job, list_arrays, NULL, IF_CUDA(&cuda_scan)};

static usw_status check_on_gpu(usw_queue queue)
{
    return queue.kind == USW_QUEUE_CUDA ? USW_OK
                                        : fail(USW_INVALID, "an adjoint needs a CUDA queue");
}

usw_status scan_adjoint(usw_queue queue, const scan_adjoint_args *args)
{
    TRY(check_on_gpu(queue));
    return dispatch_call(&ADJOINT, queue, args);
}

usw_status scan_adjoint_scratch(usw_queue queue, const scan_adjoint_args *args, size_t *bytes)
{
    TRY(check_on_gpu(queue));
    return dispatch_query(&ADJOINT, queue, args, bytes);
}
