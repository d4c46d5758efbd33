#include "report.h"

#include <algorithm>
#include <errno.h>
#include <getopt.h>
#include <regex.h>
#include <string.h>

bench_settings bench;

static const char USAGE[] =
    "usage: %s [options]\n"
    "  --filter REGEX  run only the cases whose names match\n"
    "  --csv FILE      write the rows there too\n"
    "  --matrix FILE   add a shape: the rows of this Matrix Market file, repeated\n"
    "  --alone         run no peers; results are still checked\n"
    "  --once          call the library once per case, for a profiler\n";

static const char *filter = "", *csv_path;
static FILE *csv;
static std::vector<bench_result> results;

static bool matches(const char *pattern, const std::string &name)
{
    regex_t compiled;
    must_succeed(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) == 0, pattern,
                 "this is not a regular expression");
    bool found = regexec(&compiled, name.c_str(), 0, nullptr, 0) == 0;
    regfree(&compiled);
    return found;
}

static bool read_own_option(const bench_option &own)
{
    char *end = nullptr;
    *own.value = own.takes_number ? strtoll(optarg, &end, 10) : 1;
    return !own.takes_number || (end != optarg && *end == 0 && *own.value >= 0);
}

void bench_read_options(int argc, char **argv, const std::vector<bench_option> &own)
{
    enum { FIRST_OWN = 256 };
    std::vector<option> options = {{"filter", required_argument, nullptr, 'f'},
                                   {"csv", required_argument, nullptr, 'c'},
                                   {"matrix", required_argument, nullptr, 'm'},
                                   {"alone", no_argument, nullptr, 'a'},
                                   {"once", no_argument, nullptr, 'o'}};
    for (size_t i = 0; i < own.size(); i++)
        options.push_back({own[i].name, own[i].takes_number, nullptr, FIRST_OWN + (int)i});
    options.push_back({});
    bool understood = true;
    for (int letter; (letter = getopt_long(argc, argv, "", options.data(), nullptr)) != -1;) {
        switch (letter) {
        case 'f': filter = optarg; break;
        case 'c': csv_path = optarg; break;
        case 'm': bench.matrix = optarg; break;
        case 'a': bench.alone = true; break;
        case 'o': bench.alone = bench.once = true; break;
        default: understood &= letter >= FIRST_OWN && read_own_option(own[letter - FIRST_OWN]);
        }
    }
    if (!understood || optind < argc) {
        fprintf(stderr, USAGE, argv[0]);
        for (const bench_option &each : own)
            fprintf(stderr, "  --%-13s %s\n",
                    (std::string(each.name) + (each.takes_number ? " N" : "")).c_str(), each.help);
        exit(2);
    }
}

void bench_begin_table(const std::string &machine)
{
    if (csv_path) {
        csv = fopen(csv_path, "w");
        must_succeed(csv != nullptr, csv_path, strerror(errno));
        fputs("case,upsweep_us,copy_us,peer_us,peer,correct\n", csv);
    }
    printf("%s. Microseconds per call.\n", machine.c_str());
    printf("%-*s %9s %9s %7s %9s %8s\n", bench.name_width, "case", "upsweep", "copy", "/ copy",
           "best peer", "speed-up");
}

bool bench_wants(const std::string &name)
{
    return matches(filter, name);
}

void bench_report(const bench_result &result)
{
    results.push_back(result);
    const char *peer_name = result.peer > 0 ? result.peer_name : "";
    printf("%-*s %9.2f", bench.name_width, result.name.c_str(), result.ours);
    if (result.copy > 0)
        printf(" %9.2f %7.2f", result.copy, result.ours / result.copy);
    else
        printf("%18s", "");
    if (result.peer > 0)
        printf(" %9.2f %8.2f  %s", result.peer, result.peer / result.ours, peer_name);
    puts(result.correct ? "" : "  WRONG");
    fflush(stdout);
    if (csv) {
        fprintf(csv, "\"%s\",%.3f,%.3f,%.3f,\"%s\",%d\n", result.name.c_str(), result.ours,
                result.copy, result.peer, peer_name, result.correct);
        fflush(csv);
    }
}

const std::vector<bench_result> &bench_results()
{
    return results;
}

void bench_summarize(const std::string &title, const std::string &pattern)
{
    spread over_copy, speed_up;
    int count = 0;
    for (const bench_result &result : results) {
        if (!matches(pattern.c_str(), result.name))
            continue;
        count++;
        if (result.copy > 0)
            over_copy.add(result.ours / result.copy, result.name);
        if (result.peer > 0)
            speed_up.add(result.peer / result.ours, result.name);
    }
    if (count == 0)
        return;
    printf("\n%s (%d cases)\n", title.c_str(), count);
    if (over_copy.count > 0)
        printf("  time over a copy's: geometric mean %.2f, worst %.2f (%s)\n", over_copy.mean(),
               over_copy.greatest, over_copy.greatest_name.c_str());
    if (speed_up.count > 0)
        printf("  speed-up:           geometric mean %.2f, worst %.2f (%s)\n", speed_up.mean(),
               speed_up.least, speed_up.least_name.c_str());
}

int bench_finish()
{
    std::vector<std::string> groups;
    int wrong = 0;
    for (const bench_result &result : results) {
        std::string group = result.name.substr(0, result.name.find('/'));
        if (std::find(groups.begin(), groups.end(), group) == groups.end()) {
            groups.push_back(group);
            bench_summarize(group, "^" + group + "(/|$)");
        }
        wrong += !result.correct;
    }
    printf("\n%zu cases, %d wrong.\n", results.size(), wrong);
    if (csv)
        must_succeed(!ferror(csv) && fclose(csv) == 0, "--csv", "the file could not be written");
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
