// NVTX's annotations do nothing unless one of NVIDIA's tools is attached, and none can be.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_NO_PUSH_POP_TRACKING (-2)

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st *nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st *nvtxStringHandle_t;

typedef enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;
typedef enum {
    NVTX_MESSAGE_UNKNOWN,
    NVTX_MESSAGE_TYPE_ASCII,
    NVTX_MESSAGE_TYPE_UNICODE,
    NVTX_MESSAGE_TYPE_REGISTERED
} nvtxMessageType_t;
typedef enum {
    NVTX_PAYLOAD_UNKNOWN,
    NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
    NVTX_PAYLOAD_TYPE_INT64,
    NVTX_PAYLOAD_TYPE_DOUBLE,
    NVTX_PAYLOAD_TYPE_UNSIGNED_INT32,
    NVTX_PAYLOAD_TYPE_INT32,
    NVTX_PAYLOAD_TYPE_FLOAT
} nvtxPayloadType_t;

typedef union {
    const char *ascii;
    const wchar_t *unicode;
    nvtxStringHandle_t registered;
} nvtxMessageValue_t;

typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t colorType;
    uint32_t color;
    int32_t payloadType, reserved0;
    union {
        uint64_t ullValue;
        int64_t llValue;
        double dValue;
        uint32_t uiValue;
        int32_t iValue;
        float fValue;
    } payload;
    int32_t messageType;
    nvtxMessageValue_t message;
} nvtxEventAttributes_t;

#define __KPORT_NVTX(Result, name, result, ...)                                                              \
    static __inline__ Result name(__VA_ARGS__) { return result; }
// A message comes in narrow or in wide characters.
#define __KPORT_NVTX_TEXT(Result, name, result)                                                              \
    __KPORT_NVTX(Result, name##A, result, const char *text)                                                  \
    __KPORT_NVTX(Result, name##W, result, const wchar_t *text)
#define __KPORT_NVTX_NAME(Result, name, result, ...)                                                         \
    __KPORT_NVTX(Result, name##A, result, __VA_ARGS__, const char *text)                                     \
    __KPORT_NVTX(Result, name##W, result, __VA_ARGS__, const wchar_t *text)
#define __KPORT_NVTX_EVENT(Result, name, result)                                                             \
    __KPORT_NVTX_TEXT(Result, nvtx##name, result)                                                            \
    __KPORT_NVTX(Result, nvtx##name##Ex, result, const nvtxEventAttributes_t *event)                         \
    __KPORT_NVTX(Result, nvtxDomain##name##Ex, result, nvtxDomainHandle_t domain,                            \
                 const nvtxEventAttributes_t *event)

__KPORT_NVTX_EVENT(void, Mark, )
__KPORT_NVTX_EVENT(int, RangePush, NVTX_NO_PUSH_POP_TRACKING)
__KPORT_NVTX_EVENT(nvtxRangeId_t, RangeStart, 0)
__KPORT_NVTX(int, nvtxRangePop, NVTX_NO_PUSH_POP_TRACKING, void)
__KPORT_NVTX(int, nvtxDomainRangePop, NVTX_NO_PUSH_POP_TRACKING, nvtxDomainHandle_t domain)
__KPORT_NVTX(void, nvtxRangeEnd, , nvtxRangeId_t range)
__KPORT_NVTX(void, nvtxDomainRangeEnd, , nvtxDomainHandle_t domain, nvtxRangeId_t range)
__KPORT_NVTX(void, nvtxInitialize, , const void *reserved)
__KPORT_NVTX_TEXT(nvtxDomainHandle_t, nvtxDomainCreate, 0)
__KPORT_NVTX(void, nvtxDomainDestroy, , nvtxDomainHandle_t domain)
__KPORT_NVTX_NAME(nvtxStringHandle_t, nvtxDomainRegisterString, 0, nvtxDomainHandle_t domain)
__KPORT_NVTX_NAME(void, nvtxNameCategory, , uint32_t category)
__KPORT_NVTX_NAME(void, nvtxDomainNameCategory, , nvtxDomainHandle_t domain, uint32_t category)
__KPORT_NVTX_NAME(void, nvtxNameOsThread, , uint32_t thread)

#define nvtxMark nvtxMarkA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxDomainRegisterString nvtxDomainRegisterStringA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxDomainNameCategory nvtxDomainNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
