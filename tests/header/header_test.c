/* The parts of upsweep.h that live in the header. This is built as C and as C++. */
#include <stdio.h>
#include <string.h>
#include <upsweep.h>

static int failures;

static void check(bool holds, const char *condition)
{
    if (!holds)
        printf("failed: %s (%s)\n", condition, usw_error());
    failures += !holds;
}

#define CHECK(condition) check(condition, #condition)
#define CHECK_TYPE(c_type, type)                                                                   \
    CHECK(usw_type_of((c_type *)NULL) == (type) && usw_type_of((const c_type *)NULL) == (type))

static void types_come_from_pointers(void)
{
    CHECK_TYPE(bool, USW_BOOL);
    CHECK_TYPE(int8_t, USW_I8);
    CHECK_TYPE(uint8_t, USW_U8);
    CHECK_TYPE(int16_t, USW_I16);
    CHECK_TYPE(uint16_t, USW_U16);
    CHECK_TYPE(int32_t, USW_I32);
    CHECK_TYPE(uint32_t, USW_U32);
    CHECK_TYPE(int64_t, USW_I64);
    CHECK_TYPE(uint64_t, USW_U64);
    CHECK_TYPE(long long, USW_I64);
    CHECK_TYPE(size_t, USW_U64);
    CHECK_TYPE(float, USW_F32);
    CHECK_TYPE(double, USW_F64);
}

static void one_liners_take_both_types(void)
{
    const uint8_t bytes[] = {200, 200, 200};
    int64_t sums[3] = {0};
    CHECK(usw_inclusive_sum(usw_cpu(0), bytes, sums, 3) == USW_OK && sums[2] == 600);
    CHECK(usw_exclusive_sum(usw_cpu(0), sums, sums, 3) == USW_OK && sums[0] == 0 && sums[2] == 600);
    float reals[] = {0.5F, 1, 2}, *next = reals;
    CHECK(usw_inclusive_sum(usw_cpu(0), reals, next++, 3) == USW_OK && reals[2] == 3.5F);
    CHECK(next == reals + 1);
    CHECK(usw_inclusive_sum(usw_cpu(0), reals, sums, 3) == USW_INVALID);
}

static void the_library_describes_itself(void)
{
    CHECK(usw_sync(usw_cpu(-7)) == USW_INVALID);
    usw_info info = usw_describe();
    CHECK(strstr(usw_error(), "is -7"));
    CHECK(!strcmp(info.version, USW_VERSION) && info.instruction_set[0] && info.gpu[0]);
    CHECK((usw_sync(usw_cuda(NULL)) == USW_OK) == info.has_gpu);
}

#ifdef __cplusplus
static void arguments_go_by_reference()
{
    int keys[] = {3, 1, 2, 0};
    size_t bytes = 0;
    usw_sort_args sort{};
    sort.keys = sort.keys_out = keys;
    sort.n = 3;
    sort.key_type = USW_I32;
    CHECK(usw_sort(usw_cpu(0), sort) == USW_OK && keys[0] == 1 && keys[2] == 3);
    CHECK(usw_sort_scratch(usw_cpu(0), sort, &bytes) == USW_OK && bytes > 0);
    usw_offsets_args offsets{};
    offsets.counts = offsets.offsets = keys;
    offsets.n = 3;
    offsets.type = USW_I32;
    CHECK(usw_offsets(usw_cpu(0), offsets) == USW_OK && keys[3] == 6);
}
#endif

int main(void)
{
    types_come_from_pointers();
    one_liners_take_both_types();
    the_library_describes_itself();
#ifdef __cplusplus
    arguments_go_by_reference();
#endif
    return failures != 0;
}
