/* Mistakes get a clear error, and the graph stays usable. */
#include <pthread.h>

#include "support.h"

static void bad_arguments_record_nothing(void)
{
    const usw_queue queues[] = {recording, host.queue};
    for (int i = 0; i < 2; i++) {
        usw_queue queue = queues[i];
        REFUSED(usw_copy(queue, words + 1, words, 2 * WORD), USW_INVALID, "overlaps from");
        REFUSED(usw_copy(queue, NULL, words, 1), USW_INVALID, "to is NULL");
        REFUSED(usw_copy(queue, words, NULL, 1), USW_INVALID, "from is NULL");
        REFUSED(usw_fill(queue, words, 256, 1), USW_INVALID, "byte is 256");
        REFUSED(usw_fill(queue, words, 0, SIZE_MAX), USW_INVALID, "address space");
        REFUSED(usw_inclusive_sum(queue, words, words + 1, 2), USW_INVALID, "overlaps");
        REFUSED(usw_step(queue, NULL), USW_INVALID, "args is NULL");
        usw_step_args step = {0};
        REFUSED(usw_step(queue, &step), USW_INVALID, "needs a callback");
        step.on_cpu = step.on_cuda = do_nothing;
        step.writes[15].bytes = 1;
        REFUSED(usw_step(queue, &step), USW_INVALID, "writes[15] is NULL");
        step.data_bytes = 1;
        REFUSED(usw_step(queue, &step), USW_INVALID, "data_bytes is 1");
    }
    char *text = drawing();
    CHECK(!strstr(text, "s0"));
    free(text);
}

static void missing_graphs_and_queues(void)
{
    REFUSED(usw_graph_create(NULL), USW_INVALID, "graph is NULL");
    REFUSED(usw_graph_launch(NULL, host.queue), USW_INVALID, "graph is NULL");
    REFUSED(usw_graph_name(NULL, "x", words, 1), USW_INVALID, "graph is NULL");
    REFUSED(usw_graph_rebind(NULL, "x", words), USW_INVALID, "graph is NULL");
    REFUSED(usw_graph_dot(NULL, stdout), USW_INVALID, "graph is NULL");
    REFUSED(usw_fill(usw_record(NULL), words, 0, 1), USW_INVALID, "graph is NULL");
    REFUSED(usw_inclusive_sum(usw_record(NULL), words, words, 1), USW_INVALID, "graph is NULL");
    REFUSED(usw_fill((usw_queue){0}, words, 0, 1), USW_INVALID, "queue.kind");
    REFUSED(usw_graph_launch(graph, (usw_queue){0}), USW_INVALID, "queue.kind");
    REFUSED(usw_graph_launch(graph, recording), USW_INVALID, "the queue records");
    usw_status (*const calls[])(usw_queue) = {usw_sync, usw_check, usw_preload, usw_trim};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        REFUSED(calls[i](recording), USW_INVALID, "the queue records");
    usw_graph_destroy(NULL);
}

static void a_step_for_the_other_processor(void)
{
    usw_step_args step = {.name = "lopsided"};
    *(host.on == ON_CPU ? &step.on_cuda : &step.on_cpu) = do_nothing;
    const char *message = host.on == ON_CPU ? "on_cpu is NULL" : "on_cuda is NULL";
    REFUSED(usw_step(host.queue, &step), USW_INVALID, message);
    OK(usw_fill(recording, words + 1, 0, WORD));
    OK(usw_step(recording, &step));
    REFUSED(usw_graph_launch(graph, host.queue), USW_INVALID, message);
    CHECK(strstr(usw_error(), "step 1 (lopsided)") && word_at(1) == 1);
}

static void too_little_scratch(void)
{
    usw_sort_args sort = {.keys = words, .keys_out = words, .n = 9000, .key_type = USW_U32};
    sort.scratch = (usw_scratch){words + 9000, 1};
    OK(usw_fill(recording, words + 1, 0, WORD));
    OK(usw_sort(recording, &sort));
    REFUSED(usw_graph_launch(graph, host.queue), USW_INVALID, "step 1 (usw_sort): scratch.bytes");
    CHECK(word_at(1) == 1);
}

typedef enum { WORKS, GIVES_A_REASON, GIVES_NONE, MISCALLS, RECORDS, LAUNCHES, MOODS } mood;

static usw_status moody(const usw_step_call *call)
{
    switch (*(mood *)call->data) {
    case GIVES_A_REASON: return usw_fail(USW_OVERFLOW, "100%s full");
    case GIVES_NONE: return USW_DEVICE_ERROR;
    case MISCALLS: return usw_fill(call->queue, NULL, 0, 1);
    case RECORDS: return usw_fill(recording, words, 0, 1);
    case LAUNCHES: usw_graph_destroy(graph); return usw_graph_launch(graph, call->queue);
    default: return USW_OK;
    }
}

static void a_step_that_fails(void)
{
    const struct {
        usw_status status;
        const char *message;
    } expected[] = {[GIVES_A_REASON] = {USW_OVERFLOW, "step 1 (moody): 100%s full"},
                    [GIVES_NONE] = {USW_DEVICE_ERROR, "step 1 (moody): the callback returned 5"},
                    [MISCALLS] = {USW_INVALID, "step 1 (moody): to is NULL"},
                    [RECORDS] = {USW_INVALID, "its own steps cannot use it"},
                    [LAUNCHES] = {USW_INVALID, "its own steps cannot use it"}};
    mood now;
    OK(usw_fill(recording, words + 1, 0, WORD));
    OK(usw_step(recording, &(usw_step_args){"moody", moody, moody, .data = &now}));
    OK(usw_fill(recording, words + 2, 0, WORD));
    for (now = GIVES_A_REASON; now < MOODS; now++) {
        REFUSED(usw_graph_launch(graph, host.queue), expected[now].status, expected[now].message);
        CHECK(word_at(1) == !runs_step_by_step() && word_at(2) == 2);
    }
    now = WORKS;
    launch();
    CHECK(word_at(1) == 0 && word_at(2) == 0);
}

static void bad_offsets(void)
{
    OK(usw_sort(recording, &(usw_sort_args){.keys = words + 10,
                                            .keys_out = words + 20,
                                            .n = 5,
                                            .key_type = USW_U32,
                                            .segments = usw_by_offsets(words, USW_U32, 3)}));
    set_word(2, 0);
    usw_status status = usw_graph_launch(graph, host.queue);
    CHECK((status != USW_OK) == runs_step_by_step());
    REFUSED(status ? status : usw_sync(host.queue), USW_INVALID, "the offset at index 2");
    CHECK(word_at(20) == 20);
    set_word(2, 2);
    launch();
    CHECK(word_at(20) == 10);
}

enum { THREADS = 4, ROUNDS = 8 };

static void *record_and_launch(void *own_words)
{
    for (int i = 0; i < ROUNDS; i++) {
        OK(usw_fill(recording, (uint32_t *)own_words + i, 0, WORD));
        OK(usw_graph_launch(graph, host.queue));
    }
    return NULL;
}

static void threads_share_a_graph(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, record_and_launch, words + i * ROUNDS) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    for (int i = 0; i < THREADS * ROUNDS; i++)
        CHECK(word_at(i) == 0);
}

void test_misuse(void)
{
    RUN(bad_arguments_record_nothing);
    RUN(missing_graphs_and_queues);
    RUN(a_step_for_the_other_processor);
    RUN(too_little_scratch);
    RUN(a_step_that_fails);
    RUN(bad_offsets);
    RUN(threads_share_a_graph);
}
