// cudaDataType is part of the runtime's headers.
#include <cuda_runtime.h>
#include <cstdio>
int main() {
    cudaDataType_t t = CUDA_R_16BF;
    printf("%d %d\n", (int)t, (int)CUDA_R_32F);
}
