/* Which kernel does a scan, and what it needs to know about the types. */
#ifndef UPSWEEP_CUDA_SCAN_RECIPE_H
#define UPSWEEP_CUDA_SCAN_RECIPE_H

#include "cuda/runtime/call.h"
#include "cuda/scan/args.h"

enum { SIZE_DEFINITION_BYTES = 48 };

/* The recipe points into the rest, so this must not be copied. */
typedef struct {
    kernel_recipe recipe;
    int definitions, texts;
    char sizes[MAX_DEFINITIONS][SIZE_DEFINITION_BYTES];
} scan_kernel;

/* Every minimum and maximum is a maximum of ordered keys. */
static inline bool is_extreme(const scan_job *job)
{
    return !job->custom && (job->op == USW_MIN || job->op == USW_MAX);
}

/* The steps of a recipe, for any kernel that includes algebra.h or user.h. */
void open_recipe(scan_kernel *kernel, const char *source, const char *entry);
void define(scan_kernel *kernel, const char *definition);
void define_algebra(scan_kernel *kernel, const scan_job *job);
/* These two do nothing for NULL. */
void define_map(scan_kernel *kernel, const usw_map *map);
void define_equality(scan_kernel *kernel, const usw_equality *equality);

/* Where it would be one more kernel to compile or to ship, the light one is not worth it. */
bool has_light_kernel(const scan_job *job);
void choose_scan_kernel(const scan_job *job, bool light, scan_kernel *kernel);
/* The size of a value and its decay at the precision of their arithmetic. */
int scan_operand_bytes(const scan_job *job);
/* The size of what the kernel combines. */
int scan_item_bytes(const scan_job *job);
/* 0 without keys. */
int scan_key_bytes(const scan_job *job);
order_map scan_order_map(const scan_job *job);
key_format scan_key_format(const usw_segments *segments);

#endif
