#include "cuda/scan/tiling.h"

#include <upsweep/math.h>

#include "cuda/scan/recipe.h"

enum { VECTOR_BYTES = 16 };

/* Each value then has an initial value beside it in shared memory. */
static bool has_starts(const scan_job *job)
{
    return job->inits && job->segments.cut != USW_WHOLE;
}

/* Where a tile's input is large enough beside it, a state has a cache line or a sector to itself,
 * so that its writer disturbs no other's readers. */
int scan_state_words(const scan_job *job)
{
    int words = usw_div_ceil(scan_item_bytes(job), 4);
    int spacing = job->state_bytes > 2 * job->in_bytes ? SCAN_SECTOR_BYTES : SCAN_LINE_BYTES;
    spacing /= has_starts(job) && job->state_bytes > job->in_bytes ? 2 : 1;
    return job->columns > 1 ? words : usw_max(words, spacing / 8);
}

static bool has_decay_plane(const scan_job *job)
{
    return job->decay_type && job->decay_form == USW_DECAY_PER_VALUE;
}

int scan_input_bytes(const scan_job *job)
{
    return (int)job->in_bytes * (job->stage == STAGE_ADJOINT ? 2 : 1) +
           (has_decay_plane(job) ? type_bytes(job->decay_type) : 0);
}

/* What one value takes in shared memory. */
static int value_bytes(const scan_job *job)
{
    return (int)job->state_bytes * (1 + has_decay_plane(job) + has_starts(job));
}

/* The greatest odd number of units that fit in `room`, or 1. */
static int odd_units(int room, int unit)
{
    return usw_max(room / unit - 1, 0) | 1;
}

/* The least odd number of units for each of `takers` that covers `work`. */
static int odd_share(int64_t work, int64_t takers, int most)
{
    return (int)usw_min(usw_div_ceil(work, takers) | 1, most);
}

/* A thread reads values a vector at a time if their size divides one. */
static int pack_values(const scan_job *job)
{
    return VECTOR_BYTES % job->state_bytes ? 1 : VECTOR_BYTES / (int)job->state_bytes;
}

static int most_packs_in_run(const scan_job *job)
{
    int row_bits = 8 * value_bytes(job) + (job->segments.cut == USW_BY_RANGES ? 2 : 1);
    int bytes = gathers(job->custom) ? SCAN_GATHERED_RUN_BYTES : SCAN_RUN_BYTES;
    return odd_units(8 * bytes, pack_values(job) * row_bits);
}

/* Few enough for the light kernel if they can be, or else one full wave, or else the fewest. */
static int64_t tiles_wanted(const scan_job *job, int64_t rows)
{
    if (rows * value_bytes(job) <= SCAN_ONE_TILE_BYTES)
        return 1;
    int64_t fewest =
        usw_div_ceil(rows, (int64_t)SCAN_THREADS * pack_values(job) * most_packs_in_run(job));
    return fewest <= SCAN_LIGHT_TILES ? SCAN_LIGHT_TILES : usw_max(fewest, SCAN_SPREAD_TILES);
}

static scan_tiling tile_of_runs(int run)
{
    return (scan_tiling){.rows = SCAN_THREADS * run, .width = 1, .run = run, .runs = SCAN_THREADS};
}

/* Tiles that hold whole segments need no look-back, which in a small call is worth some idle
 * threads and slightly longer runs. Bands must still start at whole vectors. */
static scan_tiling fit_to_segments(const scan_job *job, scan_tiling plain)
{
    int pack = pack_values(job);
    int most_run = usw_min(plain.run + SCAN_FITTED_PACKS * pack, pack * most_packs_in_run(job));
    int64_t unit = usw_min(job->segments.length, (int64_t)SCAN_THREADS * most_run + 1);
    while (unit % pack)
        unit *= 2;
    for (int run = plain.run; run <= most_run; run += 2 * pack) {
        scan_tiling fitted = tile_of_runs(run);
        fitted.stride = (int)usw_round_down(fitted.rows, unit);
        if ((int64_t)fitted.stride * SCAN_LIGHT_TILES >= job->n)
            return fitted;
    }
    return plain;
}

