/* What is recorded, and the order that it runs in. */
#include "support.h"

USW_MAP(gather, (uint32_t), (uint32_t), (*out = ((const uint32_t *)data)[*in];));

enum { MAX_STEPS = 32 };

/* Bit j of the result's i-th word: the drawing has an edge from step j to step i. */
static void read_edges(uint32_t waits_for[MAX_STEPS])
{
    memset(waits_for, 0, MAX_STEPS * sizeof *waits_for);
    char *text = drawing();
    for (char *at = text; (at = strstr(at, "\n    s"));) {
        long from = strtol(at + strlen("\n    s"), &at, 10);
        if (strncmp(at, " -> s", strlen(" -> s")) == 0)
            waits_for[strtol(at + strlen(" -> s"), NULL, 10)] |= 1U << from;
    }
    free(text);
}

static void direct_steps(void)
{
    OK(usw_fill(host.queue, words + 1, 0x11, 2 * WORD));
    OK(usw_copy(host.queue, words + 4, words + 2, 2 * WORD));
    OK(usw_copy(host.queue, words, words, 2 * WORD));
    OK(usw_copy(host.queue, NULL, NULL, 0));
    OK(usw_fill(host.queue, words + 6, -1, 1));
    usw_step_args step = summing_step(10, 20, 3, NULL);
    OK(usw_step(host.queue, &step));
    uint32_t found[7], expected[] = {0, 0x11111111, 0x11111111, 3, 0x11111111, 3, 0xff};
    OK(usw_copy(host.queue, found, words, sizeof found));
    OK(usw_sync(host.queue));
    CHECK(memcmp(found, expected, sizeof found) == 0 && word_at(22) == 33);
}

static void recording_runs_nothing(void)
{
    int calls = 0;
    launch();
    usw_step_args step = summing_step(1, 1, 3, &calls);
    OK(usw_step(recording, &step));
    OK(usw_fill(recording, words + 9, 0, WORD));
    CHECK(calls == 0 && word_at(3) == 3 && word_at(9) == 9);
    launch();
    CHECK(word_at(3) == 6 && word_at(9) == 0);
    launch();
    CHECK(word_at(3) == 10 && calls == (runs_step_by_step() ? 2 : 1));
    OK(usw_copy(recording, words + 9, words + 3, WORD));
    launch();
    CHECK(word_at(9) == 15);
}

static void a_writer_waits_for_both_readers(void)
{
    enum { N = 4096 };
    OK(usw_inclusive_sum(recording, words, words + N, N));
    OK(usw_copy(recording, words + 2 * N, words, N * WORD));
    OK(usw_fill(recording, words, 0, N * WORD));
    uint32_t waits_for[MAX_STEPS];
    read_edges(waits_for);
    CHECK(waits_for[1] == 0 && waits_for[2] == 3);
    launch();
    CHECK(word_at(2 * N - 1) == N * (N - 1) / 2 && word_at(3 * N - 1) == N - 1);
    CHECK(word_at(N - 1) == 0);
}

static void a_step_that_enqueues_nothing_keeps_the_order(void)
{
    usw_step_args idle = {.on_cpu = do_nothing, .on_cuda = do_nothing, .reads = {{words, WORD}}};
    OK(usw_fill(recording, words, 7, WORD));
    for (int i = 1; i <= 2; i++) {
        idle.writes[0] = (usw_array){words + i, WORD};
        OK(usw_step(recording, &idle));
    }
    OK(usw_copy(recording, words + 8, words, 3 * WORD));
    launch();
    CHECK(word_at(8) == 0x07070707);
}

static void a_map_may_read_anything(void)
{
    usw_map copied = gather;
    OK(usw_fill(recording, words + 103, 1, WORD));
    OK(usw_scan(recording, &(usw_scan_args){.in = words + 3,
                                            .out = words + 50,
                                            .n = 1,
                                            .out_type = USW_U32,
                                            .map = &copied,
                                            .map_data = words + 100}));
    OK(usw_fill(recording, words + 103, 2, WORD));
    memset(&copied, 0, sizeof copied);
    launch();
    CHECK(word_at(50) == 0x01010101);
}

static void sizes_change_through_live(void)
{
    OK(usw_scan(recording, &(usw_scan_args){.in = words + 1,
                                            .totals = words + 100,
                                            .n = 50,
                                            .type = USW_U32,
                                            .live = {words, USW_U32}}));
    for (uint32_t live = 0; live <= 50; live += 25) {
        set_word(0, live);
        launch();
        CHECK(word_at(100) == live * (live + 1) / 2);
    }
}

typedef struct {
    enum { FILL, COPY, SCAN, SORT, USERS_STEP, KINDS } kind;
    int from, to, count;
} planned;

