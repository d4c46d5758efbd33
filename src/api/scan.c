/* usw_scan: from arguments to a job. */
#include "algebra/operators.h"
#include "api/check.h"

typedef struct {
    item_shape in, out;
} scan_items;

static const char *op_name(usw_op op)
{
    static const char *const names[] = {"USW_SUM", "USW_PRODUCT", "USW_MIN", "USW_MAX",
                                        "USW_AND", "USW_OR",      "USW_XOR", "USW_LOGSUMEXP"};
    return names[op];
}

/* Each kind converts to the later ones, and to no earlier one. */
static int kind_of_type(usw_type type)
{
    return (type > USW_BOOL) + (type > USW_U64) + (type > USW_F64);
}

static usw_status check_operator_fits(usw_op op, usw_type type)
{
    const char *needs = NULL;
    if ((op == USW_MIN || op == USW_MAX) && type_is_complex(type))
        needs = "a type that has an order";
    else if ((op == USW_AND || op == USW_OR || op == USW_XOR) && type > USW_U64)
        needs = "USW_BOOL or an integer type";
    else if (op == USW_LOGSUMEXP && !type_is_real(type))
        needs = "a real type";
    if (needs)
        return fail(USW_INVALID, "out_type is %s, but op %s needs %s", type_name(type), op_name(op),
                    needs);
    return USW_OK;
}

static usw_status check_conversion(const usw_scan_args *args)
{
    usw_type from = args->type, to = args->out_type;
    if (!to && from <= USW_U16 && (args->op == USW_SUM || args->op == USW_PRODUCT))
        return fail(USW_INVALID,
                    "out_type is not set, but op %s of %s wraps soon and must state it",
                    op_name(args->op), type_name(from));
    if (!to || to == from)
        return USW_OK;
    /* An alignment is the size of one real or integer part. */
    if (kind_of_type(to) < kind_of_type(from) ||
        shape_of_type(to).alignment < shape_of_type(from).alignment)
        return fail(USW_INVALID,
                    "out_type is %s, but must be no narrower than type, %s, and of the same or a "
                    "later kind (bool, integer, real, complex)",
                    type_name(to), type_name(from));
    return USW_OK;
}

static usw_status resolve_built_in(const usw_scan_args *args, scan_job *job, scan_items *items)
{
    if ((unsigned)args->op > USW_LOGSUMEXP)
        return fail(USW_INVALID, "op is %d, but must be one of USW_SUM to USW_LOGSUMEXP",
                    (int)args->op);
    if (!args->map)
        TRY(check_type("type", args->type));
    job->out_type = args->out_type ? args->out_type : args->type;
    TRY(check_type("out_type", job->out_type));
    if (!args->map)
        TRY(check_conversion(args));
    TRY(check_operator_fits(args->op, job->out_type));
    if (job->out_type == USW_BOOL && args->op <= USW_PRODUCT)
        job->op = args->op == USW_SUM ? USW_MAX : USW_MIN;
    *items = (scan_items){shape_of_type(args->type), shape_of_type(job->out_type)};
    return USW_OK;
}

static usw_status resolve_custom(const usw_scan_args *args, scan_items *items)
{
    if (args->type)
        return refuse_type("type", args->type, "left unset, because custom gives the type");
    if (args->out_type)
        return refuse_type("out_type", args->out_type, "left unset, because custom gives the type");
    if (args->op)
        return fail(USW_INVALID, "op is %d, but must be left unset, because custom replaces it",
                    (int)args->op);
    if (args->exclusive && !args->init.at && !args->inits && args->n > 0)
        return fail(USW_INVALID,
                    "exclusive is set, but custom has no identity, so it needs init or inits");
    TRY(check_user_type("custom's item", &args->custom->item, args->custom->body, &items->out));
    items->in = items->out;
    return USW_OK;
}

