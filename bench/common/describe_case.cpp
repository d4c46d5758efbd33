/* A case in words. */
#include "cases.h"

using std::string;
using std::to_string;

static string name_of(usw_type type)
{
    static const char *const NAMES[] = {"",    "bool", "i8",  "u8",   "i16", "u16", "i32", "u32",
                                        "i64", "u64",  "f16", "bf16", "f32", "f64", "c64", "c128"};
    return NAMES[type];
}

static string when(bool applies, const string &words)
{
    return applies ? " " + words : "";
}

static string describe_cut(const cut_spec &spec)
{
    static const char *const CUTS[] = {"", "offsets", "ranges", "rows", "keys"};
    static const char *const LENGTHS[LAWS] = {"",           "uniform~", "exponential~",
                                              "lognormal~", "pareto~",  "90%-empty~"};
    string type = spec.cut == USW_BY_ROWS ? "" : name_of(spec.type) + "-";
    return " n=" + to_string(spec.n) +
           when(spec.cut != USW_WHOLE,
                type + CUTS[spec.cut] + "=" + LENGTHS[spec.law] + to_string(spec.mean)) +
           when(spec.shuffled, "shuffled") + when(spec.gaps, "gaps") +
           when(spec.live > 0, "live=" + to_string(spec.live));
}

static string describe_call(const call_spec &spec)
{
    return when(spec.in_skew || spec.out_skew,
                "skew=" + to_string(spec.in_skew) + "/" + to_string(spec.out_skew)) +
           when(spec.through == THROUGH_CUB, "upsweep::cub") +
           when(spec.through == THROUGH_MUDA, "upsweep::muda") +
           when(spec.callers_scratch, "scratch") + when(spec.replayed, "replayed");
}

static string describe_types(const scan_spec &spec)
{
    return name_of(spec.in_type) +
           (spec.out_type == spec.in_type ? "" : ">" + name_of(spec.out_type));
}

static string describe_arithmetic(const scan_spec &spec)
{
    static const char *const OPS[] = {" sum", " product", " min", " max", " and", " or", " xor"};
    return describe_types(spec) + OPS[spec.op] + describe_cut(spec) +
           when(spec.columns > 1, "columns=" + to_string(spec.columns)) + when(spec.init, "init");
}

static string describe_indices(usw_type type, bool are_local = false)
{
    return when(type != USW_NO_TYPE, name_of(type) + (are_local ? "-local-indices" : "-indices"));
}

static string describe_keys(const keys_spec &spec)
{
    static const char *const NAMES[WORKLOADS] = {"",        "splats", "embedding-rows",
                                                 "experts", "morton", "matrix-entries"};
    return name_of(spec.key_type) + " " +
           (spec.source ? NAMES[spec.source] : KEY_NAMES[spec.kind]) + describe_cut(spec) +
           describe_indices(spec.index_type, spec.local_indices) +
           when(spec.descending, "descending") +
           when(spec.bits.given,
                "bits=" + to_string(spec.bits.begin) + ".." + to_string(spec.bits.end));
}

string describe(const scan_spec &spec)
{
    if (spec.as_offsets)
        return describe_types(spec) + " usw_offsets" + describe_cut(spec) +
               when(spec.tallies, "total nonzero") + describe_call(spec);
    return describe_arithmetic(spec) + when(spec.exclusive, "exclusive") +
           when(spec.reverse, "reverse") + when(spec.inits, "inits") +
           when(spec.totals, spec.totals_alone ? "totals-alone" : "totals") +
           when(spec.decay, "decay") + when(spec.in_place, "in-place") + describe_call(spec);
}

string describe(const sort_spec &spec)
{
    return describe_keys(spec) +
           when(spec.value_bytes > 0, "values=" + to_string(spec.value_bytes) + "B") +
           when(spec.no_keys_out, "no-keys-out") + describe_call(spec);
}

string describe(const reduce_spec &spec)
{
    return describe_arithmetic(spec) + describe_indices(spec.index_type) + describe_call(spec);
}

string describe(const select_spec &spec)
{
    return to_string(spec.item_bytes) + "B " + name_of(spec.flag_type) + "-flags " +
           to_string(spec.kept_percent) + "%" + describe_cut(spec) +
           when(spec.streak > 1, "streaks=" + to_string(spec.streak)) +
           describe_indices(spec.indices ? spec.index_type : USW_NO_TYPE) +
           when(spec.rejected, "rejected") + describe_call(spec);
}

string describe(const runs_spec &spec)
{
    return describe_cut(spec).substr(1) +
           when(spec.offsets, name_of(spec.index_type) + "-offsets") +
           when(spec.lengths, name_of(spec.index_type) + "-lengths") +
           when(spec.value_type != USW_NO_TYPE, name_of(spec.value_type) + "-sums") +
           describe_call(spec);
}

string describe(const top_k_spec &spec)
{
    return describe_keys(spec) + " k=" + to_string(spec.k) + describe_call(spec);
}
