#include "primitives/point/gpu/program_source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "primitives/point/sample_math.h"

enum {
    /* Larger groups take more registers than their vectors are worth. */
    MAX_GROUP_BYTES = 64
};

int32_t pxf_group_items(int32_t in, int32_t out, int32_t on_device) {
    int32_t group = 1;
    while (group * in % 4 || group * out % 4)
        group *= 2;
    while (group * on_device % 16 && 2 * group * pxf_max(in, out) <= MAX_GROUP_BYTES)
        group *= 2;
    return group;
}

pxf_item_program pxf_item_program_of(const pxf_point_program *program, pxf_point_role role, const pxf_shape *source) {
    pxf_item_program item = {.program = program,
                             .role = role,
                             .in_count = program->per_sample ? 1 : source->channels,
                             .in_size = (int32_t)pxf_type_size(source->type),
                             .out_count = program->output_count,
                             .out_size = (int32_t)pxf_type_size(pxf_point_type(program))};
    const int32_t in = item.in_count * item.in_size, out = item.out_count * item.out_size;
    /* Writes matter most: part of a sector that is read stays in the cache, but each part written is a transaction. */
    item.group = pxf_group_items(in, out, role == PXF_ROLE_LOAD ? in : out);
    return item;
}

typedef struct table_place {
    size_t offset; /* in the constants */
    bool local;
} table_place;

typedef struct generator {
    pxf_kernel_builder *builder;
    table_place *tables; /* of all the programs, in order */
    int32_t first_table, next_number;
} generator;

static bool compares_integers(const pxf_point_program *program, const pxf_instruction *instruction) {
    return instruction->opcode == PXF_OP_ABOVE && program->instructions[instruction->operands[0]].type != PXF_F32;
}

/* Gives the words of an instruction's number, and says how many they are. */
static int words_of_number(const pxf_point_program *program, const pxf_instruction *instruction, uint32_t words[2]) {
    const pxf_opcode opcode = instruction->opcode;
    if (opcode == PXF_OP_DIFFERS || opcode == PXF_OP_CHOOSE) {
        memcpy(words, instruction->bits, sizeof instruction->bits);
        return program->instructions[instruction->operands[0]].type == PXF_F64 ? 2 : 1;
    }
    words[0] = compares_integers(program, instruction) ? (uint32_t)(int32_t)instruction->number
                                                       : pxf_bits(pxf_canonical(instruction->number));
    return opcode == PXF_OP_CONSTANT || opcode == PXF_OP_ABOVE || opcode == PXF_OP_POWER || opcode == PXF_OP_IF_EQUAL;
}

/* Writes the programs' numbers if `numbers` is not NULL, and counts them. */
static size_t list_numbers(const pxf_item_program *programs, int count, uint32_t *numbers) {
    size_t listed = 0;
    for (int p = 0; p < count; p++) {
        const pxf_point_program *program = programs[p].program;
        for (int32_t i = 0; i < program->instruction_count; i++) {
            uint32_t words[2];
            const size_t length = (size_t)words_of_number(program, &program->instructions[i], words);
            if (numbers)
                memcpy(numbers + listed, words, length * sizeof *words);
            listed += length;
        }
    }
    return listed;
}

/* The tables that go to local memory come first, right after the numbers. Then the others follow. */
static void place_tables(generator *g, const pxf_item_program *programs, int count, bool local) {
    table_place *place = g->tables;
    for (int p = 0; p < count; p++) {
        for (int32_t t = 0; t < programs[p].program->table_count; t++, place++) {
            const pxf_table *table = &programs[p].program->tables[t];
            const size_t bytes = pxf_table_bytes(table);
            if (local ? g->builder->constant_bytes + bytes > PXF_MAX_LOCAL_CONSTANT_BYTES : place->local)
                continue;
            void *room = pxf_kernel_reserve(g->builder, bytes, &place->offset);
            if (room)
                memcpy(room, table->entries, bytes);
            place->local = local;
        }
    }
}

