/* Each account's running balance, from payments listed in time order: in SQL,
 * SUM(cents) OVER (PARTITION BY account ORDER BY time).
 *
 * A stable sort groups the payments by account and keeps their order. A scan by key then restarts
 * at each account, and widens to 64 bits as it goes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "queue.h"

enum { ACCOUNT_BITS = 10, ACCOUNTS = 1 << ACCOUNT_BITS, N = 200000 };

static uint32_t accounts[N];
static int32_t cents[N];
/* Grouped by account: which payment each is, and the balance after it. */
static int32_t payments[N];
static int64_t balances[N];

static void find_balances(usw_queue queue)
{
    uint32_t *keys = queue_array(queue, accounts, sizeof accounts);
    int32_t *amounts = queue_array(queue, cents, sizeof cents);
    int32_t *order = queue_array(queue, NULL, sizeof payments);
    int64_t *sums = queue_array(queue, NULL, sizeof balances);

    must(usw_sort(queue, &(usw_sort_args){.keys = keys,
                                          .keys_out = keys,
                                          .n = N,
                                          .key_type = USW_U32,
                                          .values = amounts,
                                          .values_out = amounts,
                                          .value_bytes = sizeof *amounts,
                                          .indices_out = order,
                                          .index_type = USW_I32,
                                          .bits = usw_bit_range(0, ACCOUNT_BITS)}));
    must(usw_scan(queue, &(usw_scan_args){.in = amounts,
                                          .out = sums,
                                          .n = N,
                                          .type = USW_I32,
                                          .out_type = USW_I64,
                                          .segments = usw_by_keys(keys, USW_U32)}));

    queue_read(queue, payments, order, sizeof payments);
    queue_read(queue, balances, sums, sizeof balances);
    queue_free(queue, keys);
    queue_free(queue, amounts);
    queue_free(queue, order);
    queue_free(queue, sums);
}

int main(void)
{
    static int64_t ledger[ACCOUNTS], after_payment[N];
    srand48(1);
    for (int i = 0; i < N; i++) {
        accounts[i] = lrand48() % ACCOUNTS;
        cents[i] = (int32_t)mrand48();
        after_payment[i] = ledger[accounts[i]] += cents[i];
    }

    find_balances(choose_queue());

    for (int i = 0; i < 3; i++)
        printf("account %u, payment %4d: %+11d makes %+11" PRId64 "\n", accounts[payments[i]],
               payments[i], cents[payments[i]], balances[i]);
    bool right = true;
    for (int i = 0; i < N; i++)
        right &= balances[i] == after_payment[payments[i]];
    return verdict(right);
}
