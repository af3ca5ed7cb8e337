/* From --set to the values of a pipeline's parameters. */
#include <pixfuse/jobs.h>
#include <string.h>

#include "core/error.h"
#include "core/number.h"

static bool sets(const char *setting, const char *name) {
    return setting && strncmp(setting, name, strlen(name)) == 0 && setting[strlen(name)] == '=';
}

static pxf_status check_name(pxf_pipeline *pipeline, const char *setting, pxf_error *error) {
    const size_t length = setting ? strcspn(setting, "=") : 0;
    if (!length || !setting[length])
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "--set takes NAME=NUMBER, not '%s'", setting ? setting : "");
    for (size_t i = 0; pxf_pipeline_parameter_at(pipeline, i); i++)
        if (sets(setting, pxf_pipeline_parameter_at(pipeline, i)->name))
            return PXF_OK;
    /* This fails, with a message that lists the parameters. */
    char name[256] = "";
    strncat(name, setting, length < sizeof name ? length : sizeof name - 1);
    pxf_pipeline_set_parameter(pipeline, name, 0, error);
    pxf_error_prefix(error, "--set %s: ", setting);
    return PXF_ERROR_ARGUMENT;
}

pxf_status pxf_jobs_set_parameters(pxf_pipeline *pipeline, const char *const *settings, size_t count, bool allow_unused,
                                   pxf_error *error) {
    if (!pipeline || (count && !settings))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_jobs_set_parameters: `pipeline` or `settings` is NULL");
    for (size_t i = 0; !allow_unused && i < count; i++)
        PXF_TRY(check_name(pipeline, settings[i], error));
    const pxf_parameter_info *parameter;
    for (size_t i = 0; (parameter = pxf_pipeline_parameter_at(pipeline, i)); i++) {
        const char *name = parameter->name, *text = NULL;
        for (size_t k = 0; k < count; k++)
            text = sets(settings[k], name) ? settings[k] + strlen(name) + 1 : text;
        double value;
        if (parameter->is_image)
            return pxf_fail(error, PXF_ERROR_PIPELINE,
                            "$%s is an image, and --set gives only numbers; write the file's name in its place", name);
        if (!text)
            return pxf_fail(error, PXF_ERROR_PIPELINE, "$%s has no value; give it one with --set %s=NUMBER", name,
                            name);
        if (!pxf_number_parse(text, strlen(text), &value))
            return pxf_fail(error, PXF_ERROR_ARGUMENT, "--set %s takes a number, not '%s'", name, text);
        PXF_TRY(pxf_pipeline_set_parameter(pipeline, name, value, error));
    }
    return PXF_OK;
}
