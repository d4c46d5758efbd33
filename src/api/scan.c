/* usw_scan: from arguments to a job. */
#include "algebra/operators.h"

#include "api/scan.h"

extern const cpu_algorithm cpu_scan;
extern const cuda_algorithm cuda_scan;

static usw_status check_operator_fits(const char *field, usw_op op, usw_type type)
{
#define KINDS(name, text, kinds, words) [name] = {kinds, words},
    static const struct {
        int kinds;
        const char *words;
    } takes[] = {EACH_OPERATOR(KINDS)};
    if (takes[op].kinds >> kind_of_type(type) & 1)
        return USW_OK;
    return fail(USW_INVALID, "%s is %s, but op %s needs %s", field, type_name(type), op_name(op),
                takes[op].words);
}

static usw_status check_widens(const char *from_field, usw_type from, const char *to_field,
                               usw_type to)
{
    if (from == to || type_widens_to(from, to))
        return USW_OK;
    return fail(USW_INVALID,
                "%s is %s, but must be no narrower than %s, %s, and of the same or a later kind "
                "(bool, integer, real, complex)",
                to_field, type_name(to), from_field, type_name(from));
}

/* The argument that gave the job its `state_type`, for messages. */
static const char *state_field(const usw_scan_args *args, const scan_job *job)
{
    return args->state_type                   ? "state_type"
           : job->state_type == job->out_type ? "out_type"
                                              : "decay_type";
}

static usw_status resolve_state_type(const usw_scan_args *args, scan_job *job)
{
    usw_type state = job->out_type;
    if (args->decay) {
        job->decay_type = args->decay_type ? args->decay_type : job->out_type;
        TRY(check_type("decay_type", job->decay_type));
        if (!type_widens_to(job->decay_type, state))
            state = job->decay_type;
    }
    job->state_type = args->state_type ? args->state_type : state;
    const char *field = state_field(args, job);
    TRY(check_type(field, job->state_type));
    if (!args->map)
        TRY(check_widens("type", args->type, field, job->state_type));
    if (args->decay)
        TRY(check_widens("decay_type", job->decay_type, field, job->state_type));
    if (type_is_complex(job->state_type) && !type_is_complex(job->out_type))
        return fail(USW_INVALID, "out_type is %s, but must be complex, as %s is %s",
                    type_name(job->out_type), field, type_name(job->state_type));
    return check_operator_fits(field, args->op, job->state_type);
}

static usw_status resolve_built_in(const usw_scan_args *args, scan_job *job)
{
    if (!op_name(args->op))
        return fail(USW_INVALID, "op is %d, but must be a usw_op, such as USW_SUM", (int)args->op);
    if (!args->map)
        TRY(check_type("type", args->type));
    job->out_type = args->out_type ? args->out_type : args->type;
    TRY(check_type("out_type", job->out_type));
    bool grows = args->op == USW_SUM || args->op == USW_PRODUCT;
    if (grows && !args->out_type && !type_is_float(args->type) && type_bytes(args->type) < 4)
        return fail(USW_INVALID,
                    "out_type is not set, but op %s of %s wraps soon and must state it",
                    op_name(args->op), type_name(args->type));
    TRY(resolve_state_type(args, job));
    if (job->state_type == USW_BOOL && (grows || args->op == USW_AND || args->op == USW_OR))
        job->op = args->op == USW_SUM || args->op == USW_OR ? USW_MAX : USW_MIN;
    job->in_bytes = (size_t)type_bytes(args->type);
    job->state_bytes = (size_t)type_bytes(job->state_type);
    job->out_bytes = (size_t)type_bytes(job->out_type);
    return USW_OK;
}

static usw_status resolve_custom(const usw_scan_args *args, bool is_query, scan_job *job)
{
    static const char UNSET[] = "left unset, because custom gives the type";
    if (args->type)
        return refuse_type("type", args->type, UNSET);
    if (args->out_type)
        return refuse_type("out_type", args->out_type, UNSET);
    if (args->state_type)
        return refuse_type("state_type", args->state_type, UNSET);
    if (args->init.at && args->init.type)
        return refuse_type("init.type", args->init.type, UNSET);
    if (args->op)
        return fail(USW_INVALID, "op is %d, but must be left unset, because custom replaces it",
                    (int)args->op);
    bool lacks_start = args->exclusive && !args->init.at && !args->inits;
    if (lacks_start && args->n > 0 && !is_query)
        return fail(USW_INVALID,
                    "exclusive is set, but custom has no identity, so it needs init or inits");
    job->has_init = lacks_start && is_query;
    TRY(check_compiled(args->custom->compiled));
    TRY(check_user_type("custom's item", &args->custom->item, args->custom->body));
    job->in_bytes = job->state_bytes = job->out_bytes = args->custom->item.bytes;
    return USW_OK;
}

