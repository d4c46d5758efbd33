/* A user's operator, input map and key equality: text for the GPU, and loops for the CPU. */
#ifndef UPSWEEP_OPERATOR_H
#define UPSWEEP_OPERATOR_H

#include <stddef.h>

enum { USW_MAX_ITEM_BYTES = 64 };

/* A C type. */
typedef struct {
    const char *text;
    size_t bytes, alignment;
} usw_type_text;

/* `body` is that of: void f(item *out, const item *a, const item *b). `out` aliases neither. */
typedef struct {
    const char *name;
    usw_type_text item;
    const char *body;
} usw_operator;

/* `body` is that of: void f(item *out, const input *in, int64_t index, const void *data). */
typedef struct {
    const char *name;
    usw_type_text input, item;
    const char *body;
} usw_map;

/* `body` is that of: bool f(const key *a, const key *b). `a` is the key at the lower index. */
typedef struct {
    const char *name;
    usw_type_text key;
    const char *body;
} usw_equality;

#endif
