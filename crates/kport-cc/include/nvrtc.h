// NVRTC. The runtime has `kport cc` compile the source, and what it gives in place of PTX is for cuModuleLoadData.
#ifndef __NVRTC_H__
#define __NVRTC_H__

#include <stddef.h>

#ifndef __KPORT_PROGRAM__
#define __KPORT_PROGRAM__ "kport"
#endif

#ifdef __cplusplus
extern "C" {
#endif

// clang-format off
#define __KPORT_NVRTC_RESULTS(X) \
    X(NVRTC_SUCCESS) \
    X(NVRTC_ERROR_OUT_OF_MEMORY) \
    X(NVRTC_ERROR_PROGRAM_CREATION_FAILURE) \
    X(NVRTC_ERROR_INVALID_INPUT) \
    X(NVRTC_ERROR_INVALID_PROGRAM) \
    X(NVRTC_ERROR_INVALID_OPTION) \
    X(NVRTC_ERROR_COMPILATION) \
    X(NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) \
    X(NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION) \
    X(NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION) \
    X(NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID) \
    X(NVRTC_ERROR_INTERNAL_ERROR)
// clang-format on
#define __KPORT_ENUMERATOR(name) name,
#define __KPORT_SPELLING(name) #name,

typedef enum { __KPORT_NVRTC_RESULTS(__KPORT_ENUMERATOR) } nvrtcResult;
typedef struct _nvrtcProgram *nvrtcProgram;

nvrtcResult nvrtcCreateProgram(nvrtcProgram *, const char *source, const char *name, int count,
                               const char *const *headers, const char *const *names);
nvrtcResult nvrtcDestroyProgram(nvrtcProgram *);
nvrtcResult nvrtcAddNameExpression(nvrtcProgram, const char *);
nvrtcResult nvrtcGetLoweredName(nvrtcProgram, const char *, const char **);
nvrtcResult __kport_compile(nvrtcProgram, int, const char *const *, const char *kport);
nvrtcResult __kport_compiled(nvrtcProgram, int is_log, size_t *, char *);

static inline const char *nvrtcGetErrorString(nvrtcResult result) {
    static const char *const names[] = {__KPORT_NVRTC_RESULTS(__KPORT_SPELLING)};
    return (unsigned)result <= NVRTC_ERROR_INTERNAL_ERROR ? names[result] : "NVRTC_ERROR unknown";
}
static inline nvrtcResult nvrtcVersion(int *major, int *minor) {
    return *major = 13, *minor = 0, NVRTC_SUCCESS;
}
static inline nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
    return __kport_compile(program, count, options, __KPORT_PROGRAM__);
}
static inline nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
    return __kport_compiled(program, 1, size, 0);
}
static inline nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    return __kport_compiled(program, 1, 0, log);
}
static inline nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
    return __kport_compiled(program, 0, size, 0);
}
static inline nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *image) {
    return __kport_compiled(program, 0, 0, image);
}
#define nvrtcGetCUBINSize nvrtcGetPTXSize
#define nvrtcGetCUBIN nvrtcGetPTX

#ifdef __cplusplus
}
#endif

#endif