static planned plan_step(int span)
{
    planned step = {.kind = lrand48() % KINDS, .count = 1 + lrand48() % (span / 4)};
    step.to = lrand48() % (span - step.count);
    step.from = lrand48() % (span - step.count);
    if (step.kind == FILL || abs(step.from - step.to) < step.count)
        step.from = step.to;
    if (step.kind == COPY && step.from == step.to)
        step.kind = SCAN;
    return step;
}

static usw_status record_planned(planned step)
{
    uint32_t *from = words + step.from, *to = words + step.to;
    usw_step_args own = summing_step(step.from, step.to, step.count, NULL);
    usw_sort_args sort = {.keys = from, .keys_out = to, .n = step.count, .key_type = USW_U32};
    switch (step.kind) {
    case FILL: return usw_fill(recording, to, step.count % 256, (size_t)step.count * WORD);
    case COPY: return usw_copy(recording, to, from, (size_t)step.count * WORD);
    case SCAN: return usw_inclusive_sum(recording, from, to, step.count);
    case SORT: return usw_sort(recording, &sort);
    default: return usw_step(recording, &own);
    }
}

static int compare_words(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void run_plainly(planned step, uint32_t *model)
{
    uint32_t *to = memmove(model + step.to, model + step.from, (size_t)step.count * WORD);
    if (step.kind == FILL)
        memset(to, step.count % 256, (size_t)step.count * WORD);
    else if (step.kind == SORT)
        qsort(to, step.count, WORD, compare_words);
    else if (step.kind != COPY)
        for (int i = 1; i < step.count; i++)
            to[i] += to[i - 1];
}

static bool writes_over(planned writer, planned other)
{
    return (writer.to < other.to + other.count && other.to < writer.to + writer.count) ||
           (writer.to < other.from + other.count && other.from < writer.to + writer.count);
}

/* The edges are the conflicts that no chain of others implies. */
static void expect_edges(const planned *steps, int count)
{
    uint32_t waits_for[MAX_STEPS], ancestors[MAX_STEPS] = {0};
    read_edges(waits_for);
    for (int i = 0; i < count; i++) {
        uint32_t conflicts = 0, implied = 0;
        for (int j = 0; j < i; j++)
            if (writes_over(steps[i], steps[j]) || writes_over(steps[j], steps[i])) {
                conflicts |= 1U << j;
                implied |= ancestors[j];
            }
        ancestors[i] = conflicts | implied;
        CHECK(waits_for[i] == (conflicts & ~implied));
    }
}

static void random_graphs(void)
{
    static uint32_t model[WORDS], found[WORDS];
    srand48(7);
    for (int round = 0; round < (host.on == ON_SIMULATOR ? 12 : 150); round++) {
        int span = round % 2 ? 24 : host.on == ON_SIMULATOR ? 1500 : WORDS;
        int count = 1 + lrand48() % MAX_STEPS;
        planned steps[MAX_STEPS];
        renew_graph();
        for (int i = 0; i < count; i++)
            OK(record_planned(steps[i] = plan_step(span)));
        expect_edges(steps, count);
        for (int replay = 0; replay < 2; replay++) {
            for (int i = 0; i < WORDS; i++)
                model[i] = mrand48();
            upload(&host, words, model, sizeof model);
            launch();
            for (int i = 0; i < count; i++)
                run_plainly(steps[i], model);
            download(&host, found, words, sizeof found);
            CHECK(memcmp(found, model, sizeof model) == 0);
        }
    }
}

static void a_long_chain(void)
{
    enum { STEPS = 2000 };
    for (int i = 1; i <= STEPS; i++)
        OK(usw_copy(recording, words + i + 1, words + i, WORD));
    launch();
    CHECK(word_at(STEPS + 1) == 1);
}

USW_OPERATOR(greater_word, (uint32_t), (*out = *a > *b ? *a : *b;));
USW_EQUALITY(same_eight, (uint32_t), (return *a / 8 == *b / 8;));

static void user_code_is_copied_when_recorded(void)
{
    usw_operator custom = greater_word;
    usw_equality equality = same_eight;
    OK(usw_scan(recording, &(usw_scan_args){.in = words,
                                            .out = words + 16,
                                            .n = 16,
                                            .custom = &custom,
                                            .reverse = true,
                                            .segments = usw_by_equal_keys(words, &equality)}));
    explicit_bzero(&custom, sizeof custom);
    explicit_bzero(&equality, sizeof equality);
    launch();
    CHECK(word_at(16) == 7 && word_at(16 + 8) == 15);
}

void test_order(void)
{
    RUN(direct_steps);
    RUN(recording_runs_nothing);
    RUN(a_writer_waits_for_both_readers);
    RUN(a_step_that_enqueues_nothing_keeps_the_order);
    RUN(a_map_may_read_anything);
    RUN(user_code_is_copied_when_recorded);
    RUN(sizes_change_through_live);
    RUN(random_graphs);
    RUN(a_long_chain);
}