static usw_status resolve_map(const usw_scan_args *args, scan_items *items)
{
    const usw_map *map = args->map;
    if (!map)
        return args->map_data ? fail(USW_INVALID, "map is NULL, but map_data needs it") : USW_OK;
    if (args->type)
        return refuse_type("type", args->type, "left unset, because map gives the type of in");
    item_shape made;
    TRY(check_user_type("map's input", &map->input, map->body, &items->in));
    TRY(check_user_type("map's item", &map->item, map->body, &made));
    if (made.bytes != items->out.bytes)
        return fail(USW_INVALID, "map's item has %zu bytes, but must be the scan's, which has %zu",
                    made.bytes, items->out.bytes);
    return USW_OK;
}

/* As in C, -1 may stand for all ones, so a value may fit as either signed or unsigned. */
static usw_status check_init_fits(const void *value, usw_type from, usw_type to)
{
    uint64_t bits = read_integer(value, from, 0);
    uint64_t greatest = to == USW_BOOL ? 1 : low_bits(8 * type_bytes(to));
    bool negative = type_is_signed(from) && (int64_t)bits < 0;
    if (negative ? ~bits <= greatest / 2 : bits <= greatest)
        return USW_OK;
    return fail(USW_INVALID, "init is %s%" PRIu64 ", but must fit out_type, %s",
                negative ? "-" : "", negative ? -bits : bits, type_name(to));
}

static usw_status resolve_init(const usw_scan_args *args, scan_job *job)
{
    usw_scalar init = args->init;
    if (!init.at) {
        if (!args->custom)
            write_identity(job->init, job->op, job->out_type);
        return USW_OK;
    }
    if (args->inits)
        return fail(USW_INVALID, "init and inits are both set, but a scan takes only one of them");
    job->has_init = true;
    if (!init.type || init.type == job->out_type) {
        memcpy(job->init, init.at, job->out_bytes);
        return USW_OK;
    }
    if (args->custom)
        return refuse_type("init.type", init.type, "left unset, because custom gives the type");
    TRY(check_type("init.type", init.type));
    if (init.type > USW_U64 && kind_of_type(init.type) > kind_of_type(job->out_type))
        return fail(USW_INVALID, "init.type is %s, but must be of a kind that out_type, %s, holds",
                    type_name(init.type), type_name(job->out_type));
    alignas(16) unsigned char value[16];
    memcpy(value, init.at, (size_t)type_bytes(init.type));
    if (job->out_type <= USW_U64)
        TRY(check_init_fits(value, init.type, job->out_type));
    convert_item(job->init, job->out_type, 0, value, init.type, 0);
    return USW_OK;
}

static usw_status check_product(const char *field, int64_t count, int64_t columns)
{
    int64_t product;
    if (__builtin_mul_overflow(count, columns, &product) || product > USW_MAX_COUNT)
        return fail(USW_INVALID,
                    "%s is %" PRId64 " and columns is %" PRId64
                    ", but their product must be at most 2^40",
                    field, count, columns);
    return USW_OK;
}

static usw_status check_form(const scan_job *job)
{
    TRY(check_product("n", job->n, job->columns));
    TRY(check_product("segments.count", job->segments.count, job->columns));
    usw_cut cut = job->segments.cut;
    if ((cut == USW_BY_KEYS || cut == USW_BY_RANGES) &&
        (job->inits || job->totals || job->columns > 1))
        return fail(USW_INVALID,
                    "%s is set, but goes with a whole array, rows or offsets, not with %s",
                    job->inits    ? "inits"
                    : job->totals ? "totals"
                                  : "columns",
                    cut == USW_BY_KEYS ? "keys" : "ranges");
    if (job->decay && (job->custom || job->op != USW_SUM))
        return fail(USW_INVALID, "decay is set, but goes only with a USW_SUM of numbers");
    return USW_OK;
}

