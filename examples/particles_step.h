/* Sorts particles in the unit cube into the cells of a grid: the first step of any neighbour
 * search.
 */
#ifndef UPSWEEP_EXAMPLES_PARTICLES_STEP_H
#define UPSWEEP_EXAMPLES_PARTICLES_STEP_H

#include <upsweep/graph.h>

#ifdef __CUDACC__
#define ON_BOTH __host__ __device__
#else
#define ON_BOTH
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    float x, y, z;
} point;

typedef struct {
    int particles, side; /* the grid has side^3 cells */
} grid_size;

/* A particle's cell, and how many got there before it. */
typedef struct __attribute__((aligned(8))) {
    int cell, arrival;
} ticket;

/* Afterwards cell c holds members[starts[c]] to members[starts[c + 1] - 1], in rising order. */
typedef struct {
    grid_size size;
    const point *positions;
    ticket *tickets;
    int *counts, *starts;
    unsigned *members;
} grid;

static inline ON_BOTH int cell_count(grid_size size)
{
    return size.side * size.side * size.side;
}

static inline ON_BOTH int cell_of(point at, int side)
{
    return ((int)(at.z * side) * side + (int)(at.y * side)) * side + (int)(at.x * side);
}

/* Runs the step, or records it. */
usw_status bin_particles(usw_queue queue, const grid *cells);

/* The kernels. Their data is a grid_size. */
usw_step_function count_on_cuda;   /* reads the positions; writes the tickets and the counts */
usw_step_function scatter_on_cuda; /* reads the tickets and the starts; writes the members */

#ifdef __cplusplus
}
#endif

#endif
