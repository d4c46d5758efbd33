upsweep_layer(api check.c offsets.c queue.c request.c scan.c segments.c sort.c)
