#!/bin/sh
# Runs the benchmarks that were built in the folder $1, for `make bench`.
set -eu
bin=$1
status=0

run() {
    name=$1
    shift
    [ -z "${FILTER:-}" ] || set -- "$@" --filter "$FILTER"
    [ -z "${CSV:-}" ] || set -- "$@" --csv "$CSV/$name.csv"
    printf '\n== %s\n' "$name"
    "$bin/bench_$name" "$@" || status=1
}

[ -z "${CSV:-}" ] || mkdir -p -- "$CSV"
if [ -x "$bin/bench_sort" ]; then
    run scan ${MATRIX:+--matrix "$MATRIX"}
    run scan_small
    run sort ${MATRIX:+--matrix "$MATRIX"}
    run reduce ${MATRIX:+--matrix "$MATRIX"}
    run sort_array
    run sort_small
    run top_k
    run iterators
    run calls
    run graph
    run sweep
else
    echo "With no GPU or no CUDA toolkit, only the CPU is measured."
fi
run growth
if [ -x "$bin/bench_cpu" ]; then
    run cpu
else
    echo "The CPU's benchmark needs Highway and oneTBB (Debian: libhwy-dev libtbb-dev)."
    status=1
fi
exit $status
