/* A linear recurrence: the discounted returns of reinforcement learning,
 *
 *     returns[t] = rewards[t] + discounts[t] * returns[t + 1],
 *
 * for many trajectories in one reverse scan. A discount of 0 ends an episode. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "queue.h"

enum { TRAJECTORIES = 64, STEPS = 2000, N = TRAJECTORIES * STEPS };

static float rewards[N], discounts[N], returns[N];

static void find_returns(usw_queue queue)
{
    float *values = queue_array(queue, rewards, sizeof rewards);
    float *decay = queue_array(queue, discounts, sizeof discounts);

    must(usw_scan(queue, &(usw_scan_args){.in = values,
                                          .out = values,
                                          .n = N,
                                          .type = USW_F32,
                                          .decay = decay,
                                          .reverse = true,
                                          .segments = usw_by_rows(STEPS)}));

    queue_read(queue, returns, values, sizeof returns);
    queue_free(queue, values);
    queue_free(queue, decay);
}

int main(void)
{
    srand48(1);
    for (int i = 0; i < N; i++) {
        rewards[i] = (float)drand48();
        discounts[i] = drand48() < 0.002 ? 0 : 0.99F;
    }

    find_returns(choose_queue());

    printf("The first returns are %.3f, %.3f and %.3f.\n", returns[0], returns[1], returns[2]);
    bool right = true;
    for (int start = 0; start < N; start += STEPS) {
        double later = 0;
        for (int i = start + STEPS - 1; i >= start; i--) {
            later = rewards[i] + discounts[i] * later;
            right &= fabs(returns[i] - later) <= 1e-4 * later;
        }
    }
    return verdict(right);
}
