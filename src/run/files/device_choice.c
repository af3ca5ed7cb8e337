#include "run/files/device_choice.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "run/files/cache_state.h"
#include "run/plan.h"

static const char decoder_name[] = "the JPEG decoder", encoder_name[] = "the JPEG encoder";

pxf_status pxf_device_choice_open(pxf_device_choice *choice, const pxf_pipeline *pipeline, const char *device,
                                  int32_t threads, pxf_error *error) {
    const bool automatic = strcmp(device, "auto") == 0;
    *choice = (pxf_device_choice){.pipeline = pipeline,
                                  .automatic = automatic,
                                  .workers = 1,
                                  .open_fastest = pxf_device_open,
                                  .gpu_lock = PTHREAD_MUTEX_INITIALIZER};
    return pxf_device_open(automatic ? "cpu" : device, threads, &choice->fallback.device, error);
}

static pxf_status borrow(pxf_candidate *candidate, pxf_device *device, pxf_error *error) {
    PXF_TRY(device->backend->create_stream(device, &candidate->stream, error));
    candidate->device = device;
    candidate->borrowed = true;
    return PXF_OK;
}

pxf_status pxf_device_choice_open_for_worker(pxf_device_choice *choice, pxf_device_choice *parent, int32_t threads,
                                             int32_t workers, pxf_error *error) {
    *choice = (pxf_device_choice){
        .pipeline = parent->pipeline, .automatic = parent->automatic, .workers = workers, .parent = parent};
    pxf_device *fallback = parent->fallback.device;
    return fallback->backend->create_stream ? borrow(&choice->fallback, fallback, error)
                                            : pxf_device_open("cpu", threads, &choice->fallback.device, error);
}

static void drop_workspace(pxf_candidate *candidate) {
    pxf_workspace_destroy(candidate->workspace);
    candidate->workspace = NULL;
}

static void drop_plan(pxf_candidate *candidate) {
    drop_workspace(candidate);
    pxf_plan_destroy(candidate->plan);
    candidate->plan = NULL;
    candidate->is_noted = false;
}

static void close_candidate(pxf_candidate *candidate) {
    drop_plan(candidate);
    if (candidate->borrowed)
        candidate->device->backend->destroy_stream(candidate->device, candidate->stream);
    else
        pxf_device_close(candidate->device);
    *candidate = (pxf_candidate){0};
}

void pxf_device_choice_close(pxf_device_choice *choice) {
    close_candidate(&choice->gpu);
    close_candidate(&choice->fallback);
    free(choice->meaning);
    choice->meaning = NULL;
}

void pxf_device_choice_free_scratch(pxf_device_choice *choice) {
    drop_workspace(&choice->gpu);
    drop_workspace(&choice->fallback);
}

void pxf_device_choice_drop_plans(pxf_device_choice *choice) {
    drop_plan(&choice->gpu);
    drop_plan(&choice->fallback);
}

static pxf_status plan_candidate(const pxf_device_choice *choice, pxf_candidate *candidate, pxf_error *error) {
    pxf_plan *plan = candidate->plan;
    if (!plan)
        PXF_TRY(
            pxf_plan_create_with(candidate->device, choice->pipeline, &choice->shape, choice->meaning, &plan, error));
    candidate->plan = plan;
    return PXF_OK;
}

static void use_fallback(pxf_device_choice *choice, const char *reason) {
    choice->chosen = &choice->fallback;
    snprintf(choice->reason, sizeof choice->reason, "%s", reason);
}

static void give_up_gpu(pxf_device_choice *choice, const pxf_error *failure) {
    snprintf(choice->gpu_problem, sizeof choice->gpu_problem, "the GPU failed: %.480s", failure->message);
    choice->gpu_lacked_memory = failure->status == PXF_ERROR_MEMORY;
    drop_plan(&choice->gpu);
    use_fallback(choice, choice->gpu_problem);
}

bool pxf_device_choice_give_up_gpu(pxf_device_choice *choice, const pxf_error *failure) {
    const bool was_chosen = choice->chosen == &choice->gpu && failure->status != PXF_ERROR_INTERRUPTED;
    if (was_chosen)
        give_up_gpu(choice, failure);
    return was_chosen;
}

