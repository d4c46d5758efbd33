#!/bin/sh
# Graphviz ($2) must show the awkward names of the test program ($1) as they were typed.
set -eu
picture=$("$1" awkward_names | "$2" -Tsvg 2>&1)

expect() {
    found=$(printf '%s\n' "$picture" | grep -cF -- "$2" || true)
    [ "$found" = "$1" ] || { printf '%s\n' "$picture" "found $found times, not $1: $2"; exit 1; }
}

expect 0 Warning
expect 14 'class="node"'
expect 7 'class="edge"'
expect 2 'a&quot;] ; x &#45;&gt; y [&quot;<'
expect 2 'ends in \<'
expect 2 '\N \n<'
expect 2 '&lt;b&gt;&amp;lt;&lt;/b&gt; {a|b} %s<'
expect 2 'two\x0alines\x7f<'
expect 2 'é 粒 🚀<'
