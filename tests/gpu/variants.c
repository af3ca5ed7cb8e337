#include "gpu/variants.h"

const variant variants[] = {
    /* Point kernels: every instruction, every pair of types, and groups of every alignment. */
    {"", PXF_U8, 1, false},
    {"", PXF_F32, 3, false},
    {"gamma 0.4", PXF_U8, 1, false},
    {"gamma 0.4", PXF_U16, 3, false},
    {"gamma 0.4 | levels 0.1 0.9 | clamp 0 1 | invert", PXF_F32, 1, false},
    {"threshold 127", PXF_U8, 1, false},
    {"threshold 1000", PXF_U16, 3, false},
    {"threshold 0.5", PXF_F32, 4, true},
    {"add 0.5", PXF_F32, 1, false},
    {"convert u16", PXF_U8, 1, false},
    {"convert f32", PXF_U8, 3, false},
    {"convert f32", PXF_U16, 1, false},
    {"convert u16", PXF_F32, 1, false},
    {"cast u8", PXF_U16, 2, true},
    {"rgb", PXF_U8, 1, false},
    {"flatten", PXF_U8, 4, true},
    {"channel 12 3 5", PXF_U8, 13, false},
    {"channel 63 | convert u8", PXF_F32, 64, false},
    {"invert | cast f16", PXF_F16, 3, false},
    {"cast i32 | cast u32 | cast f64", PXF_F64, 3, false},
    {"mul 2 | cast i16 | median 3", PXF_U32, 1, false},
    {"rotate 90 | pad 1 border=constant", PXF_F64, 2, false},
    {"nodata 3 | mul 2", PXF_I16, 1, false},
    {"nodata 3 | gaussian 1", PXF_F32, 1, false},
    {"resize 9x9 filter=nearest", PXF_F64, 2, true},
    {"flip y", PXF_U32, 12, false},
    {"distance", PXF_U8, 1, false},
    {"contrast 1.2 | saturation 0.8 | hue 0.1", PXF_U8, 3, false},
    /* Fused filters: each number of tensor slabs, and the tile filter on each type. */
    {"gaussian 0.66", PXF_U8, 1, false},
    {"gaussian 2", PXF_U8, 3, false},
    {"gaussian 2", PXF_U8, 16, false},
    {"gaussian 8", PXF_U8, 1, false},
    {"gaussian 13", PXF_U8, 1, false},
    {"gaussian 18", PXF_U8, 1, false},
    {"gaussian 50", PXF_U8, 1, false},
    {"gaussian 29", PXF_U8, 1, false},
    {"gaussian 2", PXF_U16, 1, false},
    {"gaussian 2", PXF_F32, 1, false},
    {"gaussian 8", PXF_F32, 3, false},
    {"correlate row=[1 -2 3 1] column=[-1 2]", PXF_U8, 1, false},
    {"correlate row=[100 -199 100] column=[3 -5 3]", PXF_U8, 1, false},
    {"correlate row=[1 2 1] divide=4", PXF_F32, 1, false},
    {"correlate column=[1 2 1] divide=4", PXF_U8, 1, false},
    /* The same with programs on their way in and out. */
    {"gray | gamma 0.4 | gaussian 2 | threshold 127", PXF_U8, 3, false},
    {"flatten | gaussian 1 | gray | convert f32", PXF_U8, 4, true},
    {"convert f32 | gaussian 1 | gamma 2 | convert u8 | rgb", PXF_U16, 1, false},
    {"gaussian 2", PXF_U8, 4, true},
    {"convolve row=[1 2 1] column=[1 2 1] divide=16", PXF_U8, 4, true},
    /* Long filters, in each arithmetic and on each type. */
    {"gaussian 100", PXF_U8, 1, false},
    {"gaussian 500", PXF_U8, 1, false},
    {"gaussian 18", PXF_U16, 1, false},
    {"gaussian 20", PXF_F32, 1, false},
    {"gaussian 100", PXF_U16, 1, false},
    {"gamma 2 | gaussian 100 | invert", PXF_F32, 1, false},
    {"correlate row=[100000 -100000 1] column=[1000 -999]", PXF_U8, 2, true},
    /* The bilateral filter with a table and without, staged and not; and CLAHE. */
    {"bilateral 1 20", PXF_U8, 1, false},
    {"bilateral 20 0.1", PXF_F32, 4, true},
    {"clahe", PXF_U8, 1, false},
    /* With missing samples. */
    {"nodata 0 | median 3", PXF_U8, 1, false},
    {"nodata 0 | median 5", PXF_F32, 1, false},
    {"nodata 0 | median 9", PXF_U16, 1, false},
    {"nodata 0 | stretch", PXF_U8, 1, false},
    /* Connected components, numbered and weighed. */
    {"label", PXF_U8, 1, false},
    {"canny 10 20", PXF_U8, 1, false},
    {"erode 1x1x7 | label", PXF_U8, 1, false},
    /* Along Z: walks, gathers and each kind of key. Then each kernel of a cuboid. */
    {"gaussian 0x0x2 border=constant", PXF_U16, 1, false},
    {"gaussian 0x0x30", PXF_U16, 2, true},
    {"erode 1x1x7 | resize 2000x2000x3", PXF_U8, 3, false},
    {"project max", PXF_I32, 1, false},
    {"project min", PXF_F64, 1, false},
    {"project mean", PXF_F32, 1, false},
    {"median 3x3x3", PXF_U16, 1, false},
    {"median 3x3x3 border=constant | median 5x5x5 | median 31x31x31", PXF_F32, 1, false},
    {"dilate 7x7x7 shape=disk", PXF_U8, 1, false},
    /* Windows too large to fuse: both sizes of counter, each type and each arithmetic. */
    {"median 15", PXF_U8, 1, false},
    {"median 301", PXF_U8, 3, false},
    {"median 301", PXF_U16, 1, false},
    {"median 15", PXF_F32, 1, false},
    {"dilate 101 shape=disk", PXF_U8, 1, false},
    {"erode 101 shape=disk", PXF_U16, 3, false},
    {"dilate 301 shape=cross", PXF_F32, 1, false},
    {"correlate [1 2 3; 4 5 7] divide=22", PXF_U8, 63, false},
    {"correlate [1000000 -2000001; 1000002 0]", PXF_U16, 1, false},
    {"sobel", PXF_F32, 63, false},
    {"sauvola 31", PXF_F32, 1, false},
    {"sauvola 101", PXF_F32, 1, false},
    /* Walks: matrices with each size of weight, networks, and extremes under each shape. */
    {"correlate [0 -1 0; -1 5 -1; 0 -1 0]", PXF_U8, 1, false},
    {"correlate [1 2 3 4; 4 1 1 2; 3 3 1 9] divide=35", PXF_U8, 1, false},
    {"correlate [1 2 3 4; 4 1 1 2; 3 3 1 9] divide=35", PXF_U8, 3, false},
    {"correlate [0 -1 0; -1 5 -1; 0 -1 0]", PXF_U16, 1, false},
    {"correlate [1 2 3 4 5; 4 1 1 2 0] divide=32", PXF_U8, 1, false},
    {"gamma 2 | correlate [1 2 3 4 5 6 7; 4 1 1 2 0 3 5] divide=43", PXF_U8, 3, false},
    {"sobel", PXF_U8, 3, false},
    {"sobel", PXF_F32, 1, false},
    {"median 3", PXF_U8, 1, false},
    {"median 5", PXF_U8, 1, false},
    {"median 7", PXF_U8, 1, false},
    {"median 5", PXF_U16, 3, false},
    {"median 3x5", PXF_F32, 1, false},
    {"median 9", PXF_U16, 1, false},
    {"dilate 15", PXF_U8, 1, false},
    {"erode 15x45", PXF_U16, 3, false},
    {"tophat 3", PXF_U8, 3, false},
    {"erode 31 shape=disk", PXF_U16, 1, false},
    {"erode 3 shape=cross", PXF_F32, 3, false},
    /* Large rectangles, directly and by planes. */
    {"dilate 301", PXF_U8, 1, false},
    {"erode 51", PXF_F32, 3, false},
    {"box 51", PXF_U8, 1, false},
    {"adaptive 45", PXF_U8, 3, false},
    {"box 101", PXF_U8, 1, false},
    {"box 301", PXF_U16, 16, false},
    {"box 9", PXF_U8, 4, true},
    {"adaptive 31", PXF_U8, 1, false},
    {"sauvola 31", PXF_U8, 3, false},
    {"sauvola 301", PXF_U16, 1, false},
    /* Each step of a histogram, with one and several histograms, and with bins that need windows. */
    {"otsu", PXF_U8, 3, false},
    {"otsu", PXF_F32, 2, false},
    {"stretch | convert u8", PXF_U16, 1, false},
    {"stretch", PXF_F32, 1, false},
    {"equalize", PXF_U8, 4, true},
    {"equalize", PXF_F32, 3, false},
    /* Resamples in each arithmetic, as one kernel and as two, and remaps of small and large pixels. */
    {"resize 500x500 filter=area", PXF_U8, 3, false},
    {"rgb | cover 256 filter=linear | crop 224 | normalize [0.5 0.4 0.3] 0.2", PXF_U8, 1, false},
    {"linear | fit 400 | srgb | convert u8", PXF_U8, 3, false},
    {"fit 700", PXF_U8, 4, true},
    {"fit 700", PXF_U16, 2, true},
    {"fit 3", PXF_F32, 1, false},
    {"rotate 90", PXF_U8, 1, false},
    /* Warps of bytes, of floats and of wide samples, and the search for a page's skew. */
    {"rotate 7", PXF_U8, 1, false},
    {"perspective [1 0 0; 0 1 0; 0.0001 0 1]", PXF_U8, 3, false},
    {"rotate 7 filter=cubic", PXF_U16, 2, true},
    {"rotate 7 filter=nearest", PXF_F64, 1, false},
    {"deskew", PXF_U8, 3, false},
    {"gray | flip x | convert f32", PXF_U8, 3, false},
    {"pad 3 border=constant", PXF_F32, 13, false},
    /* Each sweep of each transform, with lines that fit in local memory and with lines that do not. */
    {"lowpass 0.05", PXF_U8, 3, false},
    {"gray | gamma 2 | notch 0.1 0.1 0.0001 | threshold 9", PXF_U16, 3, false},
    {"highpass 0.1", PXF_U8, 4, true},
    {"fft", PXF_U8, 1, false},
    {"fftshift", PXF_U8, 3, false},
    {"spectrum | channel 2 1", PXF_F32, 3, false},
    {"ifft", PXF_F32, 2, false},
    /* The same with their steps interpreted. */
    {"crop 1999 | lowpass 0.05 border=wrap", PXF_U8, 3, false},
    {"crop 97 | ifft | spectrum", PXF_F32, 2, false},
};