/* Leaves no device if there is no GPU. */
static pxf_status open_own_gpu(pxf_device_choice *choice, pxf_error *error) {
    pxf_candidate *gpu = &choice->gpu;
    const int32_t threads = pxf_device_get_info(choice->fallback.device)->compute_units;
    if (!gpu->device)
        PXF_TRY(choice->open_fastest("auto", threads, &gpu->device, error));
    if (!pxf_device_get_info(gpu->device)->is_gpu)
        close_candidate(gpu);
    return PXF_OK;
}

static pxf_status open_gpu(pxf_device_choice *choice, pxf_error *error) {
    pxf_device_choice *parent = choice->parent;
    if (!parent || choice->gpu.device)
        return open_own_gpu(choice, error);
    pthread_mutex_lock(&parent->gpu_lock);
    const pxf_status status = open_own_gpu(parent, error);
    pxf_device *lent = parent->gpu.device;
    pthread_mutex_unlock(&parent->gpu_lock);
    return status == PXF_OK && lent ? borrow(&choice->gpu, lent, error) : status;
}

static void take_gpu(pxf_device_choice *choice) {
    pxf_candidate *gpu = &choice->gpu;
    pxf_error failure;
    pxf_status status = open_gpu(choice, &failure);
    if (status == PXF_OK && !gpu->device) {
        snprintf(choice->gpu_problem, sizeof choice->gpu_problem, "there is no usable GPU");
        use_fallback(choice, choice->gpu_problem);
        return;
    }
    if (status == PXF_OK)
        status = plan_candidate(choice, gpu, &failure);
    if (status == PXF_OK)
        choice->chosen = gpu;
    else
        give_up_gpu(choice, &failure);
}

static pxf_estimate estimate_of(const pxf_device_choice *choice) {
    const pxf_candidate *cpu = &choice->fallback;
    return pxf_estimate_schedule(cpu->plan->schedule, choice->ends, pxf_device_get_info(cpu->device)->compute_units,
                                 choice->workers);
}

/* What running this shape on a GPU would still have to compile. */
static double compile_ms_of(const pxf_device_choice *choice, const pxf_estimate *estimate) {
    const double ms = choice->gpu.device ? estimate->reshape_ms : estimate->compile_ms;
    return ms == 0 || choice->gpu.plan || pxf_kernels_are_cached(choice->fallback.plan->schedule) ? 0 : ms;
}

static double codecs_compile_ms(const pxf_device_choice *choice, const pxf_estimate *estimate) {
    const bool decoder_is_ready =
        !choice->ends.decodes || choice->noted_ends.decodes || pxf_codec_is_cached(decoder_name);
    const bool encoder_is_ready =
        !choice->ends.encodes || choice->noted_ends.encodes || pxf_codec_is_cached(encoder_name);
    return (decoder_is_ready ? 0 : estimate->decoder_ms) + (encoder_is_ready ? 0 : estimate->encoder_ms);
}

/* A GPU is started once it would pay for itself on the images so far and those known to follow, taken to be like this
 * one. Where none are known, that never loses more than one start-up against the best choice. Kernels for one size are
 * of no use to images of other sizes. */
static void choose(pxf_device_choice *choice) {
    const pxf_estimate estimate = estimate_of(choice);
    const double saving_ms = estimate.cpu_ms - estimate.gpu_ms, compile_ms = compile_ms_of(choice, &estimate);
    const bool is_alone = choice->sizes_vary && estimate.reshape_ms > 0 && compile_ms > 0;
    const double savings_ms =
        saving_ms * (double)(is_alone ? 1 : 1 + choice->images_ahead) + choice->savings_forgone_ms;
    const double startup_ms =
        (choice->gpu.device ? 0 : estimate.startup_ms) + compile_ms + codecs_compile_ms(choice, &estimate);
    const bool repays = saving_ms > 0 && savings_ms > startup_ms;
    snprintf(choice->reason, sizeof choice->reason,
             "%s: about %.1f ms on the CPU, against %.1f ms on a GPU and %.0f ms to start it",
             repays ? "the work repays a GPU" : "a GPU would cost more than it saves", estimate.cpu_ms, estimate.gpu_ms,
             startup_ms);
    choice->chosen = &choice->fallback;
    if (!repays)
        return;
    choice->savings_forgone_ms = fmax(choice->savings_forgone_ms - startup_ms, 0);
    take_gpu(choice);
}

