/* A stand-in for GraphBLAS's GB_cuda_cumsum: a 64-bit cumulative sum, in place or not, inclusive or
 * exclusive, that is finished when it returns. It needs no temporary allocation and no nvcc. */
#include <stdlib.h>

#include "queue.h"

typedef enum { CUMSUM_EXCLUSIVE, CUMSUM_INCLUSIVE } cumsum_type;

/* For a CUDA stream, pass usw_cuda(stream). */
static usw_status cumsum(int64_t *out, const int64_t *in, int64_t n, usw_queue queue,
                         cumsum_type type)
{
    usw_status status = type == CUMSUM_INCLUSIVE ? usw_inclusive_sum(queue, in, out, n)
                                                 : usw_exclusive_sum(queue, in, out, n);
    return status == USW_OK ? usw_sync(queue) : status;
}

enum { N = 100003, BYTES = N * sizeof(int64_t) };

static bool matches_loop(usw_queue queue, const int64_t *counts, cumsum_type type, bool in_place)
{
    int64_t *in = queue_array(queue, counts, BYTES), *other = queue_array(queue, NULL, BYTES);
    int64_t *out = in_place ? in : other, *sums = host_array(N, sizeof *sums);
    must(cumsum(out, in, N, queue, type));
    queue_read(queue, sums, out, BYTES);

    bool right = true;
    int64_t before = 0;
    for (int i = 0; i < N; before += counts[i++])
        right &= sums[i] == before + (type == CUMSUM_INCLUSIVE ? counts[i] : 0);
    free(sums);
    queue_free(queue, in);
    queue_free(queue, other);
    return right;
}

int main(void)
{
    usw_queue queue = choose_queue();
    int64_t *counts = host_array(N, sizeof *counts);
    srand48(1);
    for (int i = 0; i < N; i++)
        counts[i] = lrand48();

    bool right = true;
    for (int in_place = 0; in_place < 2; in_place++) {
        right &= matches_loop(queue, counts, CUMSUM_EXCLUSIVE, in_place);
        right &= matches_loop(queue, counts, CUMSUM_INCLUSIVE, in_place);
    }
    free(counts);
    return verdict(right);
}
