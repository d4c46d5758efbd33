upsweep_layer(graph buffers.c dot.c edges.c graph.c steps.c)