static usw_status make_job(const usw_scan_args *args, request *work, scan_items *items)
{
    scan_job *job = &work->scan;
    work->call = CALL_SCAN;
    /* Field by field, or gcc would first clear them all with a slow string instruction. */
    job->in = args->in;
    job->out = args->out;
    job->n = args->n;
    job->columns = args->columns ? args->columns : 1;
    job->type = args->type;
    job->out_type = USW_NO_TYPE;
    job->op = args->op;
    job->custom = args->custom;
    job->map = args->map;
    job->map_data = args->map_data;
    job->exclusive = args->exclusive;
    job->reverse = args->reverse;
    job->has_init = job->checked = false;
    memset(job->init, 0, sizeof job->init);
    job->inits = args->inits;
    job->totals = args->totals;
    job->decay = args->decay;
    job->live = args->live;
    job->scratch = args->scratch;
    job->total = job->nonzero = NULL;
    TRY(check_count("n", args->n));
    TRY(check_count("columns", args->columns));
    TRY(args->custom ? resolve_custom(args, items) : resolve_built_in(args, job, items));
    TRY(resolve_map(args, items));
    job->in_bytes = items->in.bytes;
    job->out_bytes = items->out.bytes;
    TRY(resolve_init(args, job));
    TRY(resolve_segments(&args->segments, args->n, &job->segments));
    return check_form(job);
}

static item_shape shape_of_keys(const usw_segments *segments)
{
    const usw_equality *equality = segments->equality;
    return equality ? (item_shape){equality->key.bytes, equality->key.alignment}
                    : shape_of_type(segments->type);
}

static usw_status list_arrays(const scan_job *job, const scan_items *items, footprint *arrays)
{
    const usw_segments *segments = &job->segments;
    int64_t values = job->n * job->columns, starts = segments->count * job->columns;
    size_t bytes = items->out.bytes;
    span_set under_out = 0, under_totals = 0;
    arrays->count = 0;
    if (job->in || !job->map)
        TRY(add_replaceable_input(arrays, (array){"in", job->in, values, items->in}, bytes,
                                  &under_out));
    if (segments->cut == USW_BY_KEYS)
        TRY(add_replaceable_input(
            arrays, (array){"segments.keys", segments->keys, job->n, shape_of_keys(segments)},
            bytes, &under_out));
    if (job->inits)
        TRY(add_replaceable_input(arrays, (array){"inits", job->inits, starts, items->out}, bytes,
                                  &under_totals));
    if (job->decay)
        TRY(add_input(arrays, (array){"decay", job->decay, values, items->out}));
    if (job->map_data) /* only the map knows how much of it there is */
        TRY(add_input(arrays, (array){"map_data", job->map_data, job->n > 0, {1, 1}}));
    TRY(add_segment_bounds(arrays, segments, job->n > 0 || job->totals));
    TRY(add_live(arrays, job->live));
    if (job->out || !job->totals)
        TRY(add_output(arrays, (array){"out", job->out, values, items->out}, under_out));
    if (job->totals)
        TRY(add_output(arrays, (array){"totals", job->totals, starts, items->out}, under_totals));
    return add_scratch(arrays, job->scratch);
}

static usw_status make_request(const usw_scan_args *args, request *work)
{
    scan_items items;
    TRY(check_given(args));
    TRY(make_job(args, work, &items));
    return list_arrays(&work->scan, &items, &work->arrays);
}

usw_status usw_scan(usw_queue queue, const usw_scan_args *args)
{
    request work;
    TRY(make_request(args, &work));
    return submit(queue, &work);
}

usw_status usw_scan_validate(usw_queue queue, const usw_scan_args *args)
{
    request work;
    TRY(make_request(args, &work));
    return validate(queue, &work);
}

usw_status usw_scan_scratch(usw_queue queue, const usw_scan_args *args, size_t *bytes)
{
    TRY(check_given(args));
    usw_scan_args assumed = *args;
    if (!args->map)
        assumed.in = or_placeholder(args->in);
    if (!args->totals)
        assumed.out = or_placeholder(args->out);
    if (args->custom && args->exclusive && !args->init.at && !args->inits)
        assumed.init = (usw_scalar){.at = or_placeholder(NULL)};
    request work;
    scan_items items;
    TRY(make_job(&assumed, &work, &items));
    return measure_scratch(queue, &work, bytes);
}
