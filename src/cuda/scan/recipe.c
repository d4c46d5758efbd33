#include "cuda/scan/recipe.h"

#include <stdio.h>

#include <upsweep/math.h>

#include "algebra/operators.h"

static bool is_float_product(const scan_job *job)
{
    return job->op == USW_PRODUCT && type_is_float(job->state_type);
}

/* Integers of one size share a kernel, and so do the ordered keys of any type. */
static const char *state_definition(const scan_job *job)
{
#define UNSIGNED(name, c_type, text, kind, is_signed)                                              \
    [2 * sizeof(c_type) + (is_signed)] = "INTEGER=" #name,
#define REAL(name, ...) [name] = "REAL=" #name,
#define COMPLEX(name, ...) [name] = "COMPLEX=" #name,
    static const char *const integers[] = {EACH_INTEGER_TYPE(UNSIGNED)};
    static const char *const floats[] = {EACH_REAL_TYPE(REAL) EACH_COMPLEX_TYPE(COMPLEX)};
    return is_extreme(job) || !type_is_float(job->state_type) ? integers[2 * job->state_bytes]
                                                              : floats[job->state_type];
}

static const char *operator_definition(const scan_job *job)
{
#define OPERATOR(name, ...) [name] = "OPERATOR=" #name,
    static const char *const names[] = {EACH_OPERATOR(OPERATOR)};
    if (job->decay_type)
        return "RECURRENCE=1";
    return is_extreme(job)         ? "EXTREME=1"
           : is_float_product(job) ? "FLOAT_PRODUCT=1"
                                   : names[job->op];
}

static bool has_user_code(const scan_job *job)
{
    return job->custom || job->map || job->segments.equality;
}

/* A sum, minimum or maximum of integers or reals. */
static bool is_common(const scan_job *job)
{
    return !job->decay_type &&
           (is_extreme(job) || (job->op == USW_SUM && !type_is_complex(job->state_type)));
}

static bool is_scaled_real(const scan_job *job)
{
    return (job->decay_type || job->op == USW_PRODUCT) && type_is_real(job->state_type);
}

/* One whole column is the commonest scan. Leaving the segments out of the kernel makes a long
 * product or recurrence up to a sixth quicker. */
static bool has_whole_kernel(const scan_job *job, bool light)
{
    return job->segments.cut == USW_WHOLE && job->columns == 1 &&
           (is_common(job) || (is_scaled_real(job) && !light && job->stage != STAGE_ADJOINT));
}

bool has_light_kernel(const scan_job *job)
{
    return has_user_code(job) || is_common(job) ||
           (job->state_type == USW_F32 && job->stage != STAGE_ADJOINT);
}

void define(scan_kernel *kernel, const char *definition)
{
    kernel->recipe.definitions[kernel->definitions++] = definition;
}

static void define_size(scan_kernel *kernel, const char *name, size_t bytes)
{
    char *definition = kernel->sizes[kernel->definitions];
    (void)snprintf(definition, SIZE_DEFINITION_BYTES, "%s=%zu", name, bytes);
    define(kernel, definition);
}

static void add_text(scan_kernel *kernel, const char *name, const char *text)
{
    kernel->recipe.user_texts[kernel->texts].name = name;
    kernel->recipe.user_texts[kernel->texts++].text = text;
}

void open_recipe(scan_kernel *kernel, const char *source, const char *entry)
{
    kernel->recipe = (kernel_recipe){.source = source, .entry = entry};
    kernel->definitions = kernel->texts = 0;
}

void define_algebra(scan_kernel *kernel, const scan_job *job)
{
    if (job->custom) {
        kernel->recipe.compiled = job->custom->compiled;
        define_size(kernel, "ITEM_USER", job->custom->item.bytes);
        add_text(kernel, "operator_item", job->custom->item.text);
        add_text(kernel, "operator_body", job->custom->body);
    } else {
        define(kernel, state_definition(job));
        define(kernel, operator_definition(job));
    }
}

void define_map(scan_kernel *kernel, const usw_map *map)
{
    if (!map)
        return;
    define_size(kernel, "USER_MAP", map->input.bytes);
    add_text(kernel, "map_input", map->input.text);
    add_text(kernel, "map_item", map->item.text);
    add_text(kernel, "map_body", map->body);
}

void define_equality(scan_kernel *kernel, const usw_equality *equality)
{
    if (!equality)
        return;
    define_size(kernel, "USER_EQUALITY", equality->key.bytes);
    add_text(kernel, "equality_key", equality->key.text);
    add_text(kernel, "equality_body", equality->body);
}

