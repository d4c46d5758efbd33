upsweep_layer(base status.c)
