#include "backends/gpu/jpeg_decode/jobs.h"

#include <string.h>

#include "core/memory.h"
#include "io/upright.h"

enum {
    ALIGNMENT = 256,
    /* Two bytes of 0xFF after the data end every scan, and as damage if nothing else has. */
    END_BYTES = 2
};

/* Returns where the bytes start. */
static int64_t reserve(int64_t *used, int64_t bytes) {
    const int64_t at = *used;
    *used += pxf_round_up(bytes, ALIGNMENT);
    return at;
}

static int64_t piece_count(const pxf_jpeg_header *header) {
    return pxf_divide_up((int64_t)header->coded_bytes + END_BYTES, PXF_JPEG_PIECE_BYTES);
}

static int64_t padded_bytes(const pxf_jpeg_header *header) {
    return piece_count(header) * PXF_JPEG_PIECE_BYTES + PXF_JPEG_OVERLAP_BYTES;
}

/* The wanted part, in the stored picture. */
static pxf_jpeg_box stored_box(const pxf_gpu_jpeg_file *file) {
    const pxf_shape stored = {.width = file->header.stored_width, .height = file->header.stored_height};
    const pxf_region wanted = {file->x, file->y, file->width, file->height};
    const pxf_region part = file->width ? pxf_region_as_stored(wanted, file->header.orientation, &stored)
                                        : (pxf_region){0, 0, stored.width, stored.height};
    return (pxf_jpeg_box){(int)part.x, (int)part.y, (int)(part.x + part.width - 1), (int)(part.y + part.height - 1)};
}

static pxf_jpeg_box chroma_box(const pxf_jpeg_header *header, const pxf_jpeg_job *job, pxf_jpeg_box luma) {
    return (pxf_jpeg_box){(int)pxf_max(luma.left - job->smooths_across, 0) / job->luma_across,
                          (int)pxf_max(luma.top - job->smooths_down, 0) / job->luma_down,
                          (int)pxf_min(luma.right + job->smooths_across, header->stored_width - 1) / job->luma_across,
                          (int)pxf_min(luma.bottom + job->smooths_down, header->stored_height - 1) / job->luma_down};
}

static pxf_jpeg_job describe(const pxf_gpu_jpeg_file *file) {
    const pxf_jpeg_header *header = &file->header;
    const int across = header->luma_across, down = header->luma_down;
    pxf_jpeg_job job = {.pieces = (unsigned)piece_count(header),
                        .components = header->shape.channels,
                        .luma_across = across,
                        .luma_down = down,
                        .mcus_across = (header->stored_width + 8 * across - 1) / (8 * across),
                        .mirrors_columns = pxf_orientation_mirrors_columns(header->orientation),
                        .mirrors_rows = pxf_orientation_mirrors_rows(header->orientation),
                        .transposes = pxf_orientation_transposes(header->orientation)};
    /* libjpeg repeats chroma that is reduced fourfold, or halved to a width of one or two samples. */
    job.smooths_across = across == 2 && header->stored_width > 4;
    job.smooths_down = down == 2 && (across == 1 || job.smooths_across);
    const int mcu_blocks = across * down + job.components - 1;
    job.blocks = (unsigned)pxf_jpeg_block_count(header);
    job.interval_blocks = header->restart_interval ? (unsigned)(header->restart_interval * mcu_blocks) : job.blocks;

    const pxf_jpeg_box luma = stored_box(file), chroma = chroma_box(header, &job, luma);
    for (int c = 0; c < job.components; c++) {
        const pxf_jpeg_box box = c ? chroma : luma;
        const int blocks_across = box.right / 8 - box.left / 8 + 1;
        job.planes[c] = (pxf_jpeg_plane){0, box, blocks_across, blocks_across * (box.bottom / 8 - box.top / 8 + 1)};
    }
    job.tiles_across = (luma.right - (luma.left & ~7)) / PXF_JPEG_TILE + 1;
    return job;
}

static int64_t group_count(const pxf_jpeg_job *job, int step, int32_t threads) {
    const pxf_jpeg_plane *planes = job->planes;
    switch (step) {
    case PXF_JPEG_UNSTUFF:
        return 3 + pxf_divide_up(job->pieces, threads);
    case PXF_JPEG_SYNCHRONISE: {
        const int64_t lead = threads / PXF_JPEG_GROUP_PARTS;
        return pxf_divide_up(pxf_max(job->pieces - lead, 1), threads - lead);
    }
    case PXF_JPEG_JOIN:
        return 1;
    case PXF_JPEG_TRANSFORM:
        return pxf_divide_up(planes[0].blocks, threads) + 2 * pxf_divide_up(planes[1].blocks, threads);
    case PXF_JPEG_COLOUR:
        return job->tiles_across * pxf_divide_up(planes[0].box.bottom - planes[0].box.top + 1, PXF_JPEG_TILE);
    default:
        return pxf_divide_up(job->pieces, threads);
    }
}

