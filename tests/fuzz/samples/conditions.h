/* A heading. */

#include "macros.h"
#define HEADER "macros.h"
#include HEADER
#include <absent.h>
#define LEVEL 3
#if defined(LEVEL) && (LEVEL << 2) / 3 % 5 > -1u || !defined OTHER
int a;
#  ifdef OTHER
#    error not this
#  elif LEVEL == 3 ? 'a' - '\x41' : 1 / 0
int b; // trailing
#  endif
#elifndef OTHER
don't
#else
int c;
#endif
#if __has_include("macros.h") and not __has_feature(x) && ~0x7fffffffffffffff >> 63 && ID(0b1'1) * 010L
#pragma pack(push, 2)
#pragma push_macro("LEVEL")
#undef LEVEL
#pragma pop_macro("LEVEL")
#pragma pack(pop)
#endif
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma unroll LEVEL
#line 7
ID(
#ifndef LEVEL
1
#endif
)
