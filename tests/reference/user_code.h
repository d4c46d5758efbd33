/* The users' operators, maps and equality under test, and the reference's own versions of them. */
#ifndef UPSWEEP_TESTS_USER_CODE_H
#define UPSWEEP_TESTS_USER_CODE_H

#include <upsweep.h>

/* Products of square matrices of u32, which do not commute: 16 bytes, and the largest item. */
extern const usw_operator *const MATRIX_2X2, *const MATRIX_4X4;
/* Three bytes: x -> scale * x + shift, and a seal. It crashes on an item without the seal. */
extern const usw_operator *const SEALED_AFFINE;
enum { SEAL = 0x5e };
/* The same without a seal, in two bytes and in the halves of one, so several share a word. */
extern const usw_operator *const SHORT_AFFINE, *const BYTE_AFFINE;

/* From i16 to i64: in * in + index * data[0]. */
extern const usw_map *const SQUARE_PLUS_INDEX;
/* From no input to a 2x2 matrix. */
extern const usw_map *const MATRIX_OF_INDEX;

typedef struct {
    int16_t street, room, house;
} place;

/* Places in the same street and house. */
extern const usw_equality *const SAME_BUILDING;

/* prefix = prefix op next */
void reference_combine(const usw_operator *custom, void *prefix, const void *next);
void reference_map(const usw_map *map, void *item, const void *in, int64_t at, const void *data);
bool reference_equal(const place *keys, int64_t a, int64_t b);

#endif