/* All that choose_scan_kernel can add to the algebra of an operator that is not common. */
static const kernel_forms *forms_of(const scan_job *job)
{
    static const kernel_forms plain = {2, 2, {{"COLUMNS=1"}, {"COLUMNS=0", "ANY_SEGMENT_KIND=1"}}},
                              scaled = {2,
                                        3,
                                        {{"COLUMNS=1"},
                                         {"COLUMNS=0", "ANY_SEGMENT_KIND=1"},
                                         {"COLUMNS=0", "SEGMENT_KIND=USW_WHOLE"}}},
                              adjoint = {2,
                                         2,
                                         {{"COLUMNS=1", "ADJOINT=1"},
                                          {"COLUMNS=0", "ANY_SEGMENT_KIND=1", "ADJOINT=1"}}};
    return job->stage == STAGE_ADJOINT ? &adjoint : is_scaled_real(job) ? &scaled : &plain;
}

/* A user's code is compiled for the form of the call, as that is quicker. Any other
 * operator has kernels that serve many forms, and are compiled together. */
void choose_scan_kernel(const scan_job *job, bool light, scan_kernel *kernel)
{
    static const char *const kinds[] = {[USW_WHOLE] = "SEGMENT_KIND=USW_WHOLE",
                                        [USW_BY_OFFSETS] = "SEGMENT_KIND=USW_BY_OFFSETS",
                                        [USW_BY_RANGES] = "SEGMENT_KIND=USW_BY_RANGES",
                                        [USW_BY_ROWS] = "SEGMENT_KIND=USW_BY_ROWS",
                                        [USW_BY_KEYS] = "SEGMENT_KIND=USW_BY_KEYS"};
    open_recipe(kernel, light ? "scan/light.cu" : "scan/scan.cu",
                light ? "scan_light" : "scan_tiles");
    define_algebra(kernel, job);
    if (!light)
        define(kernel, job->columns > 1 ? "COLUMNS=1" : "COLUMNS=0");
    if (has_user_code(job) || has_whole_kernel(job, light))
        define(kernel, kinds[job->segments.cut]);
    else if (!is_common(job) && job->columns == 1)
        define(kernel, "ANY_SEGMENT_KIND=1");
    if (job->stage == STAGE_OFFSETS)
        define(kernel, "OFFSETS_STAGE=1");
    if (job->stage == STAGE_ADJOINT)
        define(kernel, "ADJOINT=1");
    define_map(kernel, job->map);
    if (has_user_code(job) && job->segments.cut != USW_BY_KEYS && !job->inits && !job->totals)
        define(kernel, "NO_INITS_OR_TOTALS=1");
    define_equality(kernel, job->segments.equality);
    if (!light && !has_user_code(job) && !is_common(job))
        kernel->recipe.forms = forms_of(job);
}

int scan_operand_bytes(const scan_job *job)
{
    int bytes = (int)job->state_bytes;
    return job->custom ? bytes : usw_max(bytes, 4) * (job->decay_type ? 2 : 1);
}

/* A product of floats keeps an exponent, which is an int. */
int scan_item_bytes(const scan_job *job)
{
    bool is_scaled = type_is_float(job->state_type) && (job->decay_type || job->op == USW_PRODUCT);
    return scan_operand_bytes(job) + (is_scaled ? (int)sizeof(int) : 0);
}

int scan_key_bytes(const scan_job *job)
{
    const usw_segments *segments = &job->segments;
    if (segments->cut != USW_BY_KEYS)
        return 0;
    return segments->equality ? (int)segments->equality->key.bytes : type_bytes(segments->type);
}

order_map scan_order_map(const scan_job *job)
{
    order_map map = {0};
    if (!is_extreme(job))
        return map;
    usw_type type = job->state_type;
    uint64_t all = low_bits(8 * type_bytes(type)), magnitude = all >> 1, each = UINT64_MAX / all;
    if (type_is_real(type)) {
        map.magnitude = magnitude * each;
        map.nans = (magnitude - infinity_bits(type)) * each;
    }
    uint64_t sign = type_is_real(type) || type_is_signed(type) ? all - magnitude : 0;
    map.flip = (sign ^ (job->op == USW_MIN ? all : 0)) * each;
    return map;
}

key_format scan_key_format(const usw_segments *segments)
{
    if (segments->equality)
        return (key_format){.bytes = (int)segments->equality->key.bytes, .parts = 1};
    return format_of_keys(segments->type);
}