const int variant_count = COUNT(variants);

pxf_gpu_traits traits_of_architecture(int architecture) {
    return (pxf_gpu_traits){.ptx = architecture != 0,
                            .packed_halves = architecture >= 90,
                            .tensor_cores = architecture >= 80,
                            .exact_floats = true,
                            .doubles = true,
                            .local_bytes = architecture ? 48 << 10 : PXF_MIN_LOCAL_BYTES,
                            .sized_local_bytes = architecture >= 80 ? 160 << 10 : (architecture ? 48 << 10 : 0),
                            .compute_units = 64};
}

pxf_status plan_variant(planned *p, const variant *v, const pxf_gpu_traits *traits, pxf_error *error) {
    *p = (planned){0};
    pxf_shape shape = pxf_shape_of(2000, 2000, v->channels, v->type);
    shape.has_alpha = v->last_is_alpha;
    shape.alpha = v->channels - 1;
    pxf_pipeline *pipeline;
    PXF_TRY(pxf_pipeline_parse(v->pipeline, &pipeline, error));
    pxf_status status = pxf_schedule_create(pipeline, &shape, NULL, true, &p->schedule, error);
    /* What a flat image refuses may be for a volume. */
    shape.batch = 9;
    if (status == PXF_ERROR_PIPELINE)
        status = pxf_schedule_create(pipeline, &shape, &(pxf_meaning){.depth = shape.batch}, true, &p->schedule, error);
    pxf_pipeline_destroy(pipeline);
    PXF_TRY(status);
    return pxf_recipe_make(&p->recipe, traits, p->schedule, error);
}

void planned_free(planned *p) {
    pxf_recipe_free(&p->recipe);
    pxf_schedule_destroy(p->schedule);
}
