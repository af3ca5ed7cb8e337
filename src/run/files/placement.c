#include "run/files/placement.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/interrupt.h"
#include "run/files/estimate.h"
#include "run/files/warmth.h"
#include "run/plan.h"

pxf_status pxf_placement_open(pxf_placement *placement, const pxf_pipeline *pipeline, const char *device,
                              int32_t threads, pxf_error *error) {
    const bool automatic = strcmp(device, "auto") == 0;
    *placement = (pxf_placement){.pipeline = pipeline,
                                 .automatic = automatic,
                                 .workers = 1,
                                 .open_fastest = pxf_device_open,
                                 .lending = PTHREAD_MUTEX_INITIALIZER};
    return pxf_device_open(automatic ? "cpu" : device, threads, &placement->home.device, error);
}

static pxf_status borrow(pxf_site *site, pxf_device *device, pxf_error *error) {
    PXF_TRY(device->backend->create_stream(device, &site->stream, error));
    site->device = device;
    site->borrowed = true;
    return PXF_OK;
}

pxf_status pxf_placement_open_beside(pxf_placement *placement, pxf_placement *lender, int32_t threads, int32_t workers,
                                     pxf_error *error) {
    *placement = (pxf_placement){
        .pipeline = lender->pipeline, .automatic = lender->automatic, .workers = workers, .lender = lender};
    pxf_device *home = lender->home.device;
    return home->backend->create_stream ? borrow(&placement->home, home, error)
                                        : pxf_device_open("cpu", threads, &placement->home.device, error);
}

static void drop_workspace(pxf_site *site) {
    pxf_workspace_destroy(site->workspace);
    site->workspace = NULL;
}

static void drop_plan(pxf_site *site) {
    drop_workspace(site);
    pxf_plan_destroy(site->plan);
    site->plan = NULL;
    site->is_noted = false;
}

static void close_site(pxf_site *site) {
    drop_plan(site);
    if (site->borrowed)
        site->device->backend->destroy_stream(site->device, site->stream);
    else
        pxf_device_close(site->device);
    *site = (pxf_site){0};
}

void pxf_placement_close(pxf_placement *placement) {
    close_site(&placement->gpu);
    close_site(&placement->home);
    free(placement->meaning);
    placement->meaning = NULL;
}

void pxf_placement_rest(pxf_placement *placement) {
    drop_workspace(&placement->gpu);
    drop_workspace(&placement->home);
}

void pxf_placement_drop_plans(pxf_placement *placement) {
    drop_plan(&placement->gpu);
    drop_plan(&placement->home);
}

static pxf_status plan_site(const pxf_placement *placement, pxf_site *site, pxf_error *error) {
    pxf_plan *plan = site->plan;
    if (!plan)
        PXF_TRY(pxf_plan_create_with(site->device, placement->pipeline, &placement->shape, placement->meaning, &plan,
                                     error));
    site->plan = plan;
    return PXF_OK;
}

static void stay_home(pxf_placement *placement, const char *reason) {
    placement->chosen = &placement->home;
    snprintf(placement->reason, sizeof placement->reason, "%s", reason);
}

static void give_up_gpu(pxf_placement *placement, const pxf_error *failure) {
    snprintf(placement->gpu_problem, sizeof placement->gpu_problem, "the GPU failed: %.480s", failure->message);
    placement->gpu_lacked_memory = failure->status == PXF_ERROR_MEMORY;
    drop_plan(&placement->gpu);
    stay_home(placement, placement->gpu_problem);
}

bool pxf_placement_give_up_gpu(pxf_placement *placement, const pxf_error *failure) {
    const bool was_chosen = placement->chosen == &placement->gpu && failure->status != PXF_ERROR_INTERRUPTED;
    if (was_chosen)
        give_up_gpu(placement, failure);
    return was_chosen;
}

/* Leaves no device if there is no GPU. */
static pxf_status open_own_gpu(pxf_placement *placement, pxf_error *error) {
    pxf_site *gpu = &placement->gpu;
    if (!gpu->device)
        PXF_TRY(placement->open_fastest("auto", 1, &gpu->device, error));
    if (!pxf_device_get_info(gpu->device)->is_gpu)
        close_site(gpu);
    return PXF_OK;
}

static pxf_status open_gpu(pxf_placement *placement, pxf_error *error) {
    pxf_placement *lender = placement->lender;
    if (!lender || placement->gpu.device)
        return open_own_gpu(placement, error);
    pthread_mutex_lock(&lender->lending);
    const pxf_status status = open_own_gpu(lender, error);
    pxf_device *lent = lender->gpu.device;
    pthread_mutex_unlock(&lender->lending);
    return status == PXF_OK && lent ? borrow(&placement->gpu, lent, error) : status;
}

static void take_gpu(pxf_placement *placement) {
    pxf_site *gpu = &placement->gpu;
    pxf_error failure;
    pxf_status status = open_gpu(placement, &failure);
    if (status == PXF_OK && !gpu->device) {
        snprintf(placement->gpu_problem, sizeof placement->gpu_problem, "there is no usable GPU");
        stay_home(placement, placement->gpu_problem);
        return;
    }
    if (status == PXF_OK)
        status = plan_site(placement, gpu, &failure);
    if (status == PXF_OK)
        placement->chosen = gpu;
    else
        give_up_gpu(placement, &failure);
}

static pxf_estimate estimate_of(const pxf_placement *placement) {
    const pxf_site *cpu = &placement->home;
    return pxf_estimate_schedule(cpu->plan->schedule, pxf_device_get_info(cpu->device)->compute_units,
                                 placement->workers);
}