/* READ and TABLE, which give a sample's bits. */
static void write_fetch(const generator *g, const pxf_instruction *instruction, pxf_text *text) {
    const size_t size = pxf_type_size(instruction->type);
    if (instruction->opcode == PXF_OP_TABLE) {
        const table_place *place = &g->tables[g->first_table + instruction->table];
        pxf_text_append(text, "read_sample_%s + %zu + %zu * v%d, %zu)",
                        place->local ? "local((LOCAL const u8 *)data->local_constants" : "global(data->constants",
                        place->offset, size, instruction->operands[0], size);
    } else {
        const char *item = instruction->source == 0 ? "words, first" : "side, side_first";
        if (instruction->type == PXF_F64)
            pxf_text_append(text, "unpack_wide_sample(%s + %d)", item, instruction->channel);
        else
            pxf_text_append(text, "unpack_sample(%s + %d, %zu)", item, instruction->channel, size);
    }
}

static void write_number(int32_t number, pxf_text *text) {
    const bool local = (size_t)number < PXF_MAX_LOCAL_CONSTANT_BYTES / sizeof(uint32_t);
    pxf_text_append(text, local ? "data->local_constants[%d]" : "((GLOBAL const u32 *)data->constants)[%d]", number);
}

/* The first of the three adjacent bytes of the main source that `instruction` is the gray of, or -1. */
static int32_t gray_bytes_from(const pxf_point_program *program, const pxf_instruction *instruction) {
    if (instruction->opcode != PXF_OP_GRAY || instruction->type != PXF_U8)
        return -1;
    const int32_t first = program->instructions[instruction->operands[0]].channel;
    for (int i = 0; i < 3; i++) {
        const pxf_instruction *operand = &program->instructions[instruction->operands[i]];
        if (operand->opcode != PXF_OP_READ || operand->source != 0 || operand->channel != first + i)
            return -1;
    }
    return first;
}

static const char *const cast_patterns[PXF_STORED_TYPE_COUNT][PXF_STORED_TYPE_COUNT] = {
    [PXF_F16][PXF_F32] = "pxf_from_half($a)",
    [PXF_F32][PXF_F16] = "pxf_to_half($a)",
    [PXF_I16][PXF_F32] = "(float)(short)$a",
    [PXF_F32][PXF_I16] = "pxf_f32_to_i16($a)",
    [PXF_I32][PXF_F32] = "(float)(int)$a",
    [PXF_F32][PXF_I32] = "pxf_f32_to_i32($a)",
    [PXF_U32][PXF_F32] = "(float)$a",
    [PXF_F32][PXF_U32] = "pxf_f32_to_u32($a)",
    [PXF_F64][PXF_F32] = "pxf_f64_to_f32($a)",
    [PXF_F32][PXF_F64] = "pxf_f32_to_f64($a)",
    [PXF_I32][PXF_U32] = "(u32)max((int)$a, 0)",
    [PXF_U32][PXF_I32] = "min($a, 0x7FFFFFFFU)",
    [PXF_I32][PXF_F64] = "pxf_i32_to_f64($a)",
    [PXF_F64][PXF_I32] = "pxf_f64_to_whole($a, -((i64)1 << 31), 0x7FFFFFFF)",
    [PXF_U32][PXF_F64] = "pxf_u32_to_f64($a)",
    [PXF_F64][PXF_U32] = "pxf_f64_to_whole($a, 0, 0xFFFFFFFFU)",
};

/* Of DIFFERS and CHOOSE, on a value of this type. */
static const char *sample_pattern(pxf_opcode opcode, pxf_type type) {
    const bool chooses = opcode == PXF_OP_CHOOSE;
    if (type == PXF_F64)
        return chooses ? "$b ? $a : join_words($n, $n)" : "pxf_f64_differ($a, join_words($n, $n)) ? 255 : 0";
    if (type == PXF_F32)
        return chooses ? "$b ? $a : pxf_from_bits($n)" : "pxf_differ($a, pxf_from_bits($n)) ? 255 : 0";
    return chooses ? "$b ? $a : $n" : "$a != $n ? 255 : 0";
}