static scan_tiling tile_one_column(const scan_job *job, int64_t rows)
{
    int pack = pack_values(job);
    scan_tiling plain =
        tile_of_runs(pack * odd_share(rows, tiles_wanted(job, rows) * SCAN_THREADS * pack,
                                      most_packs_in_run(job)));
    bool may_fit = job->segments.cut == USW_BY_ROWS && rows > plain.rows && has_light_kernel(job);
    return may_fit ? fit_to_segments(job, plain) : plain;
}

/* The width of the fewest equal strips that are at most `most` wide. */
static int strip_width(const scan_job *job, int most)
{
    if (job->columns <= most)
        return (int)job->columns;
    int sector =
        SCAN_SECTOR_BYTES % job->state_bytes ? 1 : SCAN_SECTOR_BYTES / (int)job->state_bytes;
    if (most >= sector)
        most = usw_round_down(most, sector);
    int64_t strips = usw_div_ceil(job->columns, most);
    return (int)usw_min(usw_round_up(usw_div_ceil(job->columns, strips), sector), most);
}

/* A tile that holds whole segments needs no look-back, and is as wide as they let it be. Any other
 * is just tall enough that its states are small beside it. */
static scan_tiling tile_columns(const scan_job *job, int64_t rows)
{
    /* A map need not have an input. */
    int input_bytes = job->map ? (int)job->state_bytes : scan_input_bytes(job);
    int least_rows =
        SCAN_BYTES_PER_STATE_BYTE * 8 * usw_div_ceil(scan_operand_bytes(job), 4) / input_bytes;
    int most_run = odd_units(SCAN_COLUMN_RUN_BYTES, value_bytes(job));
    /* Longer runs leave room for fewer blocks, but a strip narrower than a sector is worse. */
    if (least_rows * SCAN_SECTOR_BYTES > SCAN_THREADS * most_run * (int)job->state_bytes)
        most_run = odd_units(SCAN_RUN_BYTES, value_bytes(job));
    int64_t segment_rows =
        usw_max(job->segments.cut == USW_BY_ROWS ? job->segments.length : rows, 1);
    int64_t runs = usw_div_ceil(usw_min(segment_rows, least_rows), most_run);
    int most_width = (int)usw_min(SCAN_THREADS / runs, SCAN_STRIP_BYTES / (int)job->state_bytes);

    scan_tiling tiling = {.width = strip_width(job, usw_max(most_width, 1)), .run = most_run};
    tiling.runs = SCAN_THREADS / tiling.width;
    tiling.rows = tiling.runs * tiling.run;
    if (segment_rows > tiling.rows)
        return tiling;
    int64_t spread = rows * usw_div_ceil(job->columns, tiling.width) / SCAN_SPREAD_TILES;
    int64_t wanted = usw_min(usw_min(usw_max(spread, tiling.runs), rows), tiling.rows);
    tiling.rows = (int)usw_max(usw_round_down(wanted, segment_rows), segment_rows);
    tiling.run = odd_share(tiling.rows, tiling.runs, most_run);
    return tiling;
}

bool scan_has_same_bits(usw_type from, usw_type to)
{
    return from == to
               ? from != USW_BOOL
               : type_is_integer(from) && type_is_integer(to) && type_bytes(from) == type_bytes(to);
}

/* The state's own bits. With a custom operator both types are none. */
static bool needs_no_conversion(const scan_job *job, usw_type type)
{
    return type == job->state_type || scan_has_same_bits(type, job->state_type);
}

/* An adjoint has its gradient of the decay, even if it has no `out`. */
static bool writes_items(const scan_job *job)
{
    return job->out || job->stage == STAGE_ADJOINT;
}

/* A thread is through a few rows before a block would have staged them. A warp's loads lie further
 * apart in narrow rows, so those must be fewer. */
