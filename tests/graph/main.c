/* graph_test cpu|sim|gpu [test], or graph_test awkward_names */
#include "support.h"

machine host;
usw_graph *graph;
usw_queue recording;
uint32_t *words;

static const char *chosen;

void renew_graph(void)
{
    usw_graph_destroy(graph);
    OK(usw_graph_create(&graph));
    recording = usw_record(graph);
}

void run_test(const char *name, void (*test)(void))
{
    static uint32_t counting[WORDS];
    if (chosen && strcmp(chosen, name) != 0)
        return;
    for (int i = 0; i < WORDS; i++)
        counting[i] = i;
    puts(name);
    renew_graph();
    upload(&host, words, counting, sizeof counting);
    test();
}

bool runs_step_by_step(void)
{
    return host.on == ON_CPU || getenv("UPSWEEP_SYNC");
}

void launch(void)
{
    OK(usw_graph_launch(graph, host.queue));
    OK(usw_sync(host.queue));
}

uint32_t word_at(int index)
{
    uint32_t value;
    download(&host, &value, words + index, WORD);
    return value;
}

void set_word(int index, uint32_t value)
{
    upload(&host, words + index, &value, WORD);
}

char *drawing(void)
{
    char *text;
    size_t bytes;
    FILE *file = open_memstream(&text, &bytes);
    OK(usw_graph_dot(graph, file));
    CHECK(fclose(file) == 0);
    return text;
}

typedef struct {
    int count, *calls;
} sum_data;

static usw_status sum(const usw_step_call *call)
{
    const sum_data *data = call->data;
    CHECK(call->queue.kind == host.queue.kind);
    if (data->calls)
        ++*data->calls;
    return usw_inclusive_sum(call->queue, (const uint32_t *)call->reads[0],
                             (uint32_t *)call->writes[0], data->count);
}

usw_step_args summing_step(int from, int to, int count, int *calls)
{
    static sum_data reused; /* so that a graph which did not copy it goes wrong */
    reused = (sum_data){count, calls};
    return (usw_step_args){.name = "sum",
                           .on_cpu = sum,
                           .on_cuda = sum,
                           .reads = {{words + from, (size_t)count * WORD}},
                           .writes = {{words + to, (size_t)count * WORD}},
                           .data = &reused,
                           .data_bytes = sizeof reused};
}

usw_status do_nothing(const usw_step_call *call)
{
    (void)call;
    return USW_OK;
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    if (strcmp(argv[1], "awkward_names") == 0) {
        draw_awkward_names();
        return 0;
    }
    chosen = argv[2];
    host = open_named_machine(argv[1]);
    words = (uint32_t *)machine_allocate(&host, WORDS * WORD);
    test_order();
    test_rebinds();
    test_misuse();
    test_drawing();
    if (host.on != ON_CPU)
        test_cuda();
    usw_graph_destroy(graph);
    machine_free(&host, (char *)words);
    close_machine(&host);
    return 0;
}
