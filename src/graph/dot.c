/* usw_graph_dot. Nodes are numbered, so a name only ever appears inside a quoted label. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "graph/graph.h"

/* A named buffer, or the union of overlapping arrays that lie outside all of them. */
typedef struct {
    const char *name;
    byte_range place;
} region;

typedef struct {
    region *all; /* the named ones; then the others, by address */
    size_t named, count;
} region_list;

/* The length of the printable UTF-8 character at `text`, or 0. */
static int character_bytes(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    int bytes = text[0] < 0xc0 ? 0 : text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & 0xff >> bytes;
    for (int i = 1; i < bytes; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_character = code <= 0x10ffff && code >> 11 != 0x1b && (code | 1) != 0xffff;
    return is_character && code >= least[bytes] ? bytes : 0;
}

/* Graphviz gives meaning to quotes, backslashes and HTML entities. Other bytes show as \xNN. */
static void write_text(FILE *file, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int bytes = character_bytes(at);
        if (!bytes)
            (void)fprintf(file, "\\\\x%02x", *at);
        else if (*at == '"' || *at == '\\')
            (void)fprintf(file, "\\%c", *at);
        else if (*at == '&')
            (void)fputs("&amp;", file);
        else
            (void)fwrite(at, 1, bytes, file);
        at += bytes ? bytes : 1;
    }
}

static bool is_named(const usw_graph *graph, byte_range place)
{
    for (int i = 0; i < graph->buffer_count; i++)
        if (ranges_meet(graph->buffers[i].place, place))
            return true;
    return false;
}

static int by_address(const void *left, const void *right)
{
    uintptr_t a = ((const region *)left)->place.begin, b = ((const region *)right)->place.begin;
    return (a > b) - (a < b);
}

static int by_overlap(const void *left, const void *right)
{
    byte_range a = ((const region *)left)->place, b = ((const region *)right)->place;
    return (a.begin >= b.end) - (b.begin >= a.end);
}

static usw_status find_regions(const usw_graph *graph, region_list *regions)
{
    size_t bytes = (graph->buffer_count + count_arrays(graph) + 1) * sizeof(region);
    if (!(regions->all = malloc(bytes)))
        return no_host_memory(bytes);
    for (int i = 0; i < graph->buffer_count; i++)
        regions->all[regions->count++] = (region){graph->buffers[i].name, graph->buffers[i].place};
    regions->named = regions->count;
    for (int i = 0; i < graph->step_count; i++) {
        const footprint *arrays = &graph->steps[i]->work.arrays;
        for (int j = 0; j < arrays->count; j++)
            if (!is_named(graph, range_of(&arrays->spans[j])))
                regions->all[regions->count++] = (region){NULL, range_of(&arrays->spans[j])};
    }
    size_t count = regions->count - regions->named;
    if (count == 0)
        return USW_OK;
    region *unnamed = regions->all + regions->named, *last = unnamed;
    qsort(unnamed, count, sizeof *unnamed, by_address);
    for (size_t i = 1; i < count; i++)
        if (!ranges_meet(last->place, unnamed[i].place))
            *++last = unnamed[i];
        else if (unnamed[i].place.end > last->place.end)
            last->place.end = unnamed[i].place.end;
    regions->count = (size_t)(last + 1 - regions->all);
    return USW_OK;
}

static void write_use(FILE *file, int step_index, size_t region_index, bool written)
{
    if (written)
        (void)fprintf(file, "    s%d -> b%zu [color=firebrick]\n", step_index, region_index);
    else
        (void)fprintf(file, "    b%zu -> s%d\n", region_index, step_index);
}

static void write_uses(FILE *file, const region_list *regions, int index, const span *array)
{
    region used = {NULL, range_of(array)};
    bool named = false;
    for (size_t i = 0; i < regions->named; i++)
        if (ranges_meet(regions->all[i].place, used.place)) {
            write_use(file, index, i, array->written);
            named = true;
        }
    if (named)
        return;
    const region *found = bsearch(&used, regions->all + regions->named,
                                  regions->count - regions->named, sizeof used, by_overlap);
    write_use(file, index, (size_t)(found - regions->all), array->written);
}

static void write_steps(FILE *file, const usw_graph *graph)
{
    (void)fputs("    node [shape=box, style=\"rounded,filled\", fillcolor=lightblue]\n"
                "    edge [penwidth=2, weight=20]\n",
                file);
    for (int i = 0; i < graph->step_count; i++) {
        (void)fprintf(file, "    s%d [label=\"%d: ", i, i);
        write_text(file, graph->steps[i]->name);
        (void)fputs("\"]\n", file);
        for (size_t edge = graph->order.first[i]; edge < graph->order.first[i + 1]; edge++)
            (void)fprintf(file, "    s%d -> s%d\n", graph->order.earlier[edge], i);
    }
}

static void write_regions(FILE *file, const usw_graph *graph, const region_list *regions)
{
    (void)fputs("    node [shape=cylinder, style=filled, fillcolor=gray95, fontsize=12]\n"
                "    edge [style=dashed, color=gray45, penwidth=1, weight=1]\n",
                file);
    for (size_t i = 0; i < regions->count; i++) {
        const region *drawn = &regions->all[i];
        (void)fprintf(file, "    b%zu [label=\"", i);
        write_text(file, drawn->name ? drawn->name : "(unnamed)");
        (void)fprintf(file, "\\n%zu B\"]\n", (size_t)(drawn->place.end - drawn->place.begin));
    }
    for (int i = 0; i < graph->step_count; i++) {
        const footprint *arrays = &graph->steps[i]->work.arrays;
        for (int j = 0; j < arrays->count; j++)
            write_uses(file, regions, i, &arrays->spans[j]);
    }
}

static usw_status draw(usw_graph *graph, FILE *file, region_list *regions)
{
    if (!file)
        return fail(USW_INVALID, "file is NULL, but must be open for writing");
    TRY(order_steps(graph));
    TRY(find_regions(graph, regions));
    (void)fputs("strict digraph upsweep {\n    node [fontname=Helvetica]\n", file);
    write_steps(file, graph);
    write_regions(file, graph, regions);
    (void)fputs("}\n", file);
    if (fflush(file) != 0 || ferror(file))
        return fail(USW_INVALID, "file could not be written: %s", strerror(errno));
    return USW_OK;
}

usw_status usw_graph_dot(const usw_graph *graph, FILE *file)
{
    usw_graph *locked = (usw_graph *)graph; /* only its lock and its remembered order change */
    TRY(lock_graph(locked));
    region_list regions = {0};
    usw_status status = draw(locked, file, &regions);
    free(regions.all);
    return unlock_graph(locked, status);
}
