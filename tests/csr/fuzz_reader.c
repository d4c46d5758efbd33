/* A libFuzzer target: any bytes give either a matrix whose entries lie inside it, or a message. */
#include <stdlib.h>

#include "matrix_market.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    FILE *file = fmemopen((void *)bytes, size, "r");
    matrix read;
    matrix_error error;
    if (!matrix_read(file, &read, &error) && (error.line < 1 || error.text[0] == '\0'))
        abort();
    for (int64_t i = 0; i < read.count; i++) {
        matrix_entry entry = read.entries[i];
        if (entry.row < 0 || entry.row >= read.rows || entry.column < 0 ||
            entry.column >= read.columns)
            abort();
    }
    free(read.entries);
    fclose(file);
    return 0;
}
