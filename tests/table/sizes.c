/* Where faults hide: the sizes at which each back end changes its method. */
#include "table.h"

static thresholds list_of(const int64_t *lengths, int count)
{
    thresholds made = {.count = count};
    for (int i = 0; i < count; i++)
        made.at[i] = lengths[i];
    return made;
}

#define LIST(...) list_of((int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

void set_sizes(table *all)
{
#ifdef SMALL_TILES
    all->sort = LIST(8, 32, 128, 512, 8192);
    all->scan = LIST(32, 256, 1024, 32768);
    all->sort_items = 8000;
    all->scan_items = 40000;
#else
    all->sort = LIST(8, 32, 128, 1024, 8192, 1 << 17, 1 << 20);
    all->scan = LIST(32, 1024, 8192, 1 << 18);
    all->sort_items = all->on == ON_GPU ? 400000 : 60000;
    all->scan_items = all->on == ON_GPU ? 600000 : 150000;
#endif
}

thresholds scan_thresholds(const table *all, size_t item_bytes)
{
    (void)item_bytes;
    return all->scan;
}
