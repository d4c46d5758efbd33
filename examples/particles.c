/* A particle step that is recorded once and replayed for every frame: count the particles of each
 * cell, turn the counts into offsets, scatter, and sort each cell.
 *
 * `particles --dot` prints the graph for Graphviz instead. */
#include <stdlib.h>
#include <string.h>

#include "particles_step.h"
#include "queue.h"

enum { PARTICLES = 100000, SIDE = 32, CELLS = SIDE * SIDE * SIDE, FRAMES = 4 };

static point positions[PARTICLES];
static int starts[CELLS + 1];
static unsigned members[PARTICLES];

/* Below 1 even as a float, and more crowded near the origin in each frame. */
static float coordinate(int frame)
{
    return (float)(0.999 * drand48() * (1 - drand48() * frame / FRAMES));
}

static usw_graph *record(const grid *cells, int *fullest)
{
    usw_graph *graph;
    must(usw_graph_create(&graph));
    must(bin_particles(usw_record(graph), cells));
    /* This needs only the counts, so it runs beside the offsets, the scatter and the sort. */
    must(usw_scan(
        usw_record(graph),
        &(usw_scan_args){
            .in = cells->counts, .totals = fullest, .n = CELLS, .type = USW_I32, .op = USW_MAX}));

    must(usw_graph_name(graph, "positions", cells->positions, sizeof positions));
    must(usw_graph_name(graph, "tickets", cells->tickets, PARTICLES * sizeof(ticket)));
    must(usw_graph_name(graph, "counts", cells->counts, CELLS * sizeof(int)));
    must(usw_graph_name(graph, "starts", cells->starts, sizeof starts));
    must(usw_graph_name(graph, "members", cells->members, sizeof members));
    must(usw_graph_name(graph, "fullest", fullest, sizeof *fullest));
    return graph;
}

static bool matches_loop(int fullest)
{
    int seen[CELLS] = {0}, most = 0;
    bool right = starts[0] == 0;
    for (int i = 0; i < PARTICLES; i++) {
        int cell = cell_of(positions[i], SIDE), place = starts[cell] + seen[cell]++;
        right &= place >= 0 && place < PARTICLES && members[place] == (unsigned)i;
        most = seen[cell] > most ? seen[cell] : most;
    }
    for (int cell = 0; cell < CELLS; cell++)
        right &= starts[cell + 1] - starts[cell] == seen[cell];
    return right && most == fullest;
}

static bool run_frames(usw_queue queue, usw_graph *graph, const grid *cells, const int *fullest)
{
    bool right = true;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < PARTICLES; i++)
            positions[i] = (point){coordinate(frame), coordinate(frame), coordinate(frame)};
        /* Each frame arrives in a buffer of its own. Written in place, it would need no rebind. */
        point *arrived = queue_array(queue, positions, sizeof positions);
        must(usw_graph_rebind(graph, "positions", arrived));
        must(usw_graph_launch(graph, queue));

        int most;
        queue_read(queue, &most, fullest, sizeof most);
        queue_read(queue, starts, cells->starts, sizeof starts);
        queue_read(queue, members, cells->members, sizeof members);
        queue_free(queue, arrived);
        printf("frame %d: the fullest cell holds %d particles\n", frame, most);
        right &= matches_loop(most);
    }
    return right;
}

int main(int argc, char **argv)
{
    bool draws = argc == 2 && strcmp(argv[1], "--dot") == 0;
    if (argc > 1 && !draws) {
        fprintf(stderr, "usage: %s [--dot]\n", argv[0]);
        return 2;
    }
    usw_queue queue = draws ? usw_cpu(0) : choose_queue();
    grid cells = {.size = {PARTICLES, SIDE},
                  .positions = positions, /* recording reads nothing, so any address will do */
                  .tickets = queue_array(queue, NULL, PARTICLES * sizeof(ticket)),
                  .counts = queue_array(queue, NULL, CELLS * sizeof(int)),
                  .starts = queue_array(queue, NULL, sizeof starts),
                  .members = queue_array(queue, NULL, sizeof members)};
    int *fullest = queue_array(queue, NULL, sizeof *fullest);
    usw_graph *graph = record(&cells, fullest);

    int status = EXIT_SUCCESS;
    srand48(1);
    if (draws)
        must(usw_graph_dot(graph, stdout));
    else
        status = verdict(run_frames(queue, graph, &cells, fullest));

    usw_graph_destroy(graph);
    queue_free(queue, cells.tickets);
    queue_free(queue, cells.counts);
    queue_free(queue, cells.starts);
    queue_free(queue, cells.members);
    queue_free(queue, fullest);
    return status;
}
