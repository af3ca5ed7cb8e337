/* Where a resample keeps its intermediate values. Those of one sample in the four rows of a band are a float4. One
 * kernel does both COLUMNS and ROWS, with the intermediate values in local memory, unless a result reaches too far for
 * that. */

#if COLUMNS && ROWS
#define INTERMEDIATE_SPACE LOCAL
/* The gaps spread the groups of neighbouring threads over the banks. */
#define intermediate_place(sample) ((u32)(sample) + (u32)(sample) / 8)
#else
#define INTERMEDIATE_SPACE GLOBAL
#define intermediate_place(sample) (sample)
#endif
