#if defined(CUDA_VERSION) && !defined(KTUNE_CUDA_2)
#define KTUNE_CUDA_2

typedef struct { CUmodule module; CUfunction functions[KTUNE_MOST_LAUNCHES_]; } ktune_cuda_;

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
        names_target |= ktune_starts_(options[count], "-arch") || ktune_starts_(options[count], "--gpu-architecture");
    }
    snprintf(target, sizeof target, "--gpu-architecture=%s", architecture);
    if (!names_target) options[count++] = target;
    for (int i = 0; i < 2; i++) {
        snprintf(include[i], sizeof include[i], "-I%s/include%s", home ? home : "/usr/local/cuda", i ? "/cccl" : "");
        options[count++] = include[i];
    }
    nvrtcResult error = nvrtcCreateProgram(&program, (const char *)variant->source.bytes, "kernel.cu", 0, NULL, NULL);
    for (const ktune_launch_ *launch = variant->launches; !error && launch->entry; launch++)
        if (strcmp(launch->name, launch->entry)) error = nvrtcAddNameExpression(program, launch->name);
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
static inline int ktune_cuda_fits_(const ktune_cuda_build_ *build, int step, char *why) {
    const ktune_shape_ *shape = &build->choice->shapes_[step];
    const CUfunction function = build->kernel->functions[step];
    size_t shared = shape->shared_bytes;
    int most = 0;
    /* Launches of one kernel share its grant. */
    for (int other = 0; other < step; other++)
        if (build->kernel->functions[other] == function && build->choice->shapes_[other].shared_bytes > shared)
            shared = build->choice->shapes_[other].shared_bytes;
    for (int axis = 0; axis < 3; axis++) {
        int grid = 0, block = 0;
        cuDeviceGetAttribute(&grid, (CUdevice_attribute)(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis), build->device);
        cuDeviceGetAttribute(&block, (CUdevice_attribute)(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis), build->device);
        if (!shape->local[axis] || shape->local[axis] > (size_t)block || shape->global[axis] / shape->local[axis] > (size_t)grid)
            return ktune_say_(why, "its grid or block is too large for the device");
    }
    cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
    if (shape->local[0] * shape->local[1] * shape->local[2] > (size_t)most)
        return ktune_say_(why, "its block is too large for the device");
    if (shared > INT32_MAX ||
        cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared))
        return ktune_say_(why, "it needs %.0f bytes of shared memory, more than the device has", (double)shared);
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
    int fits = 1;
    for (int step = 0; fits && variant->launches[step].entry; step++) {
        error = cuModuleGetFunction(&build->kernel->functions[step], module, variant->launches[step].entry);
        fits = error ? ktune_say_(why, "the driver refused it with error %d", (int)error) : ktune_cuda_fits_(build, step, why);
    }
    if (fits) build->kernel->module = module;
    else cuModuleUnload(module);
    return fits;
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
    int64_t room[KTUNE_MOST_SLOTS_];
    ktune_status status = ktune_check_(choice, arguments);
    for (int step = 0; !status && choice->variant_->launches[step].entry; step++) {
        const ktune_binding_ *bindings = choice->variant_->launches[step].bindings;
        const size_t *global = choice->shapes_[step].global, *local = choice->shapes_[step].local;
        for (int i = 0; bindings[i].what; i++)
            values[i] = (void *)(uintptr_t)(bindings[i].what == 'p' ? arguments[bindings[i].number].value
                                                                    : ktune_supplied_(&bindings[i], choice->size_, &room[i]));
        CUresult error = cuLaunchKernel(kernel->functions[step], (unsigned)(global[0] / local[0]), (unsigned)(global[1] / local[1]),
                                        (unsigned)(global[2] / local[2]), (unsigned)local[0], (unsigned)local[1], (unsigned)local[2],
                                        (unsigned)choice->shapes_[step].shared_bytes, stream, values, NULL);
        if (error) status = ktune_fail_(choice, "CUDA: the launch", (int)error);
    }
    return status;
}

#endif