static usw_status resolve_map(const usw_scan_args *args, scan_job *job)
{
    const usw_map *map = args->map;
    if (!map)
        return args->map_data ? fail(USW_INVALID, "map is NULL, but map_data needs it") : USW_OK;
    if (args->type)
        return refuse_type("type", args->type, "left unset, because map gives the type of in");
    TRY(check_user_type("map's input", &map->input, map->body));
    TRY(check_user_type("map's item", &map->item, map->body));
    if (map->item.bytes != job->state_bytes)
        return fail(USW_INVALID,
                    "map's item has %zu bytes, but must be the operator's, which has %zu",
                    map->item.bytes, job->state_bytes);
    job->in_bytes = map->input.bytes;
    return USW_OK;
}

static usw_status resolve_decay(const usw_scan_args *args, bool is_query, scan_job *job)
{
    if (!args->decay && (args->decay_type || args->decay_form) && args->n > 0)
        return fail(USW_INVALID, "decay is NULL, but %s needs it",
                    args->decay_type ? "decay_type" : "decay_form");
    if (!args->decay)
        return USW_OK;
    if (job->custom || job->op != USW_SUM)
        return fail(USW_INVALID, "decay is set, but goes only with a USW_SUM of numbers");
    if ((unsigned)args->decay_form > USW_DECAY_CONSTANT)
        return fail(USW_INVALID, "decay_form is %d, but must be a usw_decay_form",
                    (int)args->decay_form);
    job->decay_form = args->decay_form;
    if (args->decay_form != USW_DECAY_CONSTANT)
        job->decay = args->decay;
    else if (!is_query)
        memcpy(job->constant_decay, args->decay, (size_t)type_bytes(job->decay_type));
    return USW_OK;
}

/* As in C, -1 may stand for all ones, so a value may fit as either signed or unsigned. */
static usw_status check_init_fits(const void *value, usw_type from, const char *field, usw_type to)
{
    uint64_t bits = read_integer(value, from, 0);
    uint64_t greatest = to == USW_BOOL ? 1 : low_bits(8 * type_bytes(to));
    bool negative = type_is_signed(from) && (int64_t)bits < 0;
    if (negative ? ~bits <= greatest / 2 : bits <= greatest)
        return USW_OK;
    return fail(USW_INVALID, "init is %s%" PRIu64 ", but must fit %s, %s", negative ? "-" : "",
                negative ? -bits : bits, field, type_name(to));
}

static usw_status resolve_init(const usw_scan_args *args, scan_job *job)
{
    usw_scalar init = args->init;
    if (!init.at) {
        if (!args->custom)
            write_identity(job->init, job->op, job->state_type);
        return USW_OK;
    }
    if (args->inits)
        return fail(USW_INVALID, "init and inits are both set, but a scan takes only one of them");
    job->has_init = true;
    usw_type from = init.type ? init.type : job->state_type, to = job->state_type;
    if (from == to) {
        memcpy(job->init, init.at, job->state_bytes);
        return USW_OK;
    }
    TRY(check_type("init.type", from));
    if (type_is_float(from) && kind_of_type(from) > kind_of_type(to))
        return fail(USW_INVALID, "init.type is %s, but must be of a kind that %s, %s, holds",
                    type_name(from), state_field(args, job), type_name(to));
    alignas(16) unsigned char value[16];
    memcpy(value, init.at, (size_t)type_bytes(from));
    if (!type_is_float(to))
        TRY(check_init_fits(value, from, state_field(args, job), to));
    convert_item(job->init, to, 0, value, from, 0);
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
    usw_cut cut = job->segments.cut;
    if ((cut == USW_BY_KEYS || cut == USW_BY_RANGES) &&
        (job->inits || job->totals || job->columns > 1))
        return fail(USW_INVALID,
                    "%s is set, but goes with a whole array, rows or offsets, not with %s",
                    job->inits    ? "inits"
                    : job->totals ? "totals"
                                  : "columns",
                    cut == USW_BY_KEYS ? "keys" : "ranges");
    return USW_OK;
}

