/* The program of tests/cpp, against the real CUB. */
#define WITH_CUB
#include "cpp/program.cpp" /* NOLINT(bugprone-suspicious-include) */