static pxf_status take_meaning(pxf_device_choice *choice, const pxf_meaning *meaning, pxf_error *error) {
    const pxf_plan *plan = choice->fallback.plan;
    if (!pxf_meaning_equal(meaning, choice->meaning) || !pxf_same_reduction(meaning, choice->meaning) ||
        (plan && plan->schedule->depends_on_page) ||
        (plan && plan->schedule->depends_on_ground && !pxf_same_ground(meaning, choice->meaning)))
        pxf_device_choice_drop_plans(choice);
    pxf_meaning *copy = meaning ? pxf_meaning_copy(meaning) : NULL;
    if (meaning && !copy)
        return pxf_fail_memory(error, "a plan");
    free(choice->meaning);
    choice->meaning = copy;
    return PXF_OK;
}

pxf_status pxf_device_choice_plan(pxf_device_choice *choice, const pxf_shape *input, const pxf_meaning *meaning,
                                  pxf_error *error) {
    choice->chosen = NULL;
    PXF_TRY(pxf_shape_check(input, "the input", error));
    PXF_TRY(pxf_meaning_check(meaning, input, error));
    PXF_TRY(take_meaning(choice, meaning, error));
    if (!pxf_shape_equal(input, &choice->shape)) {
        pxf_device_choice_drop_plans(choice);
        choice->sizes_vary |= choice->shape.width != 0;
        choice->shape = *input;
        if (choice->gpu_lacked_memory)
            choice->gpu_problem[0] = '\0';
        choice->gpu_lacked_memory = false;
    }
    PXF_TRY(plan_candidate(choice, &choice->fallback, error));
    if (!choice->automatic)
        use_fallback(choice, "it was asked for by name");
    else if (choice->gpu_problem[0])
        use_fallback(choice, choice->gpu_problem);
    else
        choose(choice);
    return PXF_OK;
}

static pxf_status run_candidate(pxf_candidate *candidate, const pxf_image *input, const pxf_image *output,
                                double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    const double start = pxf_now_ms();
    pxf_status status =
        candidate->workspace ? PXF_OK : pxf_workspace_create(candidate->plan, &candidate->workspace, error);
    if (status == PXF_OK)
        status = pxf_run(candidate->workspace, input, output, candidate->stream, error);
    if (status == PXF_OK && output->memory != PXF_MEMORY_HOST) {
        const double enqueued = pxf_now_ms();
        status = candidate->device->backend->synchronize(candidate->device, candidate->stream, error);
        candidate->workspace->phase_ms[PXF_PHASE_COMPUTE] += pxf_now_ms() - enqueued;
    }
    /* Whatever was not a finished run's transfers and kernels counts as start-up. */
    phase_ms[PXF_PHASE_STARTUP] += pxf_now_ms() - start;
    for (int phase = PXF_PHASE_UPLOAD; status == PXF_OK && phase < PXF_PHASE_COUNT; phase++) {
        const double ms = pxf_workspace_phase_ms(candidate->workspace, (pxf_phase)phase);
        phase_ms[phase] += ms;
        phase_ms[PXF_PHASE_STARTUP] -= ms;
    }
    return status;
}

pxf_status pxf_device_choice_run(pxf_device_choice *choice, const pxf_image *input, const pxf_image *output,
                                 double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    if (input->memory != PXF_MEMORY_HOST || output->memory != PXF_MEMORY_HOST)
        return run_candidate(choice->chosen, input, output, phase_ms, error);
    if (choice->chosen == &choice->gpu) {
        pxf_error failure;
        if (run_candidate(&choice->gpu, input, output, phase_ms, &failure) == PXF_OK)
            return PXF_OK;
        PXF_TRY(pxf_check_interrupt(error));
        give_up_gpu(choice, &failure);
    }
    return run_candidate(&choice->fallback, input, output, phase_ms, error);
}

void pxf_device_choice_note_done(pxf_device_choice *choice) {
    pxf_candidate *candidate = choice->chosen;
    if (pxf_device_get_info(candidate->device)->is_gpu) {
        if (!candidate->is_noted)
            pxf_note_kernels_cached(candidate->plan->schedule);
        candidate->is_noted = true;
        if (choice->ends.decodes && !choice->noted_ends.decodes)
            pxf_note_codec_cached(decoder_name);
        if (choice->ends.encodes && !choice->noted_ends.encodes)
            pxf_note_codec_cached(encoder_name);
        choice->noted_ends.decodes |= choice->ends.decodes;
        choice->noted_ends.encodes |= choice->ends.encodes;
    } else if (choice->automatic) {
        const pxf_estimate estimate = estimate_of(choice);
        choice->savings_forgone_ms += fmax(estimate.cpu_ms - estimate.gpu_ms, 0);
    }
}