usw_status resolve_scan(const usw_scan_args *args, bool is_query, scan_job *job)
{
    /* Field by field, or gcc would first clear them all with a slow string instruction. */
    job->in = is_query && !args->map ? or_placeholder(args->in) : args->in;
    job->out = is_query && !args->totals ? or_placeholder(args->out) : args->out;
    job->n = args->n;
    job->columns = args->columns ? args->columns : 1;
    job->type = args->type;
    job->state_type = job->out_type = job->decay_type = USW_NO_TYPE;
    job->op = args->op;
    job->custom = args->custom;
    job->map = args->map;
    job->map_data = args->map_data;
    job->exclusive = args->exclusive;
    job->reverse = args->reverse;
    job->has_init = false;
    memset(job->init, 0, sizeof job->init);
    job->inits = args->inits;
    job->totals = args->totals;
    job->decay = NULL;
    job->decay_form = USW_DECAY_PER_VALUE;
    job->live = args->live;
    job->scratch = args->scratch;
    job->stage = STAGE_VALUES;
    job->total = job->nonzero = NULL;
    TRY(check_count("n", args->n));
    TRY(check_count("columns", args->columns));
    TRY(args->custom ? resolve_custom(args, is_query, job) : resolve_built_in(args, job));
    TRY(resolve_map(args, job));
    TRY(resolve_init(args, job));
    TRY(resolve_decay(args, is_query, job));
    TRY(resolve_unpadded_segments(&args->segments, args->n, &job->segments));
    TRY(check_product("n", job->n, job->columns));
    return check_product("segments.count", job->segments.count, job->columns);
}

static usw_status make_job(const void *args, bool is_query, any_job *made)
{
    TRY(resolve_scan(args, is_query, &made->scan));
    return check_form(&made->scan);
}

static int64_t decay_count(const scan_job *job)
{
    if (job->decay_form == USW_DECAY_PER_VALUE || job->n == 0)
        return job->n * job->columns;
    return job->decay_form == USW_DECAY_PER_COLUMN ? job->columns : 1;
}

usw_status list_scan_arrays(const any_job *made, footprint *arrays)
{
    const scan_job *job = &made->scan;
    const usw_segments *segments = &job->segments;
    int64_t values = job->n * job->columns, starts = segments->count * job->columns;
    const usw_type_text *item = job->custom ? &job->custom->item : NULL;
    item_shape in = shape_of_input(job), state = shape_of_state(job);
    item_shape out = shape_of(item, job->out_type);
    span_set under_out = 0, under_totals = 0;
    if (job->in || !job->map)
        TRY(add_replaceable_input(arrays, (array){"in", &job->in, values, in}, out.bytes,
                                  &under_out));
    if (segments->cut == USW_BY_KEYS && (segments->keys || !is_compiled(job->custom))) {
        item_shape key =
            shape_of(segments->equality ? &segments->equality->key : NULL, segments->type);
        TRY(add_replaceable_input(arrays, (array){"segments.keys", &segments->keys, job->n, key},
                                  out.bytes, &under_out));
    }
    if (job->inits)
        TRY(add_replaceable_input(arrays, (array){"inits", &job->inits, starts, state}, state.bytes,
                                  &under_totals));
    if (job->decay)
        TRY(add_input(arrays, (array){"decay", &job->decay, decay_count(job),
                                      shape_of_type(job->decay_type)}));
    TRY(add_map_data(arrays, job));
    TRY(add_segment_bounds(arrays, segments, job->n > 0 || job->totals));
    TRY(add_live(arrays, &job->live));
    if (job->out || !(job->totals || is_compiled(job->custom) || job->stage == STAGE_ADJOINT))
        TRY(add_output(arrays, (array){"out", &job->out, values, out}, under_out));
    if (job->totals)
        TRY(add_output(arrays, (array){"totals", &job->totals, starts, state}, under_totals));
    return USW_OK;
}

static const algorithm SCAN = {CALL_SCAN, make_job, list_scan_arrays, &cpu_scan,
                               IF_CUDA(&cuda_scan)};
DEFINE_CALLS(usw_scan, SCAN)
