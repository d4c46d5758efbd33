/* Top-p (nucleus) sampling: draws a token for each row of logits, from the fewest likeliest tokens
 * whose probabilities add up to p.
 *
 * One sort ranks every row. One scan with USW_LOGSUMEXP then gives the log of each prefix's weight,
 * straight from the logits, so no softmax is needed and nothing overflows. It widens to doubles,
 * because a float's logarithm is too coarse to register the long tail of unlikely tokens. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "queue.h"

enum { ROWS = 8, VOCABULARY = 128256, ITEMS = ROWS * VOCABULARY };

static const double TOP_P = 0.9;

/* For each row: the tokens from the likeliest down, and the log of the weight up to each. */
static void rank_tokens(usw_queue queue, const float *host_logits, int32_t *host_tokens,
                        double *host_log_sums)
{
    float *logits = queue_array(queue, host_logits, ITEMS * sizeof *logits);
    int32_t *tokens = queue_array(queue, NULL, ITEMS * sizeof *tokens);
    double *log_sums = queue_array(queue, NULL, ITEMS * sizeof *log_sums);

    must(usw_sort(queue, &(usw_sort_args){.keys = logits,
                                          .keys_out = logits,
                                          .n = ITEMS,
                                          .key_type = USW_F32,
                                          .indices_out = tokens,
                                          .index_type = USW_I32,
                                          .local_indices = true,
                                          .descending = true,
                                          .segments = usw_by_rows(VOCABULARY)}));
    must(usw_scan(queue, &(usw_scan_args){.in = logits,
                                          .out = log_sums,
                                          .n = ITEMS,
                                          .type = USW_F32,
                                          .out_type = USW_F64,
                                          .op = USW_LOGSUMEXP,
                                          .segments = usw_by_rows(VOCABULARY)}));

    queue_read(queue, host_tokens, tokens, ITEMS * sizeof *tokens);
    queue_read(queue, host_log_sums, log_sums, ITEMS * sizeof *log_sums);
    queue_free(queue, logits);
    queue_free(queue, tokens);
    queue_free(queue, log_sums);
}

/* The first rank at which the weight reaches `share` of the weight up to rank `last`. */
static int rank_reaching(const double *log_sums, int last, double share)
{
    double goal = log_sums[last] + log(share);
    int rank = 0;
    while (rank < last && log_sums[rank] < goal)
        rank++;
    return rank;
}

/* The probability, in double precision, of the tokens that are at least as likely as `token`. */
static double probability_down_to(const float *logits, int token)
{
    double above = 0, all = 0;
    for (int i = 0; i < VOCABULARY; i++) {
        double weight = exp((double)logits[i]);
        all += weight;
        above += logits[i] >= logits[token] ? weight : 0;
    }
    return above / all;
}

int main(void)
{
    float *logits = host_array(ITEMS, sizeof *logits);
    double *log_sums = host_array(ITEMS, sizeof *log_sums);
    int32_t *tokens = host_array(ITEMS, sizeof *tokens);
    /* An exponential tail: as in a language model, a few tokens hold most of the probability. */
    srand48(1);
    for (int i = 0; i < ITEMS; i++)
        logits[i] = (float)(-1.3 * log(1 - drand48()));

    rank_tokens(choose_queue(), logits, tokens, log_sums);

    bool right = true;
    for (int row = 0; row < ROWS; row++) {
        int start = row * VOCABULARY;
        int last = rank_reaching(log_sums + start, VOCABULARY - 1, TOP_P);
        int drawn = rank_reaching(log_sums + start, last, 1 - drand48());
        printf("row %d: token %6d, of rank %3d among %4d candidates\n", row, tokens[start + drawn],
               drawn + 1, last + 1);

        /* The candidates reach p, and would not without the last of them. */
        right &= probability_down_to(logits + start, tokens[start + last]) > TOP_P - 1e-9;
        right &= last == 0 ||
                 probability_down_to(logits + start, tokens[start + last - 1]) < TOP_P + 1e-9;
    }
    free(logits);
    free(log_sums);
    free(tokens);
    return verdict(right);
}
