/* What the graph tests share. Each runs on the CPU, the simulator and a GPU. */
#ifndef UPSWEEP_TESTS_GRAPH_SUPPORT_H
#define UPSWEEP_TESTS_GRAPH_SUPPORT_H

#include <stdlib.h>
#include <string.h>
#include <upsweep/graph.h>

#include "checks.h"
#include "table/machine.h"

enum { WORDS = 1 << 14, WORD = sizeof(uint32_t) };

/* Each test starts with an empty graph, and with memory that counts up from 0. */
extern machine host;
extern usw_graph *graph;
extern usw_queue recording;
extern uint32_t *words;

#define RUN(test) run_test(#test, test)
void run_test(const char *name, void (*test)(void));

/* True under UPSWEEP_SYNC too. */
bool runs_step_by_step(void);
void launch(void);
uint32_t word_at(int index);
void set_word(int index, uint32_t value);
void renew_graph(void);
/* For free(). */
char *drawing(void);

/* A user's step that sums `count` words by calling the library. Its data counts its calls. */
usw_step_args summing_step(int from, int to, int count, int *calls);
usw_status do_nothing(const usw_step_call *call);

void test_order(void);
void test_rebinds(void);
void test_misuse(void);
void test_drawing(void);
void test_cuda(void);
/* Prints a graph whose names are awkward, for Graphviz itself to read. */
void draw_awkward_names(void);

#endif
