#if defined(CL_VERSION_1_2) && !defined(KTUNE_OPENCL_2)
#define KTUNE_OPENCL_2

typedef struct {
    ktune_choice *choice;
    /* One for each launch. */
    cl_kernel *kernels;
    cl_context context;
    cl_device_id device;
    int is_nvidia;
} ktune_opencl_build_;

typedef struct { char vendor[256], name[256], architecture[256], platform[256], driver[256]; } ktune_opencl_names_;

static inline const char *ktune_trim_(char *text) {
    for (size_t end = strlen(text); end && strchr(" \t\r\n", text[end - 1]);) text[--end] = 0;
    return text + strspn(text, " \t\r\n");
}

static inline const char *ktune_vendor_(char *vendor) {
    static const char *const known[] = {"nvidia", "amd", "intel", "apple", "qualcomm", "arm"};
    for (char *c = vendor; *c; c++)
        if (*c >= 'A' && *c <= 'Z') *c = (char)(*c + 'a' - 'A');
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strstr(vendor, known[i])) return known[i];
    return strstr(vendor, "advanced micro") ? "amd" : ktune_trim_(vendor);
}

/* Must agree with the identity that the tuner stores. */
static inline cl_int ktune_opencl_identify_(cl_device_id id, ktune_opencl_names_ *names, ktune_device_ *device) {
    const cl_device_info major_nv = 0x4000, minor_nv = 0x4001;
    cl_platform_id platform;
    cl_device_type type;
    cl_device_id parent;
    cl_uint major, minor, units;
    cl_int error;
    memset(names, 0, sizeof *names);
    if ((error = clGetDeviceInfo(id, CL_DEVICE_VENDOR, 255, names->vendor, NULL)) ||
        (error = clGetDeviceInfo(id, CL_DEVICE_NAME, 255, names->name, NULL)) ||
        (error = clGetDeviceInfo(id, CL_DRIVER_VERSION, 255, names->driver, NULL)) ||
        (error = clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL)) ||
        (error = clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL)) ||
        (error = clGetPlatformInfo(platform, CL_PLATFORM_NAME, 255, names->platform, NULL)))
        return error;
    device->vendor = ktune_vendor_(names->vendor);
    device->name = ktune_trim_(names->name);
    if (!clGetDeviceInfo(id, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL) && parent &&
        !clGetDeviceInfo(id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL))
        snprintf(names->name + strlen(names->name), sizeof names->name - strlen(names->name), " (%u-unit part)", units);
    device->architecture = names->architecture;
    device->kind = type & CL_DEVICE_TYPE_CPU ? "cpu" : type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
    device->platform = ktune_trim_(names->platform);
    device->driver = ktune_trim_(names->driver);
    if (!strcmp(device->kind, "cpu")) {
#if defined(__x86_64__) || defined(_M_X64)
        device->architecture = "x86_64";
#elif defined(__aarch64__) || defined(_M_ARM64)
        device->architecture = "aarch64";
#elif defined(__powerpc64__)
        device->architecture = "powerpc64";
#elif defined(__riscv) && __riscv_xlen == 64
        device->architecture = "riscv64";
#endif
    } else if (!strcmp(device->vendor, "nvidia") && !clGetDeviceInfo(id, major_nv, sizeof major, &major, NULL) &&
               !clGetDeviceInfo(id, minor_nv, sizeof minor, &minor, NULL)) {
        snprintf(names->architecture, sizeof names->architecture, "sm_%u%u", major, minor);
    } else if (ktune_starts_(device->name, "gfx")) {
        memcpy(names->architecture, device->name, strcspn(device->name, ":"));
    }
    return CL_SUCCESS;
}

/* Sets the arguments that never change, and checks the device's limits. */
static inline int ktune_opencl_fits_(const ktune_opencl_build_ *build, int step, char *why) {
    const ktune_choice *choice = build->choice;
    const ktune_binding_ *bindings = choice->variant_->launches[step].bindings;
    const cl_kernel kernel = build->kernels[step];
    cl_ulong needed = 0, used = 0, available = 0;
    size_t most = 0, longest[16] = {0};
    cl_int error = CL_SUCCESS;
    int64_t room;
    for (cl_uint i = 0; !error && bindings[i].what; i++) {
        if (bindings[i].what == 'l') {
            size_t bytes = (size_t)ktune_value_(bindings[i].formula, choice->size_);
            needed += bytes;
            error = clSetKernelArg(kernel, i, bytes ? bytes : 1, NULL);
        } else if (bindings[i].what != 'p') {
            error = clSetKernelArg(kernel, i, bindings[i].number, ktune_supplied_(&bindings[i], choice->size_, &room));
        }
    }
    /* NVIDIA's driver understates a kernel's work-group limit, and counts local memory of its own. */
    if (error || (error = clGetKernelWorkGroupInfo(kernel, build->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used, NULL)) ||
        (error = clGetDeviceInfo(build->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof available, &available, NULL)) ||
        (error = clGetDeviceInfo(build->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof longest, longest, NULL)) ||
        (error = build->is_nvidia ? clGetDeviceInfo(build->device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof most, &most, NULL)
                 : clGetKernelWorkGroupInfo(kernel, build->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL)))
        return ktune_say_(why, "the driver refused it with error %d", error);
    if (used > needed) needed = used;
    if (needed > available + (build->is_nvidia ? 16 : 0))
        return ktune_say_(why, "it needs %.0f bytes of local memory, and the device has %.0f", (double)needed, (double)available);
    const size_t *local = choice->shapes_[step].local;
    if (local[0] * local[1] * local[2] > most || local[0] > longest[0] || local[1] > longest[1] || local[2] > longest[2])
        return ktune_say_(why, "its work-group is too large for the device");
    return 1;
}

