#include "scan_case.h"

/* The greatest error as a share of the greatest sum, and how often the sum falls. */
static void print_error(const char *name, const std::vector<float> &in, const float *device_out,
                        bool counts_falls)
{
    std::vector<float> out(in.size());
    MUST(cudaMemcpy(out.data(), device_out, in.size() * sizeof(float), cudaMemcpyDeviceToHost));
    long double sum = 0, greatest = 0, error = 0;
    int64_t falls = 0;
    for (size_t i = 0; i < in.size(); i++) {
        sum += in[i];
        greatest = std::max(greatest, fabsl(sum));
        error = std::max(error, fabsl(out[i] - sum));
        falls += i > 0 && out[i] < out[i - 1];
    }
    printf("  %s %.1e", name, (double)(error / greatest));
    if (counts_falls)
        printf(" (falls %lld times)", (long long)falls);
}

static void compare_on(int log_n, bool normal)
{
    std::string name =
        std::string("error/") + (normal ? "normal" : "uniform") + "/2^" + std::to_string(log_n);
    if (!bench_wants(name) || bench.alone)
        return;
    int64_t n = (int64_t)1 << log_n;
    device_array<float> in(n), out(n);
    float *values = in;
    for_each_index(n, [=] __device__(int64_t i) {
        values[i] = (float)(normal ? random_normal(9, i) : random_unit(9, i));
    });
    std::vector<float> host(n);
    MUST(cudaMemcpy(host.data(), in, n * sizeof(float), cudaMemcpyDeviceToHost));

    printf("%-40s", name.c_str());
    usw_scan_args args = {in, out, n, USW_F32};
    MUST(usw_scan(bench.queue, &args));
    print_error("Upsweep", host, out, !normal);
    time_peer(cub_sum<float, float>, in, out, nullptr, n);
    print_error("CUB", host, out, !normal);
    puts("");
}

void compare_float_errors()
{
    for (bool normal : {false, true})
        for (int log_n : {12, 16, 20, 23, 26})
            compare_on(log_n, normal);
}
