/* Options and the table of results, for every benchmark. */
#ifndef UPSWEEP_BENCH_REPORT_H
#define UPSWEEP_BENCH_REPORT_H

#include <string>
#include <vector>

#include "basics.h"

struct bench_settings {
    struct CUstream_st *stream; /* on a GPU, everything runs on this */
    usw_queue queue;
    bool alone;         /* run no peers; results must still be checked */
    bool once;          /* for a profiler: each timing is a single call. Implies `alone`. */
    const char *matrix; /* a Matrix Market file, or NULL */
};

extern bench_settings bench;

/* Times are microseconds per call. */
struct bench_result {
    std::string name; /* "group/case"; each group gets its own geometric mean */
    double ours, copy;
    double peer; /* the best one; 0 if none ran */
    const char *peer_name;
    bool correct;
};

/* Ends the program if they are wrong. */
void bench_read_options(int argc, char **argv);
void bench_begin_table(const std::string &machine);
/* Whether the filter lets this case through. */
bool bench_wants(const std::string &name);

/* Prints the row at once, which is also the run's progress. */
void bench_report(const bench_result &result);
const std::vector<bench_result> &bench_results();
/* One line on the results whose names match the regular expression, if there are any. */
void bench_summarize(const std::string &title, const std::string &pattern);
/* Summarizes each group, and returns the program's exit status. */
int bench_finish();

#endif
