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

    int keys[] = {5, 1, 9, 7, 8, 2};
    usw_sort_args sort = {
        .keys = keys, .keys_out = keys, .n = 6, .key_type = USW_I32, .segments = usw_by_rows(3)};
    if (usw_sort(usw_cpu(0), &sort) != USW_OK ||
        memcmp(keys, (int[]){1, 5, 9, 2, 7, 8}, sizeof keys) != 0)
        return fail();

    /* With no toolkit in the build, or no driver on the machine, the message says what to do. */
    usw_info info = usw_describe();
    if (!info.has_gpu &&
        (usw_sync(usw_cuda(NULL)) != USW_NO_DEVICE || !strstr(usw_error(), "or use usw_cpu()")))
        return fail();
    return strcmp(info.version, USW_VERSION) != 0;
}