/* The expression of each instruction, in which a, b and c are its operands and n is the next word of its number. */
static const char *pattern_of(const pxf_point_program *program, const pxf_instruction *instruction) {
    static const char *const patterns[] = {
        [PXF_OP_CONSTANT] = "pxf_from_bits($n)",
        [PXF_OP_ABOVE] = "$a > pxf_from_bits($n) ? 255 : 0",
        [PXF_OP_GRAY] = "pxf_gray($a, $b, $c)",
        [PXF_OP_WIDEN] = "(float)$a",
        [PXF_OP_ROUND] = "pxf_round($a, 65535.0f)",
        [PXF_OP_FLIP_SIGN] = "$a ^ 0x8000U",
        [PXF_OP_ADD] = "$a + $b",
        [PXF_OP_SUBTRACT] = "$a - $b",
        [PXF_OP_MULTIPLY] = "pxf_multiply($a, $b)",
        [PXF_OP_DIVIDE] = "$a / $b",
        [PXF_OP_FMA] = "pxf_fma($a, $b, $c)",
        [PXF_OP_MINIMUM] = "pxf_minimum($a, $b)",
        [PXF_OP_MAXIMUM] = "pxf_maximum($a, $b)",
        [PXF_OP_POWER] = "pxf_power($a, pxf_from_bits($n))",
        [PXF_OP_IF_NAN] = "$a != $a ? $b : $c",
        [PXF_OP_IF_EQUAL] = "$a == pxf_from_bits($n) ? $b : $c",
        [PXF_OP_GATE] = "$b != 0.0f ? $a : 0.0f",
    };
    static const char *const colours[PXF_STORED_TYPE_COUNT] = {[PXF_U8] = "pxf_colour_of($a, $b, 255.0f)",
                                                               [PXF_U16] = "pxf_colour_of($a, $b, 65535.0f)",
                                                               [PXF_F32] = "$b != 0.0f ? $a / $b : 0.0f"};
    if (instruction->opcode == PXF_OP_CAST)
        return cast_patterns[instruction->from][instruction->to];
    if (instruction->opcode == PXF_OP_DIFFERS || instruction->opcode == PXF_OP_CHOOSE)
        return sample_pattern(instruction->opcode, program->instructions[instruction->operands[0]].type);
    if (instruction->opcode == PXF_OP_COLOUR)
        return colours[instruction->type];
    if (compares_integers(program, instruction))
        return "(int)$a > (int)$n ? 255 : 0";
    if (instruction->opcode == PXF_OP_ROUND && instruction->type == PXF_U8)
        return "pxf_round($a, 255.0f)";
    return patterns[instruction->opcode];
}

static void write_instruction(generator *g, const pxf_point_program *program, int32_t index) {
    pxf_text *text = &g->builder->programs;
    const pxf_instruction *instruction = &program->instructions[index];
    const bool is_float = instruction->type == PXF_F32;
    pxf_text_append(text, "    const %s v%d = ", is_float ? "float" : (instruction->type == PXF_F64 ? "u64" : "u32"),
                    index);
    if (instruction->opcode == PXF_OP_READ || instruction->opcode == PXF_OP_TABLE) {
        pxf_text_append(text, "%s(", is_float ? "pxf_from_bits" : "");
        write_fetch(g, instruction, text);
        pxf_text_append(text, ");\n");
        return;
    }
    if (gray_bytes_from(program, instruction) >= 0) {
        pxf_text_append(text, "gray_of_bytes(words, first + %d);\n", gray_bytes_from(program, instruction));
        return;
    }
    const char *pattern = pattern_of(program, instruction);
    for (const char *slot; (slot = strchr(pattern, '$')); pattern = slot + 2) {
        pxf_text_append(text, "%.*s", (int)(slot - pattern), pattern);
        if (slot[1] == 'n')
            write_number(g->next_number++, text);
        else
            pxf_text_append(text, "v%d", instruction->operands[slot[1] - 'a']);
    }
    pxf_text_append(text, "%s;\n", pattern);
}

