#include "backends/gpu/cuda/launch.h"

#include <stdlib.h>
#include <string.h>

#include "backends/gpu/cuda/api.h"

typedef struct chain_link {
    void *node;
    pxf_ready_launch ready; /* what the node was last given */
} chain_link;

typedef struct cuda_chain {
    void *graph, *runnable;
    chain_link links[];
} cuda_chain;

/* The result refers to `parameters`, which in turn refer to `ready`. */
static pxf_cuda_kernel_node describe(pxf_ready_launch *ready, void *parameters[PXF_BUFFER_PARAMETERS + 1]) {
    for (int i = 0; i < PXF_BUFFER_PARAMETERS; i++)
        parameters[i] = &ready->buffers[i];
    parameters[PXF_BUFFER_PARAMETERS] = &ready->arguments;
    return (pxf_cuda_kernel_node){.function = ((pxf_cuda_kernel *)ready->kernel)->function,
                                  .grid = {ready->blocks, 1 + ready->further_grid_rows, 1},
                                  .block = {(unsigned)ready->launch->threads, 1, 1},
                                  .shared_bytes = (unsigned)ready->launch->sized_local_bytes,
                                  .parameters = parameters};
}

int pxf_cuda_launch(pxf_ready_launch *ready, void *stream) {
    void *parameters[PXF_BUFFER_PARAMETERS + 1];
    const pxf_cuda_kernel_node k = describe(ready, parameters);
    return pxf_cuda.cuLaunchKernel(k.function, k.grid[0], k.grid[1], 1, k.block[0], 1, 1, k.shared_bytes, stream,
                                   parameters, NULL);
}

int pxf_cuda_destroy_chain(void *opaque) {
    cuda_chain *chain = opaque;
    if (chain->runnable)
        pxf_cuda.cuGraphExecDestroy(chain->runnable);
    const int result = chain->graph ? pxf_cuda.cuGraphDestroy(chain->graph) : 0;
    free(chain);
    return result;
}

static int create_chain(void **made, pxf_ready_launch *ready, int32_t count) {
    cuda_chain *chain = calloc(1, sizeof *chain + (size_t)count * sizeof *chain->links);
    if (!chain)
        return CUDA_ERROR_OUT_OF_MEMORY;
    int result = pxf_cuda.cuGraphCreate(&chain->graph, 0);
    for (int32_t i = 0; i < count && result == 0; i++) {
        void *parameters[PXF_BUFFER_PARAMETERS + 1];
        const pxf_cuda_kernel_node node = describe(&ready[i], parameters);
        chain->links[i].ready = ready[i];
        result = pxf_cuda.cuGraphAddKernelNode(&chain->links[i].node, chain->graph,
                                               i ? &chain->links[i - 1].node : NULL, i > 0, &node);
    }
    if (result == 0)
        result = pxf_cuda.cuGraphInstantiateWithFlags(&chain->runnable, chain->graph, 0);
    if (result == 0)
        *made = chain;
    else
        pxf_cuda_destroy_chain(chain);
    return result;
}

/* Runs that are enqueued already keep what they were given. */
static int update_link(void *runnable, chain_link *link, pxf_ready_launch *ready) {
    if (link->ready.blocks == ready->blocks &&
        memcmp(link->ready.buffers, ready->buffers, sizeof ready->buffers) == 0 &&
        memcmp((const char *)&link->ready.arguments, (const char *)&ready->arguments, sizeof ready->arguments) == 0)
        return 0;
    void *parameters[PXF_BUFFER_PARAMETERS + 1];
    const pxf_cuda_kernel_node node = describe(ready, parameters);
    const int result = pxf_cuda.cuGraphExecKernelNodeSetParams(runnable, link->node, &node);
    if (result == 0)
        link->ready = *ready;
    return result;
}

int pxf_cuda_launch_chain(void **opaque, pxf_ready_launch *ready, int32_t count, void *stream) {
    int capturing = 0;
    int result = pxf_cuda.cuStreamIsCapturing(stream, &capturing);
    /* The caller's own graph can take kernels, but not another graph's launch. */
    if (capturing) {
        for (int32_t i = 0; i < count && result == 0; i++)
            result = pxf_cuda_launch(&ready[i], stream);
        return result;
    }
    if (result == 0 && !*opaque)
        result = create_chain(opaque, ready, count);
    cuda_chain *chain = *opaque;
    for (int32_t i = 0; i < count && result == 0; i++)
        result = update_link(chain->runnable, &chain->links[i], &ready[i]);
    return result ? result : pxf_cuda.cuGraphLaunch(chain->runnable, stream);
}
