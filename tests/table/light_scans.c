/* Scans that a GPU gives to its light kernel, whose tiles check offsets and ranges themselves. */
#include "cuda/scan/tuning.h"
#include "reference/user_code.h"
#include "scan_case.h"

enum { SIZES = 4, LEAST_TILE = 4 * SCAN_THREADS, SEED = 16 };

/* For 32-bit items: one tile, a few, more than a group, and tiles of longer runs. */
static int64_t size_of_class(int size_class, uint64_t *random)
{
    static const int64_t tiles[SIZES] = {0, 4, GROUP_TILES + 2, 2 * SCAN_LIGHT_TILES};
    return tiles[size_class] * LEAST_TILE + 1 + random_below(random, LEAST_TILE);
}

static scan_case draw_case(uint64_t *random, usw_cut cut, int size_class, algebra of)
{
    static const int64_t lengths[] = {3, 40, LEAST_TILE, 9 * LEAST_TILE};
    scan_case each = {.with = {.n = size_of_class(size_class, random), .cut = cut}, .of = of};
    setting *with = &each.with;
    with->mix = (length_mix)random_below(random, LENGTH_MIXES);
    with->length = PICK(random, lengths);
    with->cut_type = (usw_type)(USW_I32 + random_below(random, 4));
    with->live = random_below(random, 3) ? ALL_LIVE : (liveness)random_below(random, LIVE_N + 1);
    with->margins = random_below(random, 2);
    with->in_place = random_below(random, 2);
    with->skewed = !random_below(random, 3);
    with->callers_scratch = random_below(random, 2);
    with->replayed = !random_below(random, 4);
    each.exclusive = random_below(random, 2);
    each.starts = (starts)random_below(random, INITS + 1);
    each.totals = random_below(random, 2) ? NO_TOTALS : (totals)(TOTALS + random_below(random, 3));
    return each;
}

static void add_faults(table *all, uint64_t *random, usw_cut cut, int size_class, algebra of)
{
    for (damage harm = SOUND; harm <= BELOW_ZERO; harm++) {
        scan_case each = draw_case(random, cut, size_class, of);
        each.with.replayed = false;
        each.with.damage = harm;
        each.with.covers = cut == USW_BY_OFFSETS && harm == SOUND && size_class % 2;
        if (harm == SOUND && !each.with.covers)
            each.with.live = size_class < 2 ? LIVE_NEGATIVE : LIVE_PAST_N;
        add_scan(all, each);
    }
}

void add_light_scans(table *all)
{
    const algebra built_in[] = {{.type = USW_I32},
                                {.type = USW_F32},
                                {.type = USW_F32, .op = USW_MIN},
                                {.type = USW_F64},
                                {.type = USW_U8},
                                {.type = USW_BF16},
                                {.type = USW_I16, .out_type = USW_I32}};
    const algebra compiled[] = {{.custom = SEALED_AFFINE},
                                {.type = USW_F32, .decay = true},
                                {.out_type = USW_I64, .map = SQUARE_PLUS_INDEX}};
    uint64_t random = SEED;
    begin_group(all, "scan/light");
    for (usw_cut cut = USW_WHOLE; cut <= USW_BY_KEYS; cut++)
        for (int size_class = 0; size_class < SIZES; size_class++) {
            bool listed = cut == USW_BY_OFFSETS || cut == USW_BY_RANGES;
            for (int i = 0; i < (listed ? 3 : 1) * COUNT_OF(built_in); i++)
                add_scan(all,
                         draw_case(&random, cut, size_class, built_in[i % COUNT_OF(built_in)]));
            for (int i = 0; i < 3 && listed; i++)
                add_faults(all, &random, cut, size_class, built_in[i]);
        }
    begin_group(all, "scan/light/compiled");
    for (usw_cut cut = USW_WHOLE; cut <= USW_BY_RANGES; cut++)
        for (int i = 0; i < SIZES * COUNT_OF(compiled); i++) {
            add_scan(all, draw_case(&random, cut, i % SIZES, compiled[i / SIZES]));
            if (cut != USW_WHOLE && i < SIZES)
                add_faults(all, &random, cut, i, compiled[0]);
        }
}
