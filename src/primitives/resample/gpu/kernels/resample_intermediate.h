/* Where a resample keeps its middles. Those of one sample in the four rows of a band are a float4. One kernel does both
 * COLUMNS and ROWS, with the middles in local memory, unless a result reaches too far for that. */

#if COLUMNS && ROWS
#define MIDDLE_SPACE LOCAL
/* The gaps spread the groups of neighbouring threads over the banks. */
#define middle_place(sample) ((u32)(sample) + (u32)(sample) / 8)
#else
#define MIDDLE_SPACE GLOBAL
#define middle_place(sample) (sample)
#endif
