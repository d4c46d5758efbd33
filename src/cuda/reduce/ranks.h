/* A rank directory (Jacobson, "Space-efficient Static Trees and Graphs", 1989): a flag for each
 * item of an array, beside counts from which one load tells how many flags come before any item. A
 * compaction leaves one for the kernels that follow it. */
#ifndef UPSWEEP_CUDA_REDUCE_RANKS_H
#define UPSWEEP_CUDA_REDUCE_RANKS_H

#include "algebra/extent.h"

enum { RANK_ITEMS = 64 };

typedef struct __attribute__((aligned(16))) {
    uint64_t flags;
    int64_t rank; /* the flags in earlier entries */
} rank_entry;

typedef struct {
    item_extent all; /* no item before it has a flag, and those past it may have any */
    int64_t count;   /* of the flags, or -1, with no items, if the call has a fault */
} rank_summary;

typedef struct {
    rank_entry *entries; /* with spare ones at the end */
    rank_summary *summary;
} rank_directory;

#endif
