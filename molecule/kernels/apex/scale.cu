#include <ATen/cuda/CUDAContext.h>
#include <torch/csrc/utils/pybind.h>

__global__ void scale_kernel(float *data, float factor, int64_t count) {
    int64_t index = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
    if (index < count) data[index] *= factor;
}

void scale(at::Tensor data, double factor) {
    TORCH_CHECK(data.is_cuda(), "scale needs a CUDA tensor");
    scale_kernel<<<(data.numel() + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(
        data.data_ptr<float>(), factor, data.numel());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("scale", &scale); }
