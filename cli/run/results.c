#include "results.h"

#include <inttypes.h>
#include <math.h>

#include "../json.h"

static void write_numbers(json *out, const char *key, const double *numbers, int32_t channels) {
    if (channels == 1) {
        json_sample(out, key, numbers[0]);
        return;
    }
    json_open(out, key, '[');
    for (int32_t c = 0; c < channels; c++)
        json_sample(out, NULL, numbers[c]);
    json_close(out, ']');
}

/* A file is one image, unless it has gone as several volumes. */
static void write_value(json *out, const pxf_reported_value *value) {
    if (value->images == 1) {
        write_numbers(out, value->name, value->numbers, value->channels);
        return;
    }
    json_open(out, value->name, '[');
    for (int64_t i = 0; i < value->images; i++)
        write_numbers(out, NULL, value->numbers + i * value->channels, value->channels);
    json_close(out, ']');
}

void print_result_as_json(const result *file) {
    static const pxf_runner_report nothing_done;
    const pxf_runner_report *report = file->report ? file->report : &nothing_done;
    const pxf_error *failure = file->failure;
    json out = {0};
    json_open(&out, NULL, '{');
    json_string(&out, "input", file->input);
    json_string(&out, "output", file->output);
    json_sample(&out, "page", file->page >= 0 ? (double)file->page : NAN);
    json_bool(&out, "ok", !failure);
    json_bool(&out, "skipped", !file->report && !failure);
    json_string(&out, "error", failure ? failure->message : NULL);
    json_string(&out, "warning", report->warning);
    json_string(&out, "device", report->device ? report->device->name : NULL);
    json_sample(&out, "width", report->device ? (double)report->output.width : NAN);
    json_sample(&out, "height", report->device ? (double)report->output.height : NAN);
    json_open(&out, "ms", '{');
    json_number(&out, "startup", report->startup_ms);
    json_number(&out, "decode", report->decode_ms);
    json_number(&out, "upload", report->upload_ms);
    json_number(&out, "compute", report->compute_ms);
    json_number(&out, "download", report->download_ms);
    json_number(&out, "encode", report->encode_ms);
    json_close(&out, '}');
    json_open(&out, "values", '{');
    for (const pxf_reported_value *value = report->values; value; value = value->next)
        write_value(&out, value);
    json_close(&out, '}');
    json_close(&out, '}');
}

static void print_times(const result *file, const pxf_runner_report *report) {
    const pxf_shape *shape = &report->output;
    const double kilopixels = (double)shape->width * (double)shape->height * (double)shape->batch / 1e3;
    const double total_ms = report->startup_ms + report->decode_ms + report->upload_ms + report->compute_ms +
                            report->download_ms + report->encode_ms;
    print_escaped(stderr, file->input);
    if (file->page >= 0)
        fprintf(stderr, ", page %" PRId64, file->page);
    fprintf(stderr,
            ": %" PRId64 "x%" PRId64 " on %s (%s)\n"
            "  start-up %.2f ms, decode %.2f ms, upload %.2f ms, compute %.2f ms, download %.2f ms, encode %.2f ms\n",
            report->output.width, report->output.height, report->device->name, report->device->model,
            report->startup_ms, report->decode_ms, report->upload_ms, report->compute_ms, report->download_ms,
            report->encode_ms);
    fprintf(stderr, "  %.1f megapixels a second from file to file", kilopixels / total_ms);
    if (report->compute_ms > 0)
        fprintf(stderr, ", %.1f in compute", kilopixels / report->compute_ms);
    fputc('\n', stderr);
    for (const pxf_reported_value *value = report->values; value; value = value->next) {
        fprintf(stderr, "  %s:", value->name);
        for (int64_t i = 0; i < value->images * value->channels; i++)
            fprintf(stderr, " %.17g", value->numbers[i]);
        fputc('\n', stderr);
    }
}

void print_result(const setup *ready, const result *file) {
    if (file->failure)
        print_error(file->failure, pxf_pipeline_text(ready->pipeline));
    else if (file->report && file->report->warning)
        complain("warning: %s", file->report->warning);
    if (!file->failure && file->report && ready->given->values[OPTION_TIME])
        print_times(file, file->report);
    if (ready->given->values[OPTION_JSON])
        print_result_as_json(file);
}
