# The kernels that are built into the library: a source, then its definitions in the recipe's order.
upsweep_kernel(segments.cu)
