/* Writes the whole source of every kernel variant, for linters and disassemblers:
 *     gpu_print_kernels FOLDER ARCHITECTURE
 * gives FOLDER/VARIANT-LAUNCH.cu for a compute capability such as 90, and .cl files for 0. */
#include <limits.h>
#include <stdio.h>

#include "backends/gpu/jpeg_decode/kernels.h"
#include "backends/gpu/jpeg_encode/kernels.h"
#include "gpu/variants.h"
#include "measure/gpu/kernels.h"

static bool write_file(const char *path, const variant *v, const pxf_launch *launch) {
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    const int written = fprintf(file, "/* '%s' on %d x %s */\n%s", v->pipeline, v->channels, pxf_type_name(v->type),
                                launch->text.chars);
    return fclose(file) == 0 && written > 0;
}

static bool write_jpeg_decoder(const char *folder, const char *extension, const pxf_gpu_traits *traits) {
    for (int step = 0; step < PXF_JPEG_KERNELS; step++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/jpeg-decode-%s.%s", folder, pxf_jpeg_decode_kernel_name(step), extension);
        pxf_launch launch;
        if (pxf_jpeg_decode_kernel(traits, step, &launch, NULL) != PXF_OK)
            return false;
        const bool written = write_file(path, &(variant){"decoding JPEG", PXF_U8, 3, false}, &launch);
        pxf_text_free(&launch.text);
        if (!written) {
            perror(path);
            return false;
        }
    }
    return true;
}

static bool write_jpeg_encoder(const char *folder, const char *extension, const pxf_gpu_traits *traits) {
    bool ok = true;
    for (pxf_jpeg_encoder_kernel kernel = 0; ok && kernel < PXF_JPEG_ENCODER_KERNELS; kernel++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/jpeg-encode-%d.%s", folder, (int)kernel, extension);
        pxf_launch launch = {0};
        ok = pxf_jpeg_encoder_source(traits, kernel, &launch.text, NULL) == PXF_OK &&
             write_file(path, &(variant){"encoding JPEG", PXF_U8, 3, false}, &launch);
        if (!ok)
            perror(path);
        pxf_text_free(&launch.text);
    }
    return ok;
}

static bool write_measurer(const char *folder, const char *extension, const pxf_gpu_traits *traits) {
    const pxf_measuring how = {.labels = {.size = 4}, .image = {.size = 4, .kind = PXF_FLOATING}};
    bool ok = true;
    for (pxf_measure_kernel kernel = 0; ok && kernel < PXF_MEASURE_KERNELS; kernel++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/measure-%d.%s", folder, (int)kernel, extension);
        pxf_launch launch = {0};
        ok = pxf_measure_source(traits, &how, kernel, &launch.text, NULL) == PXF_OK &&
             write_file(path, &(variant){"measuring", PXF_F32, 1, false}, &launch);
        if (!ok)
            perror(path);
        pxf_text_free(&launch.text);
    }
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s FOLDER ARCHITECTURE\n", argv[0]);
        return 2;
    }
    const int architecture = (int)strtol(argv[2], NULL, 10);
    const pxf_gpu_traits traits = traits_of_architecture(architecture);
    const char *extension = architecture ? "cu" : "cl";
    bool ok = write_jpeg_decoder(argv[1], extension, &traits) && write_jpeg_encoder(argv[1], extension, &traits) &&
              write_measurer(argv[1], extension, &traits);
    for (int v = 0; v < variant_count && ok; v++) {
        planned p;
        pxf_error error;
        ok = plan_variant(&p, &variants[v], &traits, &error) == PXF_OK;
        if (!ok)
            fprintf(stderr, "%s\n", error.message);
        for (int i = 0; ok && i < p.recipe.launch_count; i++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s/%02d-%d.%s", argv[1], v, i, extension);
            ok = write_file(path, &variants[v], &p.recipe.launches[i]);
            if (!ok)
                perror(path);
        }
        planned_free(&p);
    }
    return ok ? 0 : 1;
}