static bool has_short_columns(const scan_job *job)
{
    int most_rows = SCAN_SHORT_COLUMN_ROWS / (job->columns < SCAN_NARROW_COLUMNS ? 4 : 1);
    return job->n > 0 && job->columns > 1 && job->segments.length <= most_rows;
}

/* In long columns a warp's loads must be neighbours, and the threads must fill the GPU. */
static bool is_walked(const scan_job *job)
{
    const usw_segments *segments = &job->segments;
    if (job->stage == STAGE_ADJOINT || !needs_no_conversion(job, job->out_type) ||
        (has_decay_plane(job) && !needs_no_conversion(job, job->decay_type)))
        return false;
    bool fills_gpu = job->columns >= 32 && segments->count * job->columns >= SCAN_WALK_COLUMNS;
    return segments->cut != USW_BY_OFFSETS && segments->length <= INT32_MAX &&
           (fills_gpu || has_short_columns(job));
}

/* The operator must be quick, and the rows whole vectors of types that the walk takes as they are.
 */
static bool is_buffered(const scan_job *job)
{
    const usw_segments *segments = &job->segments;
    bool is_half = job->decay_type && job->state_type == USW_F32 &&
                   (job->type == USW_F16 || job->type == USW_BF16);
    bool is_quick = !job->custom && !job->map && job->op != USW_LOGSUMEXP;
    bool has_its_types = writes_items(job) && job->out_type == job->type &&
                         (is_half || needs_no_conversion(job, job->type)) &&
                         job->type != USW_BOOL &&
                         (!has_decay_plane(job) || job->decay_type == job->type ||
                          job->decay_type == job->state_type);
    return is_quick && has_its_types && segments->cut != USW_BY_OFFSETS && job->columns >= 32 &&
           job->columns * job->in_bytes % VECTOR_BYTES == 0 &&
           segments->count * job->columns >= SCAN_BUFFERED_CHAINS &&
           segments->length >= SCAN_BUFFERED_LEAST_ROWS && segments->length <= INT32_MAX;
}

/* Nothing is converted, and each row is whole vectors. */
static bool is_walked_by_rows(const scan_job *job)
{
    const usw_segments *rows = &job->segments;
    usw_type type = job->state_type;
    bool has_its_types =
        type_is_real(type) && job->type == type && writes_items(job) && job->out_type == type &&
        (has_decay_plane(job) ? job->decay_type == type : job->decay_type != USW_NO_TYPE);
    if (!has_its_types || rows->cut != USW_BY_ROWS || job->columns > 1 || job->live.at ||
        rows->live_count.at)
        return false;
    int64_t row_bytes = rows->length * type_bytes(type);
    return rows->count >= SCAN_WALK_ROWS && rows->length <= INT32_MAX / 2 &&
           row_bytes % VECTOR_BYTES == 0 && row_bytes >= SCAN_ROW_RUN_VECTORS * VECTOR_BYTES;
}

/* A larger team takes longer to scan its totals, and warps that share a row wait for each other.
 * Only a row of several steps, whose loads overlap that, repays it. */
static int least_steps_for(int threads)
{
    return threads > 32 ? 4 : threads == 32 ? 2 : 1;
}

int row_team_threads(const scan_job *job)
{
    int64_t runs =
        job->segments.length * (int64_t)job->in_bytes / (SCAN_ROW_RUN_VECTORS * VECTOR_BYTES);
    int threads = 1;
    while (threads < SCAN_ROW_THREADS && 2 * threads * least_steps_for(2 * threads) <= runs)
        threads *= 2;
    return threads;
}