static bool thresholds_bytes(const pxf_point_program *program) {
    const pxf_instruction *last = &program->instructions[program->outputs[0]];
    return program->per_sample && program->instruction_count == 2 && program->instructions[0].type == PXF_U8 &&
           last->opcode == PXF_OP_ABOVE && last->number >= 0;
}

static bool only_flips_signs(const pxf_point_program *program) {
    return program->per_sample && program->instruction_count == 2 &&
           program->instructions[program->outputs[0]].opcode == PXF_OP_FLIP_SIGN;
}

static void write_side_macros(const pxf_point_program *program, const char *name, pxf_text *text) {
    int32_t count = 0;
    size_t size = 1;
    uint64_t mask = 0;
    for (int32_t i = 0; i < program->instruction_count; i++) {
        const pxf_instruction *read = &program->instructions[i];
        if (read->opcode != PXF_OP_READ || read->source == 0)
            continue;
        count = (int32_t)pxf_max(count, read->channel + 1);
        size = pxf_type_size(read->type);
        mask |= UINT64_C(1) << read->channel;
    }
    pxf_text_append(text,
                    "#define %s_SIDE_COUNT %d\n#define %s_SIDE_SIZE %zu\n#define %s_SIDE_MASK ((i64)0x%" PRIx64 ")\n",
                    name, count, name, size, name, mask);
}

static void write_macros(const generator *g, const pxf_item_program *item) {
    const pxf_point_program *program = item->program;
    const char *name = item->role == PXF_ROLE_LOAD ? "LOAD" : "STORE";
    pxf_text *text = &g->builder->macros;
    /* A filter's results have the canonical NaN already, and what it takes in need not. */
    const bool copies =
        pxf_point_is_copy(program) && (pxf_point_type(program) != PXF_F32 || item->role != PXF_ROLE_POINT);
    const struct {
        const char *name;
        int32_t value;
    } macros[] = {
        {"IN_COUNT", item->in_count},   {"IN_SIZE", item->in_size},
        {"OUT_COUNT", item->out_count}, {"OUT_SIZE", item->out_size},
        {"GROUP", item->group},         {"WORDWISE", copies || thresholds_bytes(program) || only_flips_signs(program)}};
    for (size_t i = 0; i < PXF_COUNT(macros); i++)
        pxf_text_append(text, "#define %s_%s %d\n", name, macros[i].name, macros[i].value);
    write_side_macros(program, name, text);
    pxf_text_append(text, "#define %s_WORD(data, word) %s(word", name, thresholds_bytes(program) ? "bytes_above" : "");
    if (thresholds_bytes(program)) {
        pxf_text_append(text, ", ");
        write_number(g->next_number, text);
    }
    pxf_text_append(text, only_flips_signs(program) ? " ^ 0x80008000U)\n" : ")\n");
}

/* A constant's NaN is the canonical one already, so a value whose NaNs have given way to constants has no other. */
static bool may_have_any_nan(const pxf_point_program *program, const pxf_instruction *value) {
    if (value->opcode != PXF_OP_IF_NAN)
        return true;
    const int32_t *operands = value->operands;
    return program->instructions[operands[1]].opcode != PXF_OP_CONSTANT ||
           (operands[2] != operands[0] && program->instructions[operands[2]].opcode != PXF_OP_CONSTANT);
}

static void write_output(const pxf_point_program *program, int32_t channel, pxf_text *text) {
    const int32_t value = program->outputs[channel];
    const pxf_instruction *output = &program->instructions[value];
    if (output->type == PXF_F64)
        pxf_text_append(text, "    split_words(v%d, out + %d);\n", value, 2 * channel);
    else if (output->type != PXF_F32)
        pxf_text_append(text, "    out[%d] = v%d;\n", channel, value);
    else
        pxf_text_append(text, "    out[%d] = pxf_bits(%s(v%d));\n", channel,
                        may_have_any_nan(program, output) ? "pxf_canonical" : "", value);
}

