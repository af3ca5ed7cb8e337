#include "gpu/program_source.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "ops/sample_math.h"

enum {
    /* Larger groups take more registers than their vectors are worth. */
    MAX_GROUP_BYTES = 64
};

pxf_item_program pxf_item_program_of(const pxf_program *program, pxf_program_role role, const pxf_shape *source) {
    pxf_item_program item = {.program = program,
                             .role = role,
                             .in_count = program->per_sample ? 1 : source->channels,
                             .in_size = (int32_t)pxf_type_size(source->type),
                             .out_count = program->output_count,
                             .out_size = (int32_t)pxf_type_size(pxf_program_type(program)),
                             .group = 1};
    const int32_t in = item.in_count * item.in_size, out = item.out_count * item.out_size;
    while (item.group * in % 4 || item.group * out % 4)
        item.group *= 2;
    /* Writes matter most: part of a sector that is read stays in the cache, but each part written is a transaction. */
    const int32_t on_device = role == PXF_ROLE_LOAD ? in : out;
    while (item.group * on_device % 16 && 2 * item.group * pxf_max(in, out) <= MAX_GROUP_BYTES)
        item.group *= 2;
    return item;
}

typedef struct table_place {
    size_t offset; /* in the local tables, or else in the constants */
    bool local;
} table_place;

typedef struct generator {
    pxf_kernel_builder *builder;
    table_place *tables; /* of all the programs, in order */
    int32_t first_table, next_number;
} generator;

static bool has_number(const pxf_instruction *instruction) {
    return instruction->opcode == PXF_OP_CONSTANT || instruction->opcode == PXF_OP_ABOVE ||
           instruction->opcode == PXF_OP_POWER;
}

static bool compares_integers(const pxf_program *program, const pxf_instruction *instruction) {
    return instruction->opcode == PXF_OP_ABOVE && program->instructions[instruction->operands[0]].type != PXF_F32;
}

/* Writes the programs' numbers if `numbers` is not NULL, and counts them. */
static size_t list_numbers(const pxf_item_program *programs, int count, uint32_t *numbers) {
    size_t listed = 0;
    for (int p = 0; p < count; p++) {
        const pxf_program *program = programs[p].program;
        for (int32_t i = 0; i < program->instruction_count; i++) {
            const pxf_instruction *instruction = &program->instructions[i];
            if (has_number(instruction) && numbers)
                numbers[listed] = compares_integers(program, instruction) ? (uint32_t)(int32_t)instruction->number
                                                                          : pxf_bits(instruction->number);
            listed += has_number(instruction);
        }
    }
    return listed;
}

/* The tables that go to local memory come first, so that they are one run. Then the others follow. */
static void place_tables(generator *g, const pxf_item_program *programs, int count, bool local) {
    const size_t start = g->builder->constant_bytes;
    table_place *place = g->tables;
    for (int p = 0; p < count; p++) {
        for (int32_t t = 0; t < programs[p].program->table_count; t++, place++) {
            const pxf_table *table = &programs[p].program->tables[t];
            const size_t bytes = pxf_table_bytes(table);
            if (local ? g->builder->constant_bytes - start + bytes > PXF_MAX_LOCAL_TABLE_BYTES : place->local)
                continue;
            void *room = pxf_kernel_reserve(g->builder, bytes, &place->offset);
            if (room)
                memcpy(room, table->entries, bytes);
            place->local = local;
            place->offset -= local ? start : 0;
        }
    }
    if (local) {
        pxf_kernel_define(g->builder, "LOCAL_TABLES_AT", (int64_t)start);
        pxf_kernel_define(g->builder, "LOCAL_TABLE_BYTES", (int64_t)(g->builder->constant_bytes - start));
    }
}

/* READ and TABLE, which give a sample's bits. */
static void write_fetch(const generator *g, const pxf_instruction *instruction, pxf_text *text) {
    const size_t size = pxf_type_size(instruction->type);
    if (instruction->opcode == PXF_OP_TABLE) {
        const table_place *place = &g->tables[g->first_table + instruction->table];
        pxf_text_append(text, "read_sample_%s + %zu + %zu * v%d, %zu)",
                        place->local ? "local(data->local_tables" : "global(data->constants", place->offset, size,
                        instruction->operands[0], size);
    } else if (instruction->source == 0) {
        pxf_text_append(text, "in[%d]", instruction->channel);
    } else {
        pxf_text_append(text, "read_sample_global(side + %d * data->side_stride_channel, %zu)", instruction->channel,
                        size);
    }
}

