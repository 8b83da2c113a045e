// What a capturing stream may not be asked, and memory that a graph allocates.
#include <cstdio>

__global__ void set(int *to, int value) { *to = value; }

static void say(const char *what, cudaError_t status) {
    printf("%s: %s\n", what, cudaGetErrorName(status)), cudaGetLastError();
}

int main() {
    int *data, *scratch, value = 0;
    cudaMalloc(&data, sizeof(int));
    cudaStream_t stream, other;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaStreamCaptureStatus status;
    cudaStreamCreate(&stream), cudaStreamCreate(&other), cudaEventCreate(&event);
    set<<<1, 1>>>(data, 1), cudaDeviceSynchronize();

    say("the default stream", cudaStreamBeginCapture(0, cudaStreamCaptureModeRelaxed));
    say("ending none", cudaStreamEndCapture(stream, &graph));

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    say("beginning twice", cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    say("waiting", cudaStreamSynchronize(stream));
    cudaStreamIsCapturing(stream, &status);
    printf("invalidated: %d\n", status == cudaStreamCaptureStatusInvalidated);
    say("more work", cudaMemsetAsync(data, 0, sizeof(int), stream));
    say("ending it", cudaStreamEndCapture(stream, &graph));

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    say("a plain copy", cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost));
    say("ending it", cudaStreamEndCapture(stream, &graph));

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    cudaEventRecord(event, stream), cudaStreamWaitEvent(other, event);
    set<<<1, 1, 0, other>>>(data, 2);
    say("a loose branch", cudaStreamEndCapture(stream, &graph));

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    cudaMallocAsync(&scratch, sizeof(int), stream);
    set<<<1, 1, 0, stream>>>(scratch, 3);
    cudaMemcpyAsync(data, scratch, sizeof(int), cudaMemcpyDeviceToDevice, stream),
        cudaFreeAsync(scratch, stream);
    say("with memory", cudaStreamEndCapture(stream, &graph));
    cudaGraphExec_t executable;
    cudaGraphInstantiate(&executable, graph, 0), cudaGraphDestroy(graph);
    cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost), printf("before: %d\n", value);
    for (int round = 0; round < 3; ++round) cudaGraphLaunch(executable, stream);
    cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost), printf("after: %d\n", value);
}
