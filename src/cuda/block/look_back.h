/* Decoupled look-back (Merrill and Garland, "Single-pass Parallel Prefix Scan with Decoupled
 * Look-back", 2016): how a tile learns what came before it, within one launch. Unlike the paper's,
 * this one combines in an order that timing cannot change, so floats always get the same bits.
 *
 * Tiles form groups. A tile publishes its total, and folds those of the earlier tiles in its group.
 * A group's last tile publishes the group's total, and later replaces it with the total of all
 * groups so far. That is a left fold, so it has the same bits wherever a reader picks it up.
 *
 * A state is one word for each 32 bits of an item. Each word carries the launch's epoch, so it
 * vouches for itself without a fence, and no launch needs the states cleared:
 *
 *     63          34     33      32   31                 0
 *     |   epoch    | written | head | 32 bits of the item | */
#ifndef UPSWEEP_CUDA_BLOCK_LOOK_BACK_H
#define UPSWEEP_CUDA_BLOCK_LOOK_BACK_H

#include <upsweep/math.h>

#include "cuda/block/tile_states.h"
#include "cuda/block/warp_scan.h"

enum { TAG_HEAD = 1, TAG_WRITTEN = 2, TAG_EPOCH = 4 };

/* An even number of words travels two to a request. */
enum { IN_PAIRS = ITEM_WORDS % 2 == 0 };

/* One chain's states, as one tile sees them. */
typedef struct {
    uint64_t *tiles, *groups;
    int stride;
    uint32_t tag;
    int turn; /* the tile's place in the order of the scan */
    bool has_readers;
} chain;

typedef struct {
    carry tiles, groups; /* the earlier tiles of the group, and the earlier groups */
} tile_prefix;

typedef struct {
    uint32_t number, epoch;
} tile_ticket;

/* Blocks need not start in order, so they take their tiles in the order in which they ask. One
 * thread of each block calls this.
 *
 * Between them the blocks add 2^32 to the counter, so the last to ask carries into the next epoch.
 * Block 0 adds all but the others' ones, and those that ask after it count from the grid's end. */
DEVICE tile_ticket draw_ticket(const tile_states *states)
{
    uint32_t blocks = (uint32_t)grid_blocks();
    uint64_t most_words = block_index() == 0 ? load_relaxed64(states->most_words) : UINT64_MAX;
    uint64_t drawn = atomic_add64(&states->control->ticket,
                                  block_index() ? 1 : ((uint64_t)1 << 32) + 1 - blocks);
    if (most_words < (uint64_t)states->word_count) {
        store_relaxed64(states->most_words, (uint64_t)states->word_count);
        fence_device();
    }
    tile_ticket ticket = {(uint32_t)drawn + ((int32_t)drawn < 0 ? blocks : 0),
                          (uint32_t)(drawn >> 32) & LAST_EPOCH};
    return ticket;
}

/* After the last epoch, or an old tag would pass for a new one. One warp calls this. */
DEVICE void clear_states(const tile_states *states)
{
    uint64_t used = load_relaxed64(states->most_words);
    NO_UNROLL for (uint64_t word = (uint64_t)lane_index(); word < used; word += WARP)
    {
        states->words[word] = 0;
    }
}

DEVICE chain chain_of(const tile_states *states, int64_t which, int turn, uint32_t epoch)
{
    chain links;
    links.stride = states->stride;
    links.tiles = states->words + which * states_in_chain(states->chain_tiles) * links.stride;
    links.groups = links.tiles + (int64_t)(states->chain_tiles - 1) * links.stride;
    links.tag = epoch * TAG_EPOCH + TAG_WRITTEN;
    links.turn = turn;
    links.has_readers = turn < states->chain_tiles - 1;
    return links;
}

/* States are evicted between launches, and the first to touch one would wait for the memory. */
DEVICE void prefetch_states(const tile_states *states, int turn)
{
    chain links = chain_of(states, 0, turn, 0);
    if (turn % GROUP_TILES || turn + GROUP_TILES >= states->chain_tiles)
        return;
    uint32_t bytes = (uint32_t)links.stride * sizeof(uint64_t);
    prefetch_l2(links.tiles + (int64_t)turn * links.stride, GROUP_TILES * bytes);
    prefetch_l2(links.groups + (int64_t)(turn / GROUP_TILES) * links.stride, bytes);
}

DEVICE void write_state(uint64_t *at, uint32_t tag, carry total)
{
    item_words words = words_of(total.value);
    uint64_t high = (uint64_t)(tag | total.head) << 32;
    UNROLL for (int i = 0; i < ITEM_WORDS; i += 1 + IN_PAIRS)
    {
        if (IN_PAIRS)
            store_relaxed_pair(at + i, high | words.word[i], high | words.word[i + IN_PAIRS]);
        else
            store_relaxed64(at + i, high | words.word[i]);
    }
}

DEVICE bool ends_group(int turn)
{
    return (unsigned)turn % GROUP_TILES == GROUP_TILES - 1;
}

