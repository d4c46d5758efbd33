#include "scan_items.h"

#include <math.h>

#include "reference/user_code.h"

/* Odd on the diagonal and even off it, so that a long product does not fall to 0. */
static void fill_custom(uint64_t *random, void *items, const usw_operator *custom, int64_t count)
{
    int side = custom == MATRIX_2X2 ? 2 : 4;
    for (int64_t i = 0; i < count; i++) {
        if (custom->item.bytes < 4) {
            uint64_t noise = next_random(random) | 1;
            set_bits(items, custom->item.bytes, i, (noise & 0xffff) | SEAL << 16);
            continue;
        }
        for (int cell = 0; cell < side * side; cell++)
            set_bits(items, 4, i * side * side + cell,
                     2 * next_random(random) + (cell % (side + 1) == 0));
    }
}

/* Minima, maxima and masks keep changing until `progress` is 1, so late tiles are tested too. */
static uint64_t draw_word(uint64_t *random, usw_op op, type_facts type, double progress,
                          int64_t rows)
{
    int width = 8 * (int)type.bytes;
    uint64_t noise = next_random(random), ones = UINT64_MAX >> (64 - width);
    bool rare = random_below(random, rows / width + 2) == 0;
    if (type.is == BOOLEAN)
        return op == USW_MIN || op == USW_AND || op == USW_PRODUCT ? !rare
               : op == USW_MAX || op == USW_OR                     ? rare
                                                                   : noise & 1;
    uint64_t least = type.is == SIGNED ? ones / 2 + 1 : 0;
    uint64_t climb = (uint64_t)(random_fraction(random) * progress * 0.999 * (double)ones);
    switch (op) {
    case USW_PRODUCT: return noise | 1;
    case USW_MIN: return least - 1 - climb;
    case USW_MAX: return least + climb;
    case USW_AND: return ~((uint64_t)rare << noise % width);
    case USW_OR: return (uint64_t)rare << noise % width;
    default: return noise;
    }
}

/* Sizes alternate between 2 and 1/2, so the product of any stretch is a small power of two. */
static number draw_factor(uint64_t noise, type_class is, int64_t row)
{
    static const number turns[] = {1, -1, I, -I};
    if (is < REAL)
        return is == SIGNED ? turns[noise % 2] : 1;
    return turns[noise % (is == COMPLEX ? 4 : 2)] * (row % 2 ? 2 : 0.5);
}

static number draw_number(uint64_t *random, usw_op op, type_class is, double progress, int64_t row)
{
    uint64_t noise = next_random(random);
    if (op == USW_PRODUCT)
        return draw_factor(noise, is, row);
    if (is == BOOLEAN || is == UNSIGNED)
        return noise % 2;
    double small = (double)(noise % 7) - 3;
    if (is != REAL || op == USW_SUM)
        return small + (is == COMPLEX ? (double)(noise >> 62) - 1.5 : 0) * I;
    if (op == USW_LOGSUMEXP)
        return noise >> 60 ? small + 20 * progress : -INFINITY;
    if (progress > 0.9 && noise % 5000 == 0)
        return noise >> 63 ? NAN : -NAN;
    return (op == USW_MAX ? 1 : -1) * (200 * progress * random_fraction(random) - 100);
}

void fill_scan_items(uint64_t *random, void *items, const algebra *of, item_layout layout)
{
    int64_t count = layout.rows * layout.columns;
    if (of->custom) {
        fill_custom(random, items, of->custom, count);
        return;
    }
    usw_type type = layout.use == STARTS    ? state_of(of)
                    : layout.use == FACTORS ? decay_type_of(of)
                    : of->map               ? USW_I16
                                            : of->type;
    usw_op op = layout.use == FACTORS ? USW_PRODUCT : of->op;
    for (int64_t i = 0; i < count; i++) {
        int64_t row = i / layout.columns;
        double progress = (double)(layout.reverse ? layout.rows - row : row) / (double)layout.rows;
        if (layout.use == STARTS)
            progress = 0.3;
        if (layout.use == FACTORS && of->decay_form && TYPES[type].is >= REAL)
            set_number(items, type, i, (double)random_below(random, 3) - 1);
        else if (TYPES[state_of(of)].is < REAL)
            set_bits(items, TYPES[type].bytes, i,
                     draw_word(random, op, TYPES[type], progress, layout.rows));
        else
            set_number(items, type, i, draw_number(random, op, TYPES[type].is, progress, row));
    }
}

array_form form_of(const algebra *of, const char *name, usw_type of_type, bool written)
{
    array_form form = {.name = name, written ? EXACT : INPUT, of_type};
    type_facts type = TYPES[form.type];
    if (of->custom) {
        form.bytes = of->custom->item.bytes;
        form.alignment = of->custom->item.alignment;
    }
    if (written && type.is >= REAL)
        form.role = VALUES;
    if (of->op == USW_LOGSUMEXP)
        form.tolerance = type.bytes == 8 ? 1e-11 : type.bytes == 4 ? 1e-4 : 1e-2;
    return form;
}

bool is_allowed(algebra of)
{
    type_facts in = TYPES[of.type], out = TYPES[of.out_type];
    int in_kind = in.is - (in.is > SIGNED), out_kind = out.is - (out.is > SIGNED);
    if (out_kind < in_kind || out.bytes >> (out.is == COMPLEX) < in.bytes >> (in.is == COMPLEX))
        return false;
    if (of.decay)
        return of.op == USW_SUM && out.is != BOOLEAN;
    switch (of.op) {
    case USW_SUM:
    case USW_PRODUCT: return true;
    case USW_MIN:
    case USW_MAX: return out.is != COMPLEX;
    case USW_LOGSUMEXP: return out.is == REAL;
    default: return out.is < REAL;
    }
}

algebra random_built_in(uint64_t *random)
{
    for (;;) {
        algebra of = {.op = (usw_op)random_below(random, USW_LOGSUMEXP + 1)};
        of.type = (usw_type)(1 + random_below(random, USW_C128));
        of.out_type = random_below(random, 3) ? of.type : (usw_type)(1 + random_below(random, 15));
        if (is_allowed(of))
            return of;
    }
}
