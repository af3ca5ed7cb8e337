/* What the generated point programs stand on.
 *
 * The host generates load_item and store_item, each of which runs one program on one item, and describes them with
 * LOAD_ and STORE_ macros: IN_COUNT samples of IN_SIZE bytes become OUT_COUNT of OUT_SIZE, and GROUP items make a
 * group. The programs' numbers and tables are not in the text but in `constants`, so that new ones compile nothing:
 * NUMBER_COUNT words at its start, and LOCAL_TABLE_BYTES of small tables at LOCAL_TABLES_AT. */

typedef struct program_data {
    u32 numbers[NUMBER_COUNT + 1];
    LOCAL const u8 *local_tables;
    GLOBAL const u8 *constants;
    i64 side_stride_x, side_stride_channel;
} program_data;

#define LOCAL_TABLE_WORDS (LOCAL_TABLE_BYTES / 4 + 1)

/* Every thread of the block calls this. */
PXF_INLINE void prepare_programs(program_data *data, LOCAL u32 *tables, GLOBAL const u8 *constants,
                                 const pxf_kernel_view *side) {
    UNROLL
    for (int i = 0; i < NUMBER_COUNT; i++)
        data->numbers[i] = ((GLOBAL const u32 *)constants)[i];
    data->local_tables = (LOCAL const u8 *)tables;
    data->constants = constants;
    data->side_stride_x = side->stride_x;
    data->side_stride_channel = side->stride_channel;
#if LOCAL_TABLE_BYTES
    for (int i = THREAD; i < LOCAL_TABLE_BYTES / 4; i += THREADS)
        tables[i] = ((GLOBAL const u32 *)(constants + LOCAL_TABLES_AT))[i];
    BARRIER();
#endif
}

#define IN_BYTES(PROGRAM) (PROGRAM##_IN_COUNT * PROGRAM##_IN_SIZE)
#define OUT_BYTES(PROGRAM) (PROGRAM##_OUT_COUNT * PROGRAM##_OUT_SIZE)
#define IN_WORDS(PROGRAM) (PROGRAM##_GROUP * IN_BYTES(PROGRAM) / 4)
#define OUT_WORDS(PROGRAM) (PROGRAM##_GROUP * OUT_BYTES(PROGRAM) / 4)

/* Defines load_group or store_group, which runs the program on a group's words. `side` is the first item's pixel in
 * the program's second source, if it has one. */
#define DEFINE_GROUP(program, PROGRAM)                                                                          \
    PXF_INLINE void program##_group(const program_data *data, const u32 *in, GLOBAL const u8 *side, u32 *out) { \
        u32 taken[PROGRAM##_GROUP * PROGRAM##_IN_COUNT], given[PROGRAM##_GROUP * PROGRAM##_OUT_COUNT];          \
        UNROLL                                                                                                  \
        for (int i = 0; i < PROGRAM##_GROUP * PROGRAM##_IN_COUNT; i++)                                          \
            taken[i] = unpack_sample(in, i, PROGRAM##_IN_SIZE);                                                 \
        UNROLL                                                                                                  \
        for (int i = 0; i < PROGRAM##_GROUP; i++)                                                               \
            program##_item(data, taken + i * PROGRAM##_IN_COUNT, side + i * data->side_stride_x,                \
                           given + i * PROGRAM##_OUT_COUNT);                                                    \
        UNROLL                                                                                                  \
        for (int i = 0; i < OUT_WORDS(PROGRAM); i++)                                                            \
            out[i] = PROGRAM##_COPIES_WORDS ? in[i] : pack_word(given, i, PROGRAM##_OUT_SIZE);                  \
    }
