#if defined(CUDA_VERSION) && !defined(KTUNE_CUDA_1)
#define KTUNE_CUDA_1

typedef struct { CUmodule module; CUfunction function; } ktune_cuda_;

typedef struct {
    ktune_choice *choice;
    ktune_cuda_ *kernel;
    CUdevice device;
    const char *architecture;
} ktune_cuda_build_;

/* A cubin to free(), or NULL. */
static inline char *ktune_nvrtc_(const ktune_variant_ *variant, const char *architecture, char *why) {
#ifdef __NVRTC_H__
    const char *options[256], *home = getenv("CUDA_HOME") ? getenv("CUDA_HOME") : getenv("CUDA_PATH");
    char target[64], include[2][4096], *output = NULL;
    int count = 0, names_target = 0;
    size_t length = 0;
    nvrtcProgram program = NULL;
    for (; variant->options[count] && count < 253; count++) {
        options[count] = variant->options[count];
        names_target |= strstr(options[count], "-arch") != NULL;
    }
    snprintf(target, sizeof target, "--gpu-architecture=%s", architecture);
    if (!names_target) options[count++] = target;
    for (int i = 0; i < 2; i++) {
        snprintf(include[i], sizeof include[i], "-I%s/include%s", home ? home : "/usr/local/cuda", i ? "/cccl" : "");
        options[count++] = include[i];
    }
    nvrtcResult error = nvrtcCreateProgram(&program, (const char *)variant->source.bytes, "kernel.cu", 0, NULL, NULL);
    if (!error && strcmp(variant->name, variant->entry)) error = nvrtcAddNameExpression(program, variant->name);
    if (!error) error = nvrtcCompileProgram(program, count, options);
    if (!(error ? nvrtcGetProgramLogSize : nvrtcGetCUBINSize)(program, &length) && (output = (char *)calloc(length + 1, 1)))
        (error ? nvrtcGetProgramLog : nvrtcGetCUBIN)(program, output);
    nvrtcDestroyProgram(&program);
    if (!error && output) return output;
    ktune_say_(why, "NVRTC failed with error %d\n%.1000s", (int)error, output ? output : "");
    free(output);
#else
    (void)variant, (void)architecture;
    ktune_say_(why, "the program has no compiler; include <nvrtc.h> before the kernels, and link NVRTC");
#endif
    return NULL;
}

/* Grants the dynamic shared memory, and checks the device's limits. */
static inline int ktune_cuda_fits_(const ktune_cuda_build_ *build, char *why) {
    const ktune_choice *choice = build->choice;
    int most = 0;
    for (int axis = 0; axis < 3; axis++) {
        int grid = 0, block = 0;
        cuDeviceGetAttribute(&grid, (CUdevice_attribute)(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis), build->device);
        cuDeviceGetAttribute(&block, (CUdevice_attribute)(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis), build->device);
        if (!choice->local[axis] || choice->local[axis] > (size_t)block || choice->global[axis] / choice->local[axis] > (size_t)grid)
            return ktune_say_(why, "its grid or block is too large for the device");
    }
    cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, build->kernel->function);
    if (choice->local[0] * choice->local[1] * choice->local[2] > (size_t)most)
        return ktune_say_(why, "its block is too large for the device");
    if (choice->shared_bytes_ > INT32_MAX ||
        cuFuncSetAttribute(build->kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)choice->shared_bytes_))
        return ktune_say_(why, "it needs %.0f bytes of shared memory, more than the device has", (double)choice->shared_bytes_);
    return 1;
}

static inline void ktune_cuda_release_(ktune_choice *choice, ktune_cuda_ *kernel) {
    if (kernel->module && !cuCtxSynchronize()) cuModuleUnload(kernel->module);
    kernel->module = NULL;
    choice->variant_ = NULL;
}

static inline int ktune_cuda_compile_(void *state, char *why) {
    const ktune_cuda_build_ *build = (const ktune_cuda_build_ *)state;
    const ktune_variant_ *variant = build->choice->variant_;
    char *image;
    /* A copy is aligned, as an ELF file must be. */
    if (!build->choice->is_from_binary) image = ktune_nvrtc_(variant, build->architecture, why);
    else if ((image = (char *)malloc(variant->binary.length + 1))) memcpy(image, variant->binary.bytes, variant->binary.length + 1);
    if (!image) return 0;
    CUmodule module = NULL;
    CUresult error = cuModuleLoadData(&module, image);
    free(image);
    if (error) return ktune_say_(why, "the driver refused it with error %d", (int)error);
    error = cuModuleGetFunction(&build->kernel->function, module, variant->entry);
    if (error ? ktune_say_(why, "the driver refused it with error %d", (int)error) : ktune_cuda_fits_(build, why)) {
        build->kernel->module = module;
        return 1;
    }
    cuModuleUnload(module);
    return 0;
}

/* The identity must agree with the one that the tuner stores. */
static inline ktune_status ktune_cuda_load_(ktune_choice *choice, ktune_cuda_ *kernel, const ktune_request_ *request) {
    char name[256] = "", architecture[32], driver[32];
    int major, minor, version;
    CUdevice id;
    CUresult error;
    memset(choice, 0, sizeof *choice);
    memset(kernel, 0, sizeof *kernel);
    if ((error = cuCtxGetDevice(&id)) || (error = cuDeviceGetName(name, 255, id)) || (error = cuDriverGetVersion(&version)) ||
        (error = cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, id)) ||
        (error = cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, id)))
        return ktune_fail_(choice, "CUDA: asking for the current context's device", (int)error);
    snprintf(architecture, sizeof architecture, "sm_%d%d", major, minor);
    snprintf(driver, sizeof driver, "%d.%d", version / 1000, version % 1000 / 10);
    ktune_device_ device = {"nvidia", name, architecture, "gpu", "CUDA", driver};
    ktune_cuda_build_ build = {choice, kernel, id, architecture};
    return ktune_select_(choice, request, &device, 1, ktune_cuda_compile_, &build);
}

/* A bare pointer does not tell its buffer's length. */
static inline double ktune_cuda_bytes_(CUdeviceptr buffer) { return buffer ? KTUNE_FAULT_ : 0; }

static inline ktune_status ktune_cuda_launch_(ktune_choice *choice, const ktune_cuda_ *kernel, CUstream stream,
                                              const ktune_argument_ *arguments) {
    void *values[KTUNE_MOST_SLOTS_];
    ktune_status status = ktune_check_(choice, arguments);
    if (status) return status;
    for (int i = 0; arguments[i].value; i++) values[i] = (void *)(uintptr_t)arguments[i].value;
    const size_t *global = choice->global, *local = choice->local;
    CUresult error = cuLaunchKernel(kernel->function, (unsigned)(global[0] / local[0]), (unsigned)(global[1] / local[1]),
                                    (unsigned)(global[2] / local[2]), (unsigned)local[0], (unsigned)local[1], (unsigned)local[2],
                                    (unsigned)choice->shared_bytes_, stream, values, NULL);
    return error ? ktune_fail_(choice, "CUDA: the launch", (int)error) : KTUNE_OK;
}

#endif
