// A graph that is built node by node, inspected, cloned, changed after its instantiation, and nested.
#include <cstdio>

__device__ int total;
__global__ void add(int *values, int amount) { values[threadIdx.x] += amount * (threadIdx.x + 1); }
__global__ void sum(const int *values) { atomicAdd(&total, values[threadIdx.x]); }

static int calls;

int main() {
    int *values, *result, amount = 2;
    cudaMalloc(&values, 32 * sizeof(int)), cudaMallocHost(&result, sizeof(int));
    cudaStream_t stream, other;
    cudaStreamCreate(&stream), cudaStreamCreate(&other);
    cudaGraph_t graph, clone, outer;
    cudaGraphNode_t fill, adding, summing, back, host, found, child, nodes[8];
    cudaGraphCreate(&graph, 0);

    // The nodes are added out of their order.
    void *sum_arguments[] = {&values}, *add_arguments[] = {&values, &amount};
    cudaKernelNodeParams launch = {(void *)sum, 1, 32, 0, sum_arguments, nullptr};
    cudaGraphAddKernelNode(&summing, graph, nullptr, 0, &launch);
    cudaMemsetParams pattern = {values, 0, 0x0100, sizeof(int), 32, 1};
    cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &pattern);
    launch.func = (void *)add, launch.kernelParams = add_arguments;
    cudaGraphAddKernelNode(&adding, graph, &fill, 1, &launch);
    cudaGraphAddDependencies(graph, &adding, &summing, nullptr, 1);
    cudaGraphAddMemcpyNodeFromSymbol(&back, graph, &summing, 1, result, total, sizeof(int), 0,
                                     cudaMemcpyDeviceToHost);
    cudaGraphClone(&clone, graph);
    cudaHostNodeParams function = {[](void *data) { printf("call %d sees %d\n", ++calls, *(int *)data); },
                                   result};
    cudaGraphAddHostNode(&host, graph, &back, 1, &function);

    size_t count = 8, roots, edges;
    cudaGraphGetNodes(graph, nodes, &count), cudaGraphGetRootNodes(graph, nullptr, &roots);
    cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges);
    cudaGraphNodeType type;
    cudaGraphNodeFindInClone(&found, fill, clone), cudaGraphNodeGetType(found, &type);
    cudaKernelNodeParams read;
    cudaGraphKernelNodeGetParams(adding, &read);
    printf("nodes %zu roots %zu edges %zu type %d amount %d\n", count, roots, edges, type,
           *(int *)read.kernelParams[1]);
    printf("twice: %s\n", cudaGetErrorName(cudaGraphAddDependencies(graph, &adding, &summing, nullptr, 1)));

    cudaGraphExec_t executable, plain, nested;
    cudaGraphInstantiate(&executable, graph, 0);
    amount = 100;
    cudaGraphLaunch(executable, stream), cudaGraphLaunch(executable, other);
    cudaGraphExecKernelNodeSetParams(executable, adding, &launch), cudaGraphLaunch(executable, stream);
    cudaGraphNodeSetEnabled(executable, adding, 0), cudaGraphLaunch(executable, 0);
    cudaDeviceSynchronize();

    cudaGraphExecUpdateResultInfo info;
    cudaError_t status = cudaGraphExecUpdate(executable, clone, &info);
    printf("update: %s %d\n", cudaGetErrorName(status), info.result);
    cudaGraphInstantiate(&plain, clone, 0);
    for (int round = 0; round < 5; ++round) cudaGraphLaunch(plain, stream);
    cudaGraphCreate(&outer, 0), cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, clone),
        cudaGraphDestroy(clone);
    cudaGraphInstantiate(&nested, outer, 0), cudaGraphLaunch(nested, stream), cudaGraphExecDestroy(nested);
    cudaStreamSynchronize(stream);
    printf("after six more: %d\n", *result);
}