/* The expression of each instruction, in which a, b and c are its operands and n is the word of its number. */
static const char *pattern_of(const pxf_program *program, const pxf_instruction *instruction) {
    static const char *const patterns[] = {
        [PXF_OP_CONSTANT] = "pxf_from_bits($n)",
        [PXF_OP_ABOVE] = "$a > pxf_from_bits($n) ? 255 : 0",
        [PXF_OP_GRAY] = "pxf_gray($a, $b, $c)",
        [PXF_OP_WIDEN] = "(float)$a",
        [PXF_OP_ROUND] = "pxf_round($a, 65535.0f)",
        [PXF_OP_ADD] = "$a + $b",
        [PXF_OP_SUBTRACT] = "$a - $b",
        [PXF_OP_MULTIPLY] = "pxf_multiply($a, $b)",
        [PXF_OP_DIVIDE] = "$a / $b",
        [PXF_OP_FMA] = "pxf_fma($a, $b, $c)",
        [PXF_OP_MINIMUM] = "pxf_minimum($a, $b)",
        [PXF_OP_MAXIMUM] = "pxf_maximum($a, $b)",
        [PXF_OP_POWER] = "pxf_power($a, pxf_from_bits($n))",
        [PXF_OP_GATE] = "$b != 0.0f ? $a : 0.0f",
    };
    if (compares_integers(program, instruction))
        return "(int)$a > (int)$n ? 255 : 0";
    if (instruction->opcode == PXF_OP_ROUND && instruction->type == PXF_U8)
        return "pxf_round($a, 255.0f)";
    return patterns[instruction->opcode];
}

static void write_instruction(generator *g, const pxf_program *program, int32_t index) {
    pxf_text *text = &g->builder->programs;
    const pxf_instruction *instruction = &program->instructions[index];
    const bool is_float = instruction->type == PXF_F32;
    pxf_text_append(text, "    const %s v%d = ", is_float ? "float" : "u32", index);
    if (instruction->opcode == PXF_OP_READ || instruction->opcode == PXF_OP_TABLE) {
        pxf_text_append(text, "%s(", is_float ? "pxf_from_bits" : "");
        write_fetch(g, instruction, text);
        pxf_text_append(text, ");\n");
        return;
    }
    const char *pattern = pattern_of(program, instruction);
    for (const char *slot; (slot = strchr(pattern, '$')); pattern = slot + 2) {
        pxf_text_append(text, "%.*s", (int)(slot - pattern), pattern);
        if (slot[1] == 'n')
            pxf_text_append(text, "data->numbers[%d]", g->next_number++);
        else
            pxf_text_append(text, "v%d", instruction->operands[slot[1] - 'a']);
    }
    pxf_text_append(text, "%s;\n", pattern);
}

static void write_program(generator *g, const pxf_item_program *item) {
    const pxf_program *program = item->program;
    const bool loads = item->role == PXF_ROLE_LOAD, is_float = pxf_program_type(program) == PXF_F32;
    pxf_text *text = &g->builder->programs;
    pxf_text_append(text,
                    "PXF_INLINE void %s_item(const program_data *data, const u32 *in, GLOBAL const u8 *side, "
                    "u32 *out) {\n",
                    loads ? "load" : "store");
    for (int32_t i = 0; i < program->instruction_count; i++)
        write_instruction(g, program, i);
    for (int32_t c = 0; c < program->output_count; c++)
        pxf_text_append(text, is_float ? "    out[%d] = pxf_bits(pxf_canonical(v%d));\n" : "    out[%d] = v%d;\n", c,
                        program->outputs[c]);
    pxf_text_append(text, "}\n");
    g->first_table += program->table_count;

    /* A filter's results have the canonical NaN already, and what it takes in need not. */
    const bool copies_words = pxf_program_is_copy(program) && !(is_float && item->role == PXF_ROLE_POINT);
    const struct {
        const char *name;
        int32_t value;
    } macros[] = {{"IN_COUNT", item->in_count}, {"IN_SIZE", item->in_size}, {"OUT_COUNT", item->out_count},
                  {"OUT_SIZE", item->out_size}, {"GROUP", item->group},     {"COPIES_WORDS", copies_words}};
    for (size_t i = 0; i < PXF_COUNT(macros); i++)
        pxf_text_append(&g->builder->macros, "#define %s_%s %d\n", loads ? "LOAD" : "STORE", macros[i].name,
                        macros[i].value);
}

void pxf_kernel_add_programs(pxf_kernel_builder *builder, const pxf_item_program *programs, int count) {
    size_t table_count = 0, offset;
    for (int p = 0; p < count; p++)
        table_count += (size_t)programs[p].program->table_count;
    generator g = {.builder = builder, .tables = calloc(table_count + 1, sizeof *g.tables)};
    if (!g.tables) {
        builder->failed = true;
        return;
    }
    const size_t number_count = list_numbers(programs, count, NULL);
    pxf_kernel_define(builder, "NUMBER_COUNT", (int64_t)number_count);
    list_numbers(programs, count, pxf_kernel_reserve(builder, number_count * sizeof(uint32_t), &offset));
    place_tables(&g, programs, count, true);
    place_tables(&g, programs, count, false);
    for (int p = 0; p < count; p++)
        write_program(&g, &programs[p]);
    free(g.tables);
}
