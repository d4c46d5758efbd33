/* usw_graph_dot. */
#include "support.h"

static const struct {
    const char *name, *label;
} AWKWARD[] = {
    {"a\"] ; x -> y [\"", "a\\\"] ; x -> y [\\\""},
    {"ends in \\", "ends in \\\\"},
    {"\\N \\n", "\\\\N \\\\n"},
    {"<b>&lt;</b> {a|b} %s", "<b>&amp;lt;</b> {a|b} %s"},
    {"two\nlines\x7f", "two\\\\x0alines\\\\x7f"},
    {"\u00e9 \u7c92 \U0001F680", "\u00e9 \u7c92 \U0001F680"},
    {"\xff \x80 \xc0\x80 \xed\xa0\x80 \xe7\xb2",
     "\\\\xff \\\\x80 \\\\xc0\\\\x80 \\\\xed\\\\xa0\\\\x80 \\\\xe7\\\\xb2"},
};

enum { NAMES = sizeof AWKWARD / sizeof *AWKWARD };

static void record_awkward_names(void)
{
    static char bytes[NAMES];
    for (int i = 0; i < NAMES; i++) {
        OK(usw_graph_name(graph, AWKWARD[i].name, &bytes[i], 1));
        OK(usw_step(recording,
                    &(usw_step_args){AWKWARD[i].name, do_nothing, .writes = {{&bytes[i], 1}}}));
    }
}

void draw_awkward_names(void)
{
    renew_graph();
    record_awkward_names();
    OK(usw_graph_dot(graph, stdout));
}

static void names_stay_text(void)
{
    record_awkward_names();
    char *text = drawing(), line[200];
    for (int i = 0; i < NAMES; i++) {
        (void)snprintf(line, sizeof line, "s%d [label=\"%d: %s\"]\n", i, i, AWKWARD[i].label);
        CHECK(strstr(text, line));
        (void)snprintf(line, sizeof line, "b%d [label=\"%s\\n1 B\"]\n", i, AWKWARD[i].label);
        CHECK(strstr(text, line));
    }
    free(text);
}

static void buffers_named_or_not(void)
{
    OK(usw_graph_name(graph, "in", words, 4 * WORD));
    OK(usw_copy(recording, words + 10, words, 4 * WORD));
    OK(usw_copy(recording, words + 20, words + 12, 4 * WORD));
    const char *lines[] = {"b0 [label=\"in\\n16 B\"]",
                           "b1 [label=\"(unnamed)\\n24 B\"]",
                           "b0 -> s0",
                           "s0 -> b1",
                           "b1 -> s1",
                           "s1 -> b2",
                           "s0 -> s1"};
    char *text = drawing();
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        CHECK(strstr(text, lines[i]));
    free(text);
}

static void a_file_that_cannot_be_written(void)
{
    char room[8];
    FILE *small = fmemopen(room, sizeof room, "w");
    REFUSED(usw_graph_dot(graph, small), USW_INVALID, "could not be written");
    (void)fclose(small);
    REFUSED(usw_graph_dot(graph, NULL), USW_INVALID, "file is NULL");
}

void test_drawing(void)
{
    RUN(names_stay_text);
    RUN(buffers_named_or_not);
    RUN(a_file_that_cannot_be_written);
}
