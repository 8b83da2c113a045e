#if defined(CL_VERSION_1_2) && !defined(KTUNE_OPENCL_1)
#define KTUNE_OPENCL_1

typedef struct {
    ktune_choice *choice;
    cl_kernel *kernel;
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
    cl_uint major, minor;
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
    device->architecture = names->architecture;
    device->kind = type & CL_DEVICE_TYPE_CPU ? "cpu" : type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator";
    device->platform = ktune_trim_(names->platform);
    device->driver = ktune_trim_(names->driver);
    if (!strcmp(device->kind, "cpu")) {
#if defined(__x86_64__) || defined(_M_X64)
        device->architecture = "x86_64";
#elif defined(__aarch64__) || defined(_M_ARM64)
        device->architecture = "aarch64";
#endif
    } else if (!strcmp(device->vendor, "nvidia") && !clGetDeviceInfo(id, major_nv, sizeof major, &major, NULL) &&
               !clGetDeviceInfo(id, minor_nv, sizeof minor, &minor, NULL)) {
        snprintf(names->architecture, sizeof names->architecture, "sm_%u%u", major, minor);
    } else if (ktune_starts_(device->name, "gfx")) {
        memcpy(names->architecture, device->name, strcspn(device->name, ":"));
    }
    return CL_SUCCESS;
}

/* Sets the __local arguments, which never change, and checks the device's limits. */
static inline int ktune_opencl_fits_(const ktune_opencl_build_ *build, char *why) {
    const ktune_choice *choice = build->choice;
    cl_ulong needed = 0, used = 0, available = 0;
    size_t most = 0, longest[16] = {0};
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; !error && choice->variant_->slots[i].what; i++) {
        if (choice->variant_->slots[i].what != 'l') continue;
        needed += (cl_ulong)choice->values_[i];
        error = clSetKernelArg(*build->kernel, i, choice->values_[i] > 0 ? (size_t)choice->values_[i] : 1, NULL);
    }
    /* NVIDIA's driver understates a kernel's work-group limit, and counts local memory of its own. */
    if (error || (error = clGetKernelWorkGroupInfo(*build->kernel, build->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used, NULL)) ||
        (error = clGetDeviceInfo(build->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof available, &available, NULL)) ||
        (error = clGetDeviceInfo(build->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof longest, longest, NULL)) ||
        (error = build->is_nvidia ? clGetDeviceInfo(build->device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof most, &most, NULL)
                 : clGetKernelWorkGroupInfo(*build->kernel, build->device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL)))
        return ktune_say_(why, "the driver refused it with error %d", error);
    if (used > needed) needed = used;
    if (needed > available + (build->is_nvidia ? 16 : 0))
        return ktune_say_(why, "it needs %.0f bytes of local memory, and the device has %.0f", (double)needed, (double)available);
    const size_t *local = choice->local;
    if (local[0] * local[1] * local[2] > most || local[0] > longest[0] || local[1] > longest[1] || local[2] > longest[2])
        return ktune_say_(why, "its work-group is too large for the device");
    return 1;
}

static inline void ktune_opencl_release_(ktune_choice *choice, cl_kernel *kernel) {
    if (*kernel) clReleaseKernel(*kernel);
    *kernel = NULL;
    choice->variant_ = NULL;
}

static inline int ktune_opencl_compile_(void *state, char *why) {
    const ktune_opencl_build_ *build = (const ktune_opencl_build_ *)state;
    const ktune_variant_ *variant = build->choice->variant_;
    const unsigned char *binary = variant->binary.bytes;
    const char *source = (const char *)variant->source.bytes;
    char log[65536] = "";
    cl_int error;
    cl_program program = build->choice->is_from_binary
        ? clCreateProgramWithBinary(build->context, 1, &build->device, &variant->binary.length, &binary, NULL, &error)
        : clCreateProgramWithSource(build->context, 1, &source, &variant->source.length, &error);
    if (!error && (error = clBuildProgram(program, 1, &build->device, variant->options[0], NULL, NULL)))
        clGetProgramBuildInfo(program, build->device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    if (!error) *build->kernel = clCreateKernel(program, variant->entry, &error);
    if (program) clReleaseProgram(program);
    if (error) return ktune_say_(why, "the driver refused it with error %d%s%.1000s", error, *log ? "\n" : "", log);
    if (ktune_opencl_fits_(build, why)) return 1;
    clReleaseKernel(*build->kernel);
    *build->kernel = NULL;
    return 0;
}

static inline ktune_status ktune_opencl_load_(ktune_choice *choice, cl_kernel *kernel, const ktune_request_ *request,
                                              cl_context context, cl_device_id id) {
    ktune_opencl_names_ names;
    ktune_device_ device;
    memset(choice, 0, sizeof *choice);
    *kernel = NULL;
    cl_int error = ktune_opencl_identify_(id, &names, &device);
    if (error) return ktune_fail_(choice, "OpenCL: asking what the device is", error);
    ktune_opencl_build_ build = {choice, kernel, context, id, !strcmp(device.vendor, "nvidia")};
    return ktune_select_(choice, request, &device, 0, ktune_opencl_compile_, &build);
}

static inline double ktune_opencl_bytes_(cl_mem buffer) {
    size_t bytes = 0;
    if (buffer) clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    return (double)bytes;
}

static inline ktune_status ktune_opencl_launch_(ktune_choice *choice, cl_kernel kernel, cl_command_queue queue,
                                                const ktune_argument_ *argument, cl_event *event) {
    ktune_status status = ktune_check_(choice, argument);
    if (status) return status;
    for (cl_uint i = 0; choice->variant_->slots[i].what; i++) {
        if (choice->variant_->slots[i].what == 'l') continue;
        cl_int error = clSetKernelArg(kernel, i, argument->size, argument->value);
        if (error) return ktune_fail_(choice, "OpenCL: setting an argument", error);
        argument++;
    }
    cl_int error = clEnqueueNDRangeKernel(queue, kernel, choice->dimensions, NULL, choice->global,
                                          choice->local[0] ? choice->local : NULL, 0, NULL, event);
    return error ? ktune_fail_(choice, "OpenCL: the launch", error) : KTUNE_OK;
}

#endif