static void write_program(generator *g, const pxf_item_program *item) {
    const pxf_point_program *program = item->program;
    pxf_text *text = &g->builder->programs;
    write_macros(g, item);
    pxf_text_append(text,
                    "/* NOLINTNEXTLINE(readability-function-size): it has a line for each instruction */\n"
                    "PXF_INLINE void %s_run(const program_data *data, const u32 *words, int first, "
                    "const u32 *side, int side_first, u32 *out) {\n",
                    item->role == PXF_ROLE_LOAD ? "load" : "store");
    for (int32_t i = 0; i < program->instruction_count; i++)
        write_instruction(g, program, i);
    for (int32_t c = 0; c < program->output_count; c++)
        write_output(program, c, text);
    pxf_text_append(text, "}\nDEFINE_ITEM(%s)\n", item->role == PXF_ROLE_LOAD ? "load, LOAD" : "store, STORE");
    g->first_table += program->table_count;
}

static bool has_storage_types(const pxf_item_program *programs, int count) {
    for (int p = 0; p < count; p++) {
        for (int32_t i = 0; i < programs[p].program->instruction_count; i++) {
            const pxf_instruction *instruction = &programs[p].program->instructions[i];
            if (instruction->opcode == PXF_OP_CAST || instruction->type == PXF_F64)
                return true;
        }
    }
    return false;
}

/* All that write_program looks at. Of a number that is only its sign, and the tables' places follow from their sizes.
 */
static void outline_program(pxf_text *text, const pxf_item_program *item) {
    const pxf_point_program *program = item->program;
    const int32_t counts[] = {(int32_t)item->role,  item->in_count,        item->in_size,
                              item->out_count,      item->out_size,        item->group,
                              program->per_sample,  program->source_count, program->instruction_count,
                              program->table_count, program->output_count};
    pxf_text_append_bytes(text, counts, sizeof counts);
    pxf_text_append_bytes(text, program->outputs, (size_t)program->output_count * sizeof *program->outputs);
    for (int32_t i = 0; i < program->instruction_count; i++) {
        pxf_instruction instruction = program->instructions[i];
        instruction.number = instruction.opcode == PXF_OP_ABOVE && instruction.number >= 0 ? 1.0f : 0.0f;
        memset(instruction.bits, 0, sizeof instruction.bits);
        pxf_text_append_bytes(text, &instruction, sizeof instruction);
    }
    for (int32_t t = 0; t < program->table_count; t++)
        pxf_text_append_bytes(text, &(size_t){pxf_table_bytes(&program->tables[t])}, sizeof(size_t));
}

void pxf_kernel_add_programs(pxf_kernel_builder *builder, const pxf_item_program *programs, int count) {
    builder->has_programs = true;
    size_t table_count = 0, offset;
    for (int p = 0; p < count; p++)
        table_count += (size_t)programs[p].program->table_count;
    generator g = {.builder = builder, .tables = calloc(table_count + 1, sizeof *g.tables)};
    if (!g.tables) {
        builder->failed = true;
        return;
    }
    const size_t number_count = list_numbers(programs, count, NULL);
    if (number_count)
        list_numbers(programs, count, pxf_kernel_reserve(builder, number_count * sizeof(uint32_t), &offset));
    place_tables(&g, programs, count, true);
    pxf_kernel_define(builder, "LOCAL_CONSTANT_BYTES",
                      pxf_min((int64_t)builder->constant_bytes, PXF_MAX_LOCAL_CONSTANT_BYTES));
    place_tables(&g, programs, count, false);
    if (has_storage_types(programs, count))
        pxf_text_append(&builder->programs, "%s%s", pxf_text_of_half_math_h, pxf_text_of_storage_h);
    for (int p = 0; p < count; p++) {
        if (builder->outlines)
            outline_program(&builder->macros, &programs[p]);
        else
            write_program(&g, &programs[p]);
    }
    free(g.tables);
}
