/* Checks that end the program at the first failure. */
#ifndef UPSWEEP_TESTS_CHECKS_H
#define UPSWEEP_TESTS_CHECKS_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <upsweep.h>

enum { SKIPPED = 77 };

#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
#define OK(call) CHECK((call) == USW_OK)
#define REFUSED(call, status, words) CHECK((call) == (status) && strstr(usw_error(), words))

__attribute__((noreturn)) static inline void check_failed(const char *condition, const char *file,
                                                          int line)
{
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s:%d: failed: %s\nlast message: %s\n", file, line, condition,
                  usw_error());
    _Exit(EXIT_FAILURE);
}

#endif
