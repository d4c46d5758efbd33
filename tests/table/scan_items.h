/* Items for generated scans. */
#ifndef UPSWEEP_TESTS_SCAN_ITEMS_H
#define UPSWEEP_TESTS_SCAN_ITEMS_H

#include "trial.h"

typedef struct {
    usw_op op;
    usw_type type, out_type;
    bool decay;
    const usw_operator *custom;
    const usw_map *map;
} algebra;

typedef enum { ITEMS, STARTS, FACTORS } item_use;

typedef struct {
    item_use use;
    int64_t rows, columns;
    bool reverse;
} item_layout;

/* Floats are drawn so that every grouping is exact, and the results can be compared with ==. */
void fill_scan_items(uint64_t *random, void *items, const algebra *of, item_layout layout);

#endif
