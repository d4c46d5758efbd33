/* Options and the table of results, for every benchmark. */
#ifndef UPSWEEP_BENCH_REPORT_H
#define UPSWEEP_BENCH_REPORT_H

#include <string>
#include <vector>

#include "basics.h"

struct bench_settings {
    struct CUstream_st *stream; /* on a GPU, everything runs on this */
    usw_queue queue;
    bool alone;          /* run no peers; results must still be checked */
    bool once;           /* for a profiler: each timing is a single call. Implies `alone`. */
    const char *matrix;  /* a Matrix Market file, or NULL */
    int name_width = 40; /* of the table's first column */
};

extern bench_settings bench;

/* Times are microseconds per call. */
struct bench_result {
    std::string name; /* "group/case"; each group gets its own geometric mean */
    double ours;
    double copy; /* 0 if none was timed */
    double peer; /* the best one; 0 if none ran */
    const char *peer_name;
    bool correct;

    /* Keeps the faster peer. A time of 0 is none. */
    void add_peer(double time, const char *by)
    {
        if (time > 0 && (peer == 0 || time < peer))
            peer = time, peer_name = by;
    }
};

/* The geometric mean and the extremes of some ratios. */
struct spread {
    int count = 0;
    double log_sum = 0, least = INFINITY, greatest = 0;
    std::string least_name, greatest_name;

    void add(double ratio, const std::string &name)
    {
        count++;
        log_sum += log(ratio);
        if (ratio < least)
            least = ratio, least_name = name;
        if (ratio > greatest)
            greatest = ratio, greatest_name = name;
    }
    double mean() const
    {
        return exp(log_sum / count);
    }
};

/* An option of one program's own. It takes a whole number, or else sets `value` to 1. */
struct bench_option {
    const char *name, *help;
    bool takes_number;
    int64_t *value;
};

/* Ends the program if they are wrong. */
void bench_read_options(int argc, char **argv, const std::vector<bench_option> &own = {});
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
