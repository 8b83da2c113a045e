// Programs include this for its version and the runtime's types. The driver API loads PTX and binaries, which kport
// cannot translate, so none of its calls is declared.
#ifndef __cuda_cuda_h__
#define __cuda_cuda_h__

#include <stdint.h>
#include <stdlib.h>

#include "kport/refused.h"

#define CUDA_VERSION 13000

// Programs compare the runtime's results with it.
enum { CUDA_SUCCESS };

#endif
