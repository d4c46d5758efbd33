#include "cuda/backend.h"
#include "cuda/layout/args.h"
#include "cuda/runtime/call.h"

typedef struct {
    common_job common; /* all zero, as these kernels meet no fault */
    const char *entry;
    launch_shape shape;
    const void *args;
} layout_job;

static usw_status enqueue(cuda_call *call, const void *given)
{
    const layout_job *job = given;
    kernel_recipe kernel = {.source = "layout/layout.cu", .entry = job->entry};
    return cuda_launch(call, &kernel, job->shape, job->args);
}

/* `target` tells which GPU is meant. */
static usw_status launch(usw_queue queue, call_name call, const void *target, layout_job job)
{
    static const cuda_algorithm algorithm = {.enqueue = enqueue};
    footprint arrays = {.spans = {{.field = "out", .at = target, .bytes = 1, .written = true}},
                        .count = 1};
    job.shape.threads = LAYOUT_THREADS;
    return cuda_run(queue, call, &arrays, &algorithm, &job);
}

/* Doubles the tile's side along an axis that it does not span yet. */
static bool widen(tiled_axis *axis)
{
    bool has_more = axis->side > 1 << axis->bits;
    axis->bits += has_more;
    return has_more;
}

usw_status cuda_transpose(usw_queue queue, const transposition *job)
{
    const int64_t item = job->item_bytes;
    const uintptr_t sizes =
        item | (uintptr_t)job->to.at | (uintptr_t)job->from.at | sizeof(uint64_t);
    const int word = (int)(sizes & -sizes);
    transpose_args args = {
        .to = job->to.at,
        job->from.at,
        word,
        {[AXIS_WORD] = {.side = item / word, .to = word, .from = word},
         [AXIS_COLUMN] = {.side = job->columns, .to = job->to.pitch, .from = item},
         [AXIS_ROW] = {.side = job->rows, .to = item, .from = job->from.pitch},
         [AXIS_SHEET] = {
             .side = job->sheets, .to = job->to.sheet_pitch, .from = job->from.sheet_pitch}}};
    /* A tile takes whole items, and is then as square as the sheets allow. */
    tiled_axis *axes = args.axes, *rows = &axes[AXIS_ROW], *columns = &axes[AXIS_COLUMN];
    for (int bit = 0; bit < COPY_TILE_BITS; bit++)
        if (!widen(&axes[AXIS_WORD]) && !widen(bit % 2 ? rows : columns) &&
            !widen(bit % 2 ? columns : rows))
            axes[AXIS_SHEET].bits++;
    for (int in_target = 0; in_target < 2; in_target++)
        for (int i = 0; i < THREAD_WORDS; i++)
            args.steps[in_target][i] = place_of(&args, i * LAYOUT_THREADS, in_target);
    launch_shape shape = {1, .shared_bytes = (size_t)word * slot_of(COPY_TILE_WORDS)};
    for (tiled_axis *axis = axes; axis < axes + COPY_AXES; axis++)
        shape.blocks *= axis->tiles = (uint32_t)usw_div_ceil(axis->side, (int64_t)1 << axis->bits);
    return launch(queue, CALL_SORT, job->to.at, (layout_job){.entry = "transpose", shape, &args});
}

usw_status cuda_repeat_cut(usw_queue queue, const repeated_cut *cut)
{
    launch_shape shape = {.blocks = usw_div_ceil(cut->lines * cut->line.count, LAYOUT_THREADS)};
    return launch(queue, cut->line.call, cut->begins,
                  (layout_job){.entry = "repeat_cut", shape, cut});
}

usw_status cuda_wrap_indices(usw_queue queue, void *indices, usw_type type, int64_t count,
                             int64_t length)
{
    wrap_args args = {indices, type, (uint32_t)count, (uint32_t)length};
    launch_shape shape = {.blocks = usw_div_ceil(count, COPY_TILE_WORDS)};
    return launch(queue, CALL_SORT, indices, (layout_job){.entry = "wrap_indices", shape, &args});
}

usw_status cuda_spread(usw_queue queue, const spread_job *job)
{
    const int word = (job->row_bytes | (uintptr_t)job->to | (uintptr_t)job->from) % 4 ? 2 : 4;
    const int64_t row_words = job->row_bytes / word;
    const int64_t tiles = usw_div_ceil(job->cut.n * row_words, SPREAD_TILE_WORDS);
    spread_args args = {job->to, job->from, job->cut, row_words, word, (uint32_t)tiles};
    launch_shape shape = {job->lines * tiles,
                          .shared_bytes =
                              (size_t)(SPREAD_TILE_WORDS / row_words + 2) * sizeof(int64_t)};
    return launch(queue, CALL_REDUCE, job->to, (layout_job){.entry = "spread", shape, &args});
}
