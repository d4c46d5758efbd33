/* A user's program, built outside the checkout. */
#include <string.h>

#include <upsweep.h>
#include <upsweep/math.h>

/* The library has a function of this name too, and must keep its own to itself. */
int fail(void)
{
    return 1;
}

int main(void)
{
    const int counts[] = {2, 0, 3}, want[] = {2, 2, 5};
    int sums[3];
    if (usw_inclusive_sum(usw_cpu(0), counts, sums, usw_div_ceil(5, 2)) != USW_OK ||
        memcmp(sums, want, sizeof want) != 0)
        return fail();
    if (usw_inclusive_sum(usw_cpu(0), counts, sums, -1) != USW_INVALID || !usw_error()[0])
        return fail();
    return strcmp(usw_describe().version, USW_VERSION) != 0;
}
