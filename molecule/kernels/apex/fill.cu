#include <pybind11/pybind11.h>

__global__ void fill(float *out) { out[threadIdx.x] = 1; }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
    module.def("fill", [](uintptr_t address, int count) { fill<<<1, count>>>(reinterpret_cast<float *>(address)); });
}