static inline void ktune_opencl_drop_(cl_kernel *kernels) {
    for (int step = 0; step < KTUNE_MOST_LAUNCHES_ && kernels[step]; kernels[step++] = NULL) clReleaseKernel(kernels[step]);
}

static inline void ktune_opencl_release_(ktune_choice *choice, cl_kernel *kernels) {
    ktune_opencl_drop_(kernels);
    choice->variant_ = NULL;
}

static inline int ktune_opencl_compile_(void *state, char *why) {
    const ktune_opencl_build_ *build = (const ktune_opencl_build_ *)state;
    const ktune_variant_ *variant = build->choice->variant_;
    const unsigned char *binary = variant->binary.bytes;
    const char *source = (const char *)variant->source.bytes;
    char *log = NULL;
    size_t length = 0;
    cl_int error;
    cl_program program = build->choice->is_from_binary
        ? clCreateProgramWithBinary(build->context, 1, &build->device, &variant->binary.length, &binary, NULL, &error)
        : clCreateProgramWithSource(build->context, 1, &source, &variant->source.length, &error);
    if (!error && (error = clBuildProgram(program, 1, &build->device, variant->options[0], NULL, NULL)) &&
        !clGetProgramBuildInfo(program, build->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &length) && (log = (char *)calloc(length + 1, 1)))
        clGetProgramBuildInfo(program, build->device, CL_PROGRAM_BUILD_LOG, length, log, NULL);
    for (int step = 0; !error && variant->launches[step].entry; step++)
        build->kernels[step] = clCreateKernel(program, variant->launches[step].entry, &error);
    if (program) clReleaseProgram(program);
    int fits = !error || ktune_say_(why, "the driver refused it with error %d%s%.1000s", error, log && *log ? "\n" : "", log ? log : "");
    free(log);
    for (int step = 0; fits && variant->launches[step].entry; step++) fits = ktune_opencl_fits_(build, step, why);
    if (!fits) ktune_opencl_drop_(build->kernels);
    return fits;
}

static inline ktune_status ktune_opencl_load_(ktune_choice *choice, cl_kernel *kernels, const ktune_request_ *request,
                                              cl_context context, cl_device_id id) {
    ktune_opencl_names_ names;
    ktune_device_ device;
    memset(choice, 0, sizeof *choice);
    memset(kernels, 0, KTUNE_MOST_LAUNCHES_ * sizeof *kernels);
    cl_int error = ktune_opencl_identify_(id, &names, &device);
    if (error) return ktune_fail_(choice, "OpenCL: asking what the device is", error);
    ktune_opencl_build_ build = {choice, kernels, context, id, ktune_starts_(device.platform, "NVIDIA")};
    return ktune_select_(choice, request, &device, 0, ktune_opencl_compile_, &build);
}

static inline double ktune_opencl_bytes_(cl_mem buffer) {
    size_t bytes = 0;
    if (buffer) clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return (double)bytes;
}

/* A pipeline's launches wait for each other, also in an out-of-order queue. `event` is the last one's. */
static inline ktune_status ktune_opencl_launch_(ktune_choice *choice, const cl_kernel *kernels, cl_command_queue queue,
                                                const ktune_argument_ *arguments, cl_event *event) {
    ktune_status status = ktune_check_(choice, arguments);
    cl_event before = NULL;
    for (int step = 0; !status && choice->variant_->launches[step].entry; step++) {
        const ktune_launch_ *launch = &choice->variant_->launches[step];
        const ktune_shape_ *shape = &choice->shapes_[step];
        cl_event done = NULL;
        cl_int error = CL_SUCCESS;
        for (cl_uint i = 0; !error && launch->bindings[i].what; i++) {
            const size_t passed = launch->bindings[i].number;
            if (launch->bindings[i].what == 'p') error = clSetKernelArg(kernels[step], i, arguments[passed].size, arguments[passed].value);
        }
        if (error) status = ktune_fail_(choice, "OpenCL: setting an argument", error);
        else if ((error = clEnqueueNDRangeKernel(queue, kernels[step], shape->dimensions, NULL, shape->global, shape->local[0] ? shape->local : NULL,
                                                 before != NULL, before ? &before : NULL, launch[1].entry ? &done : event)))
            status = ktune_fail_(choice, "OpenCL: the launch", error);
        if (before) clReleaseEvent(before);
        before = done;
    }
    return status;
}

#endif
