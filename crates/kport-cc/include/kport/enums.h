// The runtime's enums that device code sees too.
#ifndef __KPORT_ENUMS_H__
#define __KPORT_ENUMS_H__

typedef enum cudaError {
#define __KPORT_ERROR(name, value, description) name = value,
#include "errors.h"
#undef __KPORT_ERROR
} cudaError_t;

enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };

#endif
