#include "user_code.h"

#include <string.h>

/* clang-format off */
USW_OPERATOR(matrix_2x2, (struct { uint32_t a, b, c, d; }),
             (out->a = a->a * b->a + a->b * b->c; out->b = a->a * b->b + a->b * b->d;
              out->c = a->c * b->a + a->d * b->c; out->d = a->c * b->b + a->d * b->d;));

USW_OPERATOR(matrix_4x4, (struct { uint32_t m[4][4]; }),
             (for (int i = 0; i < 4; i++)
                  for (int j = 0; j < 4; j++)
                      out->m[i][j] = a->m[i][0] * b->m[0][j] + a->m[i][1] * b->m[1][j] +
                                     a->m[i][2] * b->m[2][j] + a->m[i][3] * b->m[3][j];));

USW_OPERATOR(sealed_affine, (struct { uint8_t scale, shift, seal; }),
             (if (a->seal != 0x5e || b->seal != 0x5e)
                  *(volatile uint8_t *)(uintptr_t)a->seal = 0;
              out->scale = (uint8_t)(a->scale * b->scale);
              out->shift = (uint8_t)(a->shift * b->scale + b->shift);
              out->seal = 0x5e;));

USW_OPERATOR(byte_affine, (uint8_t),
             (*out = (uint8_t)((*a & 0xf0) * (*b & 15) + (*b & 0xf0) + (*a * *b & 15));));

USW_OPERATOR(short_affine, (struct { uint8_t scale, shift; }),
             (out->scale = (uint8_t)(a->scale * b->scale);
              out->shift = (uint8_t)(a->shift * b->scale + b->shift);));

USW_MAP(square_plus_index, (int16_t), (int64_t),
        (*out = *in * *in + index * *(const int64_t *)data;));

USW_MAP(matrix_of_index, (char), (struct { uint32_t a, b, c, d; }),
        (out->a = (uint32_t)index; out->b = 1; out->c = 1; out->d = 0;));

USW_EQUALITY(same_building, (struct { int16_t street, room, house; }),
             (return a->street == b->street && a->house == b->house;));
/* clang-format on */

const usw_operator *const MATRIX_2X2 = &matrix_2x2, *const MATRIX_4X4 = &matrix_4x4;
const usw_operator *const SEALED_AFFINE = &sealed_affine;
const usw_operator *const BYTE_AFFINE = &byte_affine, *const SHORT_AFFINE = &short_affine;
const usw_map *const SQUARE_PLUS_INDEX = &square_plus_index;
const usw_map *const MATRIX_OF_INDEX = &matrix_of_index;
const usw_equality *const SAME_BUILDING = &same_building;

void reference_combine(const usw_operator *custom, void *prefix, const void *next)
{
    uint8_t *first = prefix;
    const uint8_t *then = next;
    if (custom == BYTE_AFFINE) {
        int scale = *first % 16 * (*then % 16), shift = *first / 16 * (*then % 16) + *then / 16;
        *first = (uint8_t)(shift % 16 * 16 + scale % 16);
        return;
    }
    if (custom == SEALED_AFFINE || custom == SHORT_AFFINE) {
        first[0] *= then[0];
        first[1] = (uint8_t)(first[1] * then[0] + then[1]);
        return;
    }
    int side = custom == MATRIX_2X2 ? 2 : 4;
    uint32_t left[16], right[16], product[16] = {0};
    memcpy(left, prefix, custom->item.bytes);
    memcpy(right, next, custom->item.bytes);
    for (int cell = 0; cell < side * side; cell++)
        for (int k = 0; k < side; k++)
            product[cell] += left[cell - cell % side + k] * right[k * side + cell % side];
    memcpy(prefix, product, custom->item.bytes);
}

void reference_map(const usw_map *map, void *item, const void *in, int64_t at, const void *data)
{
    if (map == MATRIX_OF_INDEX) {
        memcpy(item, (uint32_t[]){(uint32_t)at, 1, 1, 0}, 16);
        return;
    }
    int64_t input = ((const int16_t *)in)[at];
    *(int64_t *)item = input * input + at * *(const int64_t *)data;
}

bool reference_equal(const place *keys, int64_t a, int64_t b)
{
    return keys[a].street == keys[b].street && keys[a].house == keys[b].house;
}
