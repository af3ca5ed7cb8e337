#include "checks.h"
#include "zoom.cl"

namespace {

/* A host array's twin on the device, copied back when it goes. Failures are left for cudaGetLastError. */
template <typename T> class mirrored {
  public:
    mirrored(T *host, int count) : host_(host), bytes_(count * sizeof(T)) {
        cudaMalloc(&device_, bytes_);
        cudaMemcpy(device_, host_, bytes_, cudaMemcpyHostToDevice);
    }
    ~mirrored() {
        cudaMemcpy(host_, device_, bytes_, cudaMemcpyDeviceToHost);
        cudaFree(device_);
    }
    T *device() const {
        return device_;
    }

  private:
    T *host_, *device_ = nullptr;
    size_t bytes_;
};

const char *problem(cudaError_t result) {
    return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
}

__global__ void answer(probe *probes) {
    probes[threadIdx.x] = probe_answer(probes[threadIdx.x]);
}

} // namespace

const char *cuda_absence() {
    int count;
    return problem(cudaGetDeviceCount(&count));
}

const char *answer_on_cuda_host(probe *probes, int count) {
    for (int i = 0; i < count; i++)
        probes[i] = probe_answer(probes[i]);
    return nullptr;
}

const char *answer_on_cuda_device(probe *probes, int count) {
    {
        const mirrored<probe> twin(probes, count);
        answer<<<1, count>>>(twin.device());
    }
    return problem(cudaGetLastError());
}

const char *zoom_on_cuda_device(const unsigned char *input, unsigned char *output, float step, int border) {
    unsigned char copy[ZOOM_PIXELS];
    memcpy(copy, input, sizeof copy);
    {
        const mirrored<unsigned char> from(copy, ZOOM_PIXELS), to(output, ZOOM_PIXELS);
        zoom<<<2, 8>>>(from.device(), to.device(), ZOOM_WIDTH, ZOOM_HEIGHT, step, border);
    }
    return problem(cudaGetLastError());
}