static void place_results(pxf_jpeg_job *job, pxf_jpeg_batch *batch) {
    int64_t *used = &batch->work_bytes;
    job->lookup_at = reserve(used, (int64_t)sizeof(uint16_t) * PXF_JPEG_LOOKUP_ENTRIES * job->components);
    job->pieces_at = reserve(used, (int64_t)sizeof(pxf_jpeg_piece) * job->pieces);
    job->tallies_at = reserve(used, (int64_t)sizeof(pxf_jpeg_tally) * job->pieces);
    job->blocks_at = reserve(used, (int64_t)sizeof(pxf_jpeg_block) * job->blocks);
    for (int c = 0; c < job->components; c++)
        job->planes[c].at = reserve(used, (int64_t)job->planes[c].blocks * 64);
    const pxf_jpeg_box *box = &job->planes[0].box;
    const int64_t pixels = (int64_t)(box->right - box->left + 1) * (box->bottom - box->top + 1);
    job->image_at = reserve(&batch->image_bytes, pixels * job->components);
}

pxf_jpeg_batch pxf_jpeg_lay_out(const pxf_gpu_traits *traits, const pxf_gpu_jpeg_file *files, int32_t count,
                                pxf_jpeg_job *jobs) {
    pxf_jpeg_batch batch = {.count = count};
    reserve(&batch.staged_bytes, (int64_t)sizeof(pxf_jpeg_job) * count);
    batch.statuses_at = reserve(&batch.staged_bytes, (int64_t)sizeof(pxf_jpeg_status) * count);
    const int64_t tables_bytes = pxf_round_up(3 * sizeof(pxf_jpeg_tables), ALIGNMENT);
    batch.work_bytes = batch.staged_bytes;
    for (int32_t i = 0; i < count; i++)
        reserve(&batch.work_bytes, tables_bytes + padded_bytes(&files[i].header));
    for (int32_t i = 0; i < count; i++) {
        pxf_jpeg_job job = describe(&files[i]);
        job.status_at = batch.statuses_at + (int64_t)sizeof(pxf_jpeg_status) * i;
        job.tables_at = reserve(&batch.staged_bytes, tables_bytes + padded_bytes(&files[i].header));
        job.coded_at = job.tables_at + tables_bytes;
        place_results(&job, &batch);
        for (int step = 0; step < PXF_JPEG_KERNELS; step++) {
            job.first_group[step] = (unsigned)batch.groups[step];
            batch.groups[step] += group_count(&job, step, pxf_jpeg_decode_threads(traits, step));
        }
        if (jobs)
            jobs[i] = job;
    }
    return batch;
}

/* Appends the code of symbol 0, which is a DC difference of 0 or the end of a block. Returns its length, or 16 if there
 * is none. */
static int append_zero_code(const uint8_t *huffman, uint64_t *bits) {
    const uint8_t *symbol = huffman + 16;
    unsigned code = 0;
    for (int length = 1; length <= 16; length++, code *= 2)
        for (int i = 0; i < huffman[length - 1]; i++, code++)
            if (*symbol++ == 0) {
                *bits = *bits << length | code;
                return length;
            }
    return 16;
}

static unsigned flat_bits(const pxf_jpeg_header *header) {
    const int luma_blocks = header->luma_across * header->luma_down;
    uint64_t bits = 0;
    int length = 0;
    for (int i = 0; length < 32; i++) {
        const int block = i / 2 % (luma_blocks + header->shape.channels - 1);
        length += append_zero_code(header->components[pxf_max(block - luma_blocks + 1, 0)].huffman[i % 2], &bits);
    }
    return (unsigned)(bits >> (length - 32));
}

static void copy_tables(const pxf_jpeg_component *component, pxf_jpeg_tables *tables) {
    const uint8_t *steps = component->quantisation;
    for (size_t i = 0; i < 64; i++)
        tables->quantisation[i] = (uint16_t)(component->wide ? steps[2 * i] << 8 | steps[2 * i + 1] : steps[i]);
    for (int i = 0; i < 2; i++)
        memcpy(tables->huffman[i], component->huffman[i], 16 + pxf_jpeg_symbol_count(component->huffman[i]));
}

void pxf_jpeg_fill_job(const pxf_jpeg_header *header, pxf_jpeg_job *job, char *staged) {
    job->flat_bits = flat_bits(header);
    memset(staged + job->status_at, 0, sizeof(pxf_jpeg_status));
    for (int c = 0; c < job->components; c++)
        copy_tables(&header->components[c], (pxf_jpeg_tables *)(staged + job->tables_at) + c);
    memcpy(staged + job->coded_at, header->coded, header->coded_bytes);
    memset(staged + job->coded_at + header->coded_bytes, 0xFF, (size_t)padded_bytes(header) - header->coded_bytes);
}