/* A band's rows divide SCAN_SERIAL_ROWS, and so do not affect the result. */
scan_tiling tile_buffered_walk(const scan_job *job)
{
    int64_t row_bytes = job->segments.count * job->columns * scan_input_bytes(job);
    scan_tiling tiling = {.rows = SCAN_WALK_BATCH,
                          .width = SCAN_BUFFERED_COLUMNS,
                          .strips = usw_div_ceil(job->columns, SCAN_BUFFERED_COLUMNS),
                          .walked = true,
                          .buffered = true};
    int most_rows = usw_min((int)SCAN_MOST_BAND_ROWS,
                            SCAN_MOST_BUFFER_BYTES / (tiling.width * scan_input_bytes(job)));
    while (2 * tiling.rows <= most_rows && tiling.rows * row_bytes < SCAN_BUFFERED_BYTES)
        tiling.rows *= 2;
    return tiling;
}

scan_tiling choose_tiling(const scan_job *job)
{
    int64_t rows = job->n;
    scan_tiling tiling = job->columns > 1 ? tile_columns(job, rows) : tile_one_column(job, rows);
    tiling.stride = tiling.stride ? tiling.stride : tiling.rows;
    tiling.bands = usw_max(usw_div_ceil(rows, tiling.stride), 1);
    tiling.strips = usw_div_ceil(job->columns, tiling.width);
    tiling.chained = tiling.bands > 1 && (job->segments.cut != USW_BY_ROWS ||
                                          tiling.stride % job->segments.length != 0);
    tiling.buffered = is_buffered(job);
    tiling.walked = tiling.buffered || is_walked(job);
    tiling.by_rows = is_walked_by_rows(job);
    return tiling;
}

/* Tiles grow with the input, so fewer rows can have more of them, but never more than were
 * wanted. */
int64_t most_bands_up_to(const scan_job *job)
{
    if (job->columns > 1)
        return choose_tiling(job).bands;
    int64_t tiles = usw_div_ceil(job->n, SCAN_THREADS * pack_values(job));
    return usw_max(usw_min(tiles_wanted(job, job->n), tiles), 1);
}

static int take_shared(int *used, int bytes)
{
    int start = *used;
    *used += usw_round_up(bytes, SCAN_VALUES_AT); /* the TMA's favourite alignment */
    return start;
}

size_t lay_out_shared(const scan_job *job, const scan_tiling *tiling, bool light,
                      scan_shared_layout *layout)
{
    enum { WARPS = SCAN_THREADS / 32 };
    int plane = tiling->rows * tiling->width * (int)job->state_bytes;
    int decay_bytes = has_decay_plane(job) ? plane : tiling->width * (int)job->state_bytes;
    int bit_words = usw_div_ceil(tiling->rows, 32), item_bytes = scan_item_bytes(job);
    /* An item and two flags, padded to the item's alignment, which is at most this. */
    int alignment = job->custom ? (int)job->custom->item.alignment
                                : usw_max(type_bytes(part_type(job->state_type)), 4);
    int carry_bytes = item_bytes + usw_max(alignment, 2);
    int carries = job->columns > 1 ? SCAN_THREADS + 2 * tiling->width * tiling->chained
                                   : WARPS + (light ? WARPS : 2);
    usw_cut kind = job->segments.cut;

    int used = SCAN_VALUES_AT;
    take_shared(&used, plane + SCAN_SPARE_BYTES);
    layout->decay = take_shared(&used, job->decay_type ? decay_bytes + SCAN_SPARE_BYTES : 0);
    layout->starts = take_shared(&used, has_starts(job) ? plane : 0);
    layout->heads = take_shared(&used, 4 * (bit_words + 1)) /* one may be marked past the end */;
    layout->inside = take_shared(&used, kind == USW_BY_RANGES ? 4 * (bit_words + WARPS) : 0);
    layout->firsts = take_shared(&used, kind == USW_BY_RANGES && light ? 4 * bit_words : 0);
    layout->lasts = take_shared(&used, kind == USW_BY_RANGES && light ? 4 * bit_words : 0);
    layout->carries = take_shared(&used, carries * carry_bytes);
    bool nested = !job->decay_type && job->op == USW_SUM && type_is_float(job->state_type);
    layout->lanes = take_shared(&used, nested ? SCAN_THREADS * item_bytes : 0);
    return (size_t)used;
}
