#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#elif defined(__KP_PROGRAM)
#define assert(condition) ((condition) ? (void)0 : __kp_assertion_failed(__FILE__, __LINE__, __func__, #condition))
#else
#define assert(condition) \
    ((condition) ? (void)0 : (printf("%s:%d: assertion `%s` failed\n", __FILE__, __LINE__, #condition), __kp_abort()))
#endif

#ifndef __KP_ABORT
#define __KP_ABORT
// OpenCL cannot stop a kernel, so on other devices the thread goes on after the message.
__device__ void __kp_abort() {
    if (__kport_has_ptx) asm volatile("trap;");
}
#endif
