/* One generated scan: its arrays, its call and its name. */
#ifndef UPSWEEP_TESTS_SCAN_CASE_H
#define UPSWEEP_TESTS_SCAN_CASE_H

#include "scan_items.h"
#include "table.h"

typedef enum { NO_INIT, ONE_INIT, INITS } starts;
typedef enum { NO_TOTALS, TOTALS, ONLY_TOTALS, TOTALS_OVER_INITS } totals;

typedef struct {
    setting with;
    algebra of;
    bool exclusive, reverse, over_keys;
    starts starts;
    totals totals;
    int64_t columns;
} scan_case;

/* Drops what the interface rules out, so that callers can cross fields freely. */
void add_scan(table *all, scan_case each);

#endif
