/* How a tile learns what came before it, in one launch and in an order that timing cannot change.
 *
 * Tiles form groups. A tile publishes its total, and folds those of the earlier tiles in its group.
 * A group's last tile publishes the group's total, and later replaces it with the total of all
 * groups so far. That is a left fold, so it has the same bits wherever a reader picks it up.
 *
 * Each word of a state holds 32 bits of the value and a tag with the launch's epoch. So a word
 * vouches for itself without a fence, and no launch needs the states cleared. */
#ifndef UPSWEEP_KERNELS_LOOK_BACK_H
#define UPSWEEP_KERNELS_LOOK_BACK_H

#include "cuda/kernels/scan_tile.h"

enum { TAG_HEAD = 1, TAG_WRITTEN = 2, TAG_EPOCH = 4 };

/* One column's states, as one tile sees them. */
typedef struct {
    uint64_t *tiles, *groups;
    uint32_t tag;
    int turn; /* the tile's place in the order of the scan */
    bool has_readers;
} chain;

typedef struct {
    carry tiles, groups; /* the earlier tiles of the group, and the earlier groups */
} tile_prefix;

/* Blocks need not start in order, so they take their tiles in the order in which they ask. The one
 * that draws the last ticket opens the next epoch. One thread calls this. */
DEVICE void draw_ticket(const scan_args *args, scan_notes *notes)
{
    uint64_t drawn = atomic_add64(&args->control->ticket, 1);
    uint32_t ticket = (uint32_t)drawn, epoch = (uint32_t)(drawn >> 32);
    if (ticket == (uint32_t)grid_blocks() - 1) {
        uint64_t next = epoch == SCAN_LAST_EPOCH ? 0 : epoch + 1;
        store_relaxed64(&args->control->ticket, next << 32);
        atomic_max64(args->states_used, (uint64_t)args->state_words);
    }
    notes->ticket = ticket;
    notes->epoch = epoch;
}

/* Before the epochs start again, or an old tag would pass for a new one. One warp calls this. */
DEVICE void clear_states(const scan_args *args)
{
    uint64_t used = load_relaxed64(args->states_used);
    NO_UNROLL for (uint64_t word = (uint64_t)lane_index(); word < used; word += WARP)
        args->states[word] = 0;
}

DEVICE chain chain_of(const scan_args *args, int64_t column, int turn, uint32_t epoch)
{
    int64_t bands = args->tiling.bands;
    chain links;
    links.tiles = args->states + column * states_per_column(bands) * ITEM_WORDS;
    links.groups = links.tiles + (bands - 1) * ITEM_WORDS;
    links.tag = epoch * TAG_EPOCH + TAG_WRITTEN;
    links.turn = turn;
    links.has_readers = turn < bands - 1;
    return links;
}

DEVICE void write_state(uint64_t *states, int index, uint32_t tag, carry total)
{
    item_words words = words_of(total.value);
    UNROLL for (int i = 0; i < ITEM_WORDS; i++)
        store_relaxed64(states + (int64_t)index * ITEM_WORDS + i,
                        (uint64_t)(tag | total.head) << 32 | words.word[i]);
}

/* Whether the state is of this launch, and not half replaced. */
DEVICE bool read_state(const uint64_t *states, int index, uint32_t tag, carry *total)
{
    item_words words;
    uint32_t any = 0, all = UINT32_MAX;
    UNROLL for (int i = 0; i < ITEM_WORDS; i++) {
        uint64_t word = load_relaxed64(states + (int64_t)index * ITEM_WORDS + i);
        words.word[i] = (uint32_t)word;
        any |= (uint32_t)(word >> 32);
        all &= (uint32_t)(word >> 32);
    }
    *total = carry_of(item_of_words(words), all & TAG_HEAD);
    return any == all && (all & ~(uint32_t)TAG_HEAD) == tag;
}

DEVICE void publish_group(const chain *links, carry total)
{
    if (links->has_readers && links->turn % SCAN_GROUP_TILES == SCAN_GROUP_TILES - 1)
        write_state(links->groups, links->turn / SCAN_GROUP_TILES, links->tag, total);
}

/* One thread calls this. */
DEVICE void publish_tile(const chain *links, carry total)
{
    if (links->has_readers)
        write_state(links->tiles, links->turn, links->tag, total);
    if (total.head)
        publish_group(links, total);
}

/* Lanes [0, count) hold consecutive states. Folds them from the last head on, if those have all
 * arrived. Without a head it needs all of them, and `may_lack_head`. */
DEVICE bool try_fold(carry state, bool arrived, int count, bool may_lack_head, carry *folded)
{
    uint32_t heads = warp_ballot(arrived && state.head);
    uint32_t missing = ~warp_ballot(arrived) & lanes_below(count);
    int from = last_head(heads);
    if (missing >> from || !(heads || may_lack_head))
        return false;
    *folded = carry_of(fold_lanes(state.value, from, count), heads != 0);
    return true;
}

/* One warp calls this, for a tile whose first item goes on with an earlier segment. */
DEVICE tile_prefix look_back(const chain *links, carry total)
{
    int lane = lane_index();
    int tiles = links->turn % SCAN_GROUP_TILES, group = links->turn / SCAN_GROUP_TILES;
    int groups = usw_min(group, (int)WARP);
    bool publishes = lane == 0 && !total.head;
    bool needs_tiles = tiles > 0, needs_groups = group > 0;
    tile_prefix before = {nothing(), nothing()};
    carry of_tile = nothing(), of_group = nothing();
    bool tile_arrived = false, group_arrived = false;
    /* Many tiles wait on the same few words, so each asks again only for what it lacks. */
    for (bool sees_head = false;; sees_head = warp_ballot(group_arrived && of_group.head)) {
        if (needs_tiles && lane < tiles && !tile_arrived)
            tile_arrived = read_state(links->tiles, links->turn - tiles + lane, links->tag, &of_tile);
        if (needs_groups && lane < groups && (!group_arrived || (lane == 0 && !sees_head)))
            group_arrived = read_state(links->groups, group - groups + lane, links->tag, &of_group);
        if (needs_tiles && try_fold(of_tile, tile_arrived, tiles, true, &before.tiles)) {
            needs_tiles = false;
            total = join(before.tiles, total);
            if (publishes)
                publish_group(links, total);
            if (before.tiles.head)
                return before;
        }
        if (needs_groups && try_fold(of_group, group_arrived, groups, false, &before.groups))
            needs_groups = false;
        if (!needs_tiles && !needs_groups)
            break;
        spin_pause();
    }
    if (publishes)
        publish_group(links, join(before.groups, total));
    return before;
}

#endif