/* What running this shape on a GPU would still have to compile. */
static double compile_ms_of(const pxf_placement *placement, const pxf_estimate *estimate) {
    const double ms = placement->gpu.device ? estimate->reshape_ms : estimate->compile_ms;
    return ms == 0 || placement->gpu.plan || pxf_schedule_is_warm(placement->home.plan->schedule) ? 0 : ms;
}

/* A GPU is started once it would pay for itself on the images so far and those known to follow, taken to be like this
 * one. Where none are known, that never loses more than one start-up against the best choice. Kernels for one size are
 * of no use to images of other sizes. */
static void choose(pxf_placement *placement) {
    const pxf_estimate estimate = estimate_of(placement);
    const double saving_ms = estimate.cpu_ms - estimate.gpu_ms, compile_ms = compile_ms_of(placement, &estimate);
    const bool is_alone = placement->sizes_vary && estimate.reshape_ms > 0 && compile_ms > 0;
    const double savings_ms =
        saving_ms * (double)(is_alone ? 1 : 1 + placement->images_ahead) + placement->savings_forgone_ms;
    const double startup_ms = (placement->gpu.device ? 0 : estimate.startup_ms) + compile_ms;
    const bool repays = saving_ms > 0 && savings_ms > startup_ms;
    snprintf(placement->reason, sizeof placement->reason,
             "%s: about %.1f ms on the CPU, against %.1f ms on a GPU and %.0f ms to start it",
             repays ? "the work repays a GPU" : "a GPU would cost more than it saves", estimate.cpu_ms, estimate.gpu_ms,
             startup_ms);
    placement->chosen = &placement->home;
    if (!repays)
        return;
    placement->savings_forgone_ms = fmax(placement->savings_forgone_ms - startup_ms, 0);
    take_gpu(placement);
}

static pxf_status take_meaning(pxf_placement *placement, const pxf_meaning *meaning, pxf_error *error) {
    const pxf_plan *plan = placement->home.plan;
    if (!pxf_meaning_equal(meaning, placement->meaning) || (plan && plan->schedule->depends_on_page))
        pxf_placement_drop_plans(placement);
    pxf_meaning *copy = meaning ? pxf_meaning_copy(meaning) : NULL;
    if (meaning && !copy)
        return pxf_fail_memory(error, "a plan");
    free(placement->meaning);
    placement->meaning = copy;
    return PXF_OK;
}

pxf_status pxf_placement_plan(pxf_placement *placement, const pxf_shape *input, const pxf_meaning *meaning,
                              pxf_error *error) {
    placement->chosen = NULL;
    PXF_TRY(pxf_shape_check(input, "the input", error));
    PXF_TRY(pxf_meaning_check(meaning, input, error));
    PXF_TRY(take_meaning(placement, meaning, error));
    if (!pxf_shape_equal(input, &placement->shape)) {
        pxf_placement_drop_plans(placement);
        placement->sizes_vary |= placement->shape.width != 0;
        placement->shape = *input;
        if (placement->gpu_lacked_memory)
            placement->gpu_problem[0] = '\0';
        placement->gpu_lacked_memory = false;
    }
    PXF_TRY(plan_site(placement, &placement->home, error));
    if (!placement->automatic)
        stay_home(placement, "it was asked for by name");
    else if (placement->gpu_problem[0])
        stay_home(placement, placement->gpu_problem);
    else
        choose(placement);
    return PXF_OK;
}

static pxf_status run_site(pxf_site *site, const pxf_image *input, const pxf_image *output,
                           double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    const double start = pxf_now_ms();
    pxf_status status = site->workspace ? PXF_OK : pxf_workspace_create(site->plan, &site->workspace, error);
    if (status == PXF_OK)
        status = pxf_run(site->workspace, input, output, site->stream, error);
    /* Whatever was not a finished run's transfers and kernels counts as start-up. */
    phase_ms[PXF_PHASE_STARTUP] += pxf_now_ms() - start;
    for (int phase = PXF_PHASE_UPLOAD; status == PXF_OK && phase < PXF_PHASE_COUNT; phase++) {
        const double ms = pxf_workspace_phase_ms(site->workspace, (pxf_phase)phase);
        phase_ms[phase] += ms;
        phase_ms[PXF_PHASE_STARTUP] -= ms;
    }
    return status;
}

pxf_status pxf_placement_run(pxf_placement *placement, const pxf_image *input, const pxf_image *output,
                             double phase_ms[PXF_PHASE_COUNT], pxf_error *error) {
    if (placement->chosen == &placement->gpu) {
        pxf_error failure;
        if (run_site(&placement->gpu, input, output, phase_ms, &failure) == PXF_OK)
            return PXF_OK;
        PXF_TRY(pxf_check_interrupt(error));
        give_up_gpu(placement, &failure);
    }
    return run_site(&placement->home, input, output, phase_ms, error);
}

void pxf_placement_note_done(pxf_placement *placement) {
    pxf_site *site = placement->chosen;
    if (pxf_device_get_info(site->device)->is_gpu) {
        if (!site->is_noted)
            pxf_schedule_note_warm(site->plan->schedule);
        site->is_noted = true;
    } else if (placement->automatic) {
        const pxf_estimate estimate = estimate_of(placement);
        placement->savings_forgone_ms += fmax(estimate.cpu_ms - estimate.gpu_ms, 0);
    }
}
