// KP_X, KP_Y, KP_Z   the work-group's size along the original axes, whose blocks were KP_BLOCK_X, _Y and _Z
// KP_SIZE_X, _Y, _Z  the original launch's threads
// KP_SWAP            launches x and y in the other order
// KP_ITEMS           how many of the original threads a work-item runs, along x
// KP_STRIDED         those are a work-group apart, rather than neighbours
// KP_JAM             they run in step
// KP_LANES           and in vectors of this width; 0 leaves it to the compiler
// KP_RESTRICT        no two arguments overlap
// KP_UNROLL          for the innermost loops; 0 leaves it to the compiler
// KP_ARGUMENT_n(x)   argument n, or the constant that it was when tuned
#if !KP_RESTRICT
#define restrict
#ifdef __CUDACC__
#undef __restrict__
#define __restrict__
#endif
#endif
#if KP_STRIDED
#define KP_STEP KP_X
#define KP_FIRST_X ((int)get_group_id(KP_SWAP) * KP_X * KP_ITEMS + (int)get_local_id(KP_SWAP))
#else
#define KP_STEP 1
#define KP_FIRST_X ((int)get_global_id(KP_SWAP) * KP_ITEMS)
#endif
#define KP_FIRST_Y (int)get_global_id(1 - KP_SWAP)
#define KP_FIRST_Z (int)get_global_id(2)
