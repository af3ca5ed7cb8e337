#include "backends/gpu/cuda/launch.h"

#include <stdlib.h>
#include <string.h>

#include "backends/gpu/cuda/api.h"

typedef struct chain_link {
    void *node;
    pxf_bound_launch bound; /* what the node was last given */
} chain_link;

typedef struct cuda_chain {
    void *graph, *runnable;
    chain_link links[];
} cuda_chain;

/* The result refers to `parameters`, which in turn refer to `bound`. */
static pxf_cuda_kernel_node describe(pxf_bound_launch *bound, void *parameters[PXF_BUFFER_PARAMETERS + 1]) {
    for (int i = 0; i < PXF_BUFFER_PARAMETERS; i++)
        parameters[i] = &bound->buffers[i];
    parameters[PXF_BUFFER_PARAMETERS] = &bound->arguments;
    return (pxf_cuda_kernel_node){.function = ((pxf_cuda_kernel *)bound->kernel)->function,
                                  .grid = {bound->blocks, 1, 1},
                                  .block = {(unsigned)bound->launch->threads, 1, 1},
                                  .shared_bytes = (unsigned)bound->launch->sized_local_bytes,
                                  .parameters = parameters};
}

int pxf_cuda_launch(pxf_bound_launch *bound, void *stream) {
    void *parameters[PXF_BUFFER_PARAMETERS + 1];
    const pxf_cuda_kernel_node k = describe(bound, parameters);
    return pxf_cuda.cuLaunchKernel(k.function, k.grid[0], 1, 1, k.block[0], 1, 1, k.shared_bytes, stream, parameters,
                                   NULL);
}

int pxf_cuda_destroy_chain(void *opaque) {
    cuda_chain *chain = opaque;
    if (chain->runnable)
        pxf_cuda.cuGraphExecDestroy(chain->runnable);
    const int result = chain->graph ? pxf_cuda.cuGraphDestroy(chain->graph) : 0;
    free(chain);
    return result;
}

static int create_chain(void **made, pxf_bound_launch *bound, int32_t count) {
    cuda_chain *chain = calloc(1, sizeof *chain + (size_t)count * sizeof *chain->links);
    if (!chain)
        return CUDA_ERROR_OUT_OF_MEMORY;
    int result = pxf_cuda.cuGraphCreate(&chain->graph, 0);
    for (int32_t i = 0; i < count && result == 0; i++) {
        void *parameters[PXF_BUFFER_PARAMETERS + 1];
        const pxf_cuda_kernel_node node = describe(&bound[i], parameters);
        chain->links[i].bound = bound[i];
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
static int update_link(void *runnable, chain_link *link, pxf_bound_launch *bound) {
    if (link->bound.blocks == bound->blocks &&
        memcmp(link->bound.buffers, bound->buffers, sizeof bound->buffers) == 0 &&
        memcmp((const char *)&link->bound.arguments, (const char *)&bound->arguments, sizeof bound->arguments) == 0)
        return 0;
    void *parameters[PXF_BUFFER_PARAMETERS + 1];
    const pxf_cuda_kernel_node node = describe(bound, parameters);
    const int result = pxf_cuda.cuGraphExecKernelNodeSetParams(runnable, link->node, &node);
    if (result == 0)
        link->bound = *bound;
    return result;
}

int pxf_cuda_launch_chain(void **opaque, pxf_bound_launch *bound, int32_t count, void *stream) {
    int capturing = 0;
    int result = pxf_cuda.cuStreamIsCapturing(stream, &capturing);
    /* The caller's own graph can take kernels, but not another graph's launch. */
    if (capturing) {
        for (int32_t i = 0; i < count && result == 0; i++)
            result = pxf_cuda_launch(&bound[i], stream);
        return result;
    }
    if (result == 0 && !*opaque)
        result = create_chain(opaque, bound, count);
    cuda_chain *chain = *opaque;
    for (int32_t i = 0; i < count && result == 0; i++)
        result = update_link(chain->runnable, &chain->links[i], &bound[i]);
    return result ? result : pxf_cuda.cuGraphLaunch(chain->runnable, stream);
}
