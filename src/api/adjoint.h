/* The backward pass of a linear recurrence, in one pass over memory. It serves the
 * Python package's gradients, and only on a CUDA queue: the CPU composes it from scans.
 *
 * The recurrence was states[i] = decay[i] * states[i - 1] + x[i]. Its adjoint runs the other way:
 *
 *     out[i] = in[i] + decay[i + 1] * out[i + 1]      the gradient of x, if `in` is that of states
 *     decay_out[i] = out[i] * states[i - 1]           the gradient of decay
 *
 * At a segment's end, `inits` stands for the second term, and is the gradient of the recurrence's
 * totals. At its start, `starts` stands for states[i - 1], and `totals` gets decay[i] * out[i], the
 * gradient of `starts`.
 *
 * If the recurrence was exclusive, each of its states is the one before its item. Then:
 *
 *     out[i] = in[i + 1] + decay[i + 1] * out[i + 1]
 *     decay_out[i] = out[i] * states[i]
 *
 * Now `inits` stands for all of the first sum, `totals` gets what would be out[i - 1], and `starts`
 * is not read. */
#ifndef UPSWEEP_API_ADJOINT_H
#define UPSWEEP_API_ADJOINT_H

#include <upsweep.h>

/* The arrays of items all have one real type. The three with a value for each segment and column
 * have `state_type`, and may be NULL, which for an input means 0. */
typedef struct {
    const void *in, *decay, *states;
    void *out, *decay_out; /* the first is NULL for a product, whose items are all decays */
    const void *inits, *starts;
    void *totals;
    int64_t n, columns;
    usw_type type, state_type; /* the second is the first, or USW_F32 for 16-bit items */
    bool reverse;              /* the adjoint's direction, so it is set for the formulas above */
    bool exclusive;
    usw_segments segments; /* a whole array, rows or offsets */
    usw_scratch scratch;
} scan_adjoint_args;

usw_status scan_adjoint(usw_queue queue, const scan_adjoint_args *args);
usw_status scan_adjoint_scratch(usw_queue queue, const scan_adjoint_args *args, size_t *bytes);

#endif
