// Error codes, and each thread's last one.
#include <set>

#include "runtime.h"

namespace kport {

static thread_local cudaError_t last_error;

std::recursive_mutex &lock() { return leaked<std::recursive_mutex>(); }

void fail(cudaError_t code) { throw Failure{code}; }

void refuse(cudaError_t code, const std::string &why) {
    struct Said : std::set<std::string> {};
    if (leaked<Said>().insert(why).second) fprintf(stderr, "kport: %s\n", why.c_str());
    fail(code);
}

void check(Device &device, int status, const char *doing) {
    if (status == 0) return;
    if (status == cl::allocation_failure || status == cl::out_of_host_memory) fail(cudaErrorMemoryAllocation);
    // NVIDIA reports a kernel's bad access with these, and its context is then lost.
    bool is_fault = device.is_nvidia && (status == cl::out_of_resources || status == -36 || status == -9999 || status == -14);
    if (is_fault) fail(device.fatal = cudaErrorIllegalAddress);
    refuse(cudaErrorUnknown, std::string(doing) + " failed on " + device.name + " with OpenCL error " + std::to_string(status));
}

cudaError_t remember(cudaError_t code) {
    if (code != cudaErrorNotReady) last_error = code;
    return code;
}

}

using namespace kport;

cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaGetLastError() {
    cudaError_t code = last_error;
    last_error = cudaSuccess;
    return code;
}

const char *cudaGetErrorName(cudaError_t code) {
#define __KPORT_ERROR(name, value, description) if (code == value) return #name;
#include "kport/errors.h"
#undef __KPORT_ERROR
    return "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t code) {
#define __KPORT_ERROR(name, value, description) if (code == value) return description;
#include "kport/errors.h"
#undef __KPORT_ERROR
    return "unrecognized error code";
}
