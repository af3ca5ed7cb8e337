#include "io/colour/colour.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/colour/transform.h"
#include "io/writer.h"

enum {
    ICC_HEADER_BYTES = 128,
    ICC_COLOUR_SPACE_AT = 16
};

pxf_status pxf_colour_transform_for(const pxf_reader *reader, const pxf_file_options *options, const pxf_shape *shape,
                                    pxf_colour_transform **transform, pxf_error *error) {
    (void)shape;
    *transform = NULL;
    return options->srgb && reader->found.metadata.colour.icc.size ? pxf_load_lcms(error) : PXF_OK;
}

pxf_status pxf_colour_transform_from(pxf_reader *reader, const pxf_stored_colour *stored,
                                     pxf_colour_transform **transform, pxf_error *error) {
    PXF_TRY(pxf_transform_stored(stored, &reader->found.metadata.colour.icc, transform, error));
    pxf_colour_note_converted(reader);
    return PXF_OK;
}

void pxf_colour_note_converted(pxf_reader *reader) {
    reader->found.metadata.colour.icc.size = 0;
}

static bool profile_suits(const pxf_bytes *icc, const pxf_shape *shape) {
    const int colours = shape->channels - shape->has_alpha;
    return icc->size >= ICC_HEADER_BYTES && (colours == 1 || colours == 3) &&
           memcmp(icc->data + ICC_COLOUR_SPACE_AT, colours == 1 ? "GRAY" : "RGB ", 4) == 0;
}

pxf_status pxf_colour_derive(pxf_writer *writer, pxf_error *error) {
    const pxf_bytes *icc = &writer->origin->found.metadata.colour.icc;
    if (!writer->options.strip && writer->changes.keeps & PXF_KEEPS_COLOURS && profile_suits(icc, &writer->shape))
        pxf_bytes_append(&writer->metadata.colour.icc, icc->data, icc->size);
    return pxf_bytes_check(&writer->metadata.colour.icc, "the metadata", error);
}

pxf_colour_name pxf_colour_name_of(const pxf_reader *reader) {
    pxf_colour_name name;
    snprintf(name.chars, sizeof name.chars, "%s", reader->found.stored_model ? reader->found.stored_model : "");
    return name;
}