DEVICE void publish_group(const chain *links, carry total)
{
    unsigned turn = (unsigned)links->turn;
    if (links->has_readers && ends_group(links->turn))
        write_state(links->groups + (size_t)(turn / GROUP_TILES) * links->stride, links->tag,
                    total);
}

/* One thread calls this. */
DEVICE void publish_tile(const chain *links, carry total)
{
    if (links->has_readers)
        write_state(links->tiles + (int64_t)links->turn * links->stride, links->tag, total);
    if (total.head)
        publish_group(links, total);
}

/* Lanes [0, count) of a warp each watch one of some consecutive states. */
typedef struct {
    const uint64_t *at;
    uint64_t word[ITEM_WORDS];
    int count; /* 0 once they are folded */
    bool asks;
} watch;

DEVICE watch watch_before(const chain *links, const uint64_t *states, int end, int count)
{
    int lane = lane_index();
    watch made = {states + (int64_t)(lane < count ? end - count + lane : 0) * links->stride,
                  {0},
                  count,
                  lane < count};
    return made;
}

DEVICE void poll_state(watch *states)
{
    UNROLL for (int i = 0; i < ITEM_WORDS; i += 1 + IN_PAIRS)
    {
        if (states->asks && IN_PAIRS)
            load_relaxed_pair(states->at + i, states->word + i);
        else if (states->asks)
            states->word[i] = load_relaxed64(states->at + i);
    }
}

/* Folds the states from the last head on, if those have all arrived. A state has arrived if it is
 * of this launch and not half replaced. Without a head, a group's tiles are all needed, and groups
 * wait for the earliest of them to get one. */
DEVICE bool try_fold(item *row, const chain *links, watch *states, bool of_groups, carry *folded)
{
    item_words words;
    uint32_t any = 0, all = UINT32_MAX;
    UNROLL for (int i = 0; i < ITEM_WORDS; i++)
    {
        words.word[i] = (uint32_t)states->word[i];
        any |= (uint32_t)(states->word[i] >> 32);
        all &= (uint32_t)(states->word[i] >> 32);
    }
    bool arrived = any == all && (all & ~(uint32_t)TAG_HEAD) == links->tag;
    bool missing = !arrived && lane_index() < states->count;
    uint32_t heads = lanes_with_heads(arrived && all & TAG_HEAD);
    int from = HAS_HEADS ? last_bit(heads) : 0;
    missing |= of_groups && !heads && lane_index() == 0;
    states->asks = missing && lane_index() >= from;
    if (warp_ballot(states->asks))
        return false;
    *folded = carry_of(fold_lanes(row, item_of_words(words), from, states->count, WARP, of_groups),
                       heads != 0);
    states->count = 0;
    return true;
}

/* One warp calls this, for a tile whose first item goes on with an earlier segment. */
DEVICE tile_prefix look_back(item *row, const chain *links, carry total)
{
    int place = (int)((unsigned)links->turn % GROUP_TILES);
    int group = (int)((unsigned)links->turn / GROUP_TILES);
    watch tiles = watch_before(links, links->tiles, links->turn, place);
    watch groups = watch_before(links, links->groups, group, usw_min(group, (int)WARP));
    bool publishes = lane_index() == 0 && !total.head;
    tile_prefix before = {nothing(), nothing()};
    for (;;) {
        poll_state(&tiles);
        poll_state(&groups);
        if (tiles.count && try_fold(row, links, &tiles, false, &before.tiles)) {
            total = join(before.tiles, total);
            if (publishes)
                publish_group(links, total);
            if (before.tiles.head)
                return before;
        }
        if (groups.count)
            try_fold(row, links, &groups, true, &before.groups);
        if (!tiles.count && !groups.count)
            break;
        spin_pause();
    }
    if (publishes)
        publish_group(links, join(before.groups, total));
    return before;
}

/* For a chain of at most `warps` groups, which is a constant. A tile reads every earlier tile's
 * total itself, a group in each warp. That takes one trip to memory where look_back takes two, and
 * the groups have no states. A sum of floats gets the same bits either way.
 *
 * Every thread calls this, and it has a barrier. `of_groups` is a carry for each warp. */
DEVICE tile_prefix look_back_at_once(item *row, const chain *links, int warps, carry *of_groups)
{
    int first = warp_index() * GROUP_TILES, count = usw_min(links->turn - first, (int)GROUP_TILES);
    carry folded = nothing();
    if (count > 0) {
        watch tiles = watch_before(links, links->tiles, first + count, count);
        for (poll_state(&tiles); !try_fold(row, links, &tiles, false, &folded); poll_state(&tiles))
            spin_pause();
    }
    if (lane_index() == 0)
        of_groups[warp_index()] = folded;
    sync_block();
    int own = (int)((unsigned)links->turn / GROUP_TILES);
    tile_prefix before = {of_groups[own], nothing()};
    before.tiles.head &= HAS_HEADS;
    if (!before.tiles.head)
        before.groups = join_first(row, of_groups, own, warps);
    return before;
}

#endif
