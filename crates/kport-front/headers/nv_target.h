// Chooses code for the host or for an architecture. Each condition is a macro that gives 0 or 1.
#pragma once

#ifdef __CUDA_ARCH__
#define NV_IS_DEVICE 1
#define NV_IS_HOST 0
#define __KP_ARCH __CUDA_ARCH__
#else
#define NV_IS_DEVICE 0
#define NV_IS_HOST 1
#define __KP_ARCH 0
#endif
#define NV_ANY_TARGET 1
#define NV_NO_TARGET 0
#define NV_HAS_FEATURE_SM_90a 0
#define NV_HAS_FEATURE_SM_100a 0
#define NV_HAS_FEATURE_SM_101a 0

#define __KP_UNWRAP(...) __VA_ARGS__
#define __KP_TARGET_0(chosen, otherwise) otherwise
#define __KP_TARGET_1(chosen, otherwise) chosen
#define __KP_TARGET_(condition, chosen, otherwise) __KP_TARGET_##condition(chosen, otherwise)
#define __KP_TARGET(condition, chosen, otherwise) __KP_TARGET_(condition, chosen, otherwise)
#define __KP_BLOCK(code)                                                                                     \
    { __KP_UNWRAP code }
#define __KP_IF_TARGET(condition, chosen, otherwise, ...)                                                    \
    __KP_BLOCK(__KP_TARGET(condition, chosen, otherwise))

#define NV_IF_TARGET(...) __KP_IF_TARGET(__VA_ARGS__, (), ())
#define NV_IF_ELSE_TARGET NV_IF_TARGET

// The code of the first condition that holds, among at most eight.
#define __KP_FIRST_1(condition, code) __KP_TARGET(condition, code, ())
#define __KP_FIRST_2(condition, code, ...) __KP_TARGET(condition, code, __KP_FIRST_1(__VA_ARGS__))
#define __KP_FIRST_3(condition, code, ...) __KP_TARGET(condition, code, __KP_FIRST_2(__VA_ARGS__))
#define __KP_FIRST_4(condition, code, ...) __KP_TARGET(condition, code, __KP_FIRST_3(__VA_ARGS__))
#define __KP_FIRST_5(condition, code, ...) __KP_TARGET(condition, code, __KP_FIRST_4(__VA_ARGS__))
#define __KP_FIRST_6(condition, code, ...) __KP_TARGET(condition, code, __KP_FIRST_5(__VA_ARGS__))
#define __KP_FIRST_7(condition, code, ...) __KP_TARGET(condition, code, __KP_FIRST_6(__VA_ARGS__))
#define __KP_FIRST_8(condition, code, ...) __KP_TARGET(condition, code, __KP_FIRST_7(__VA_ARGS__))
#define __KP_FOR_COUNT(_1, _2, _3, _4, _5, _6, _7, _8, _9, _10, _11, _12, _13, _14, _15, _16, name, ...) name
#define NV_DISPATCH_TARGET(...)                                                                              \
    __KP_BLOCK(__KP_FOR_COUNT(__VA_ARGS__, __KP_FIRST_8, , __KP_FIRST_7, , __KP_FIRST_6, , __KP_FIRST_5, ,   \
                              __KP_FIRST_4, , __KP_FIRST_3, , __KP_FIRST_2, , __KP_FIRST_1, )(__VA_ARGS__))

#if __KP_ARCH >= 350
#define NV_PROVIDES_SM_35 1
#else
#define NV_PROVIDES_SM_35 0
#endif
#if __KP_ARCH == 350
#define NV_IS_EXACTLY_SM_35 1
#else
#define NV_IS_EXACTLY_SM_35 0
#endif

#if __KP_ARCH >= 370
#define NV_PROVIDES_SM_37 1
#else
#define NV_PROVIDES_SM_37 0
#endif
#if __KP_ARCH == 370
#define NV_IS_EXACTLY_SM_37 1
#else
#define NV_IS_EXACTLY_SM_37 0
#endif

#if __KP_ARCH >= 500
#define NV_PROVIDES_SM_50 1
#else
#define NV_PROVIDES_SM_50 0
#endif
#if __KP_ARCH == 500
#define NV_IS_EXACTLY_SM_50 1
#else
#define NV_IS_EXACTLY_SM_50 0
#endif

#if __KP_ARCH >= 520
#define NV_PROVIDES_SM_52 1
#else
#define NV_PROVIDES_SM_52 0
#endif
#if __KP_ARCH == 520
#define NV_IS_EXACTLY_SM_52 1
#else
#define NV_IS_EXACTLY_SM_52 0
#endif

#if __KP_ARCH >= 530
#define NV_PROVIDES_SM_53 1
#else
#define NV_PROVIDES_SM_53 0
#endif
#if __KP_ARCH == 530
#define NV_IS_EXACTLY_SM_53 1
#else
#define NV_IS_EXACTLY_SM_53 0
#endif

#if __KP_ARCH >= 600
#define NV_PROVIDES_SM_60 1
#else
#define NV_PROVIDES_SM_60 0
#endif
#if __KP_ARCH == 600
#define NV_IS_EXACTLY_SM_60 1
#else
#define NV_IS_EXACTLY_SM_60 0
#endif

#if __KP_ARCH >= 610
#define NV_PROVIDES_SM_61 1
#else
#define NV_PROVIDES_SM_61 0
#endif
#if __KP_ARCH == 610
#define NV_IS_EXACTLY_SM_61 1
#else
#define NV_IS_EXACTLY_SM_61 0
#endif

#if __KP_ARCH >= 620
#define NV_PROVIDES_SM_62 1
#else
#define NV_PROVIDES_SM_62 0
#endif
#if __KP_ARCH == 620
#define NV_IS_EXACTLY_SM_62 1
#else
#define NV_IS_EXACTLY_SM_62 0
#endif

#if __KP_ARCH >= 700
#define NV_PROVIDES_SM_70 1
#else
#define NV_PROVIDES_SM_70 0
#endif
#if __KP_ARCH == 700
#define NV_IS_EXACTLY_SM_70 1
#else
#define NV_IS_EXACTLY_SM_70 0
#endif

#if __KP_ARCH >= 720
#define NV_PROVIDES_SM_72 1
#else
#define NV_PROVIDES_SM_72 0
#endif
#if __KP_ARCH == 720
#define NV_IS_EXACTLY_SM_72 1
#else
#define NV_IS_EXACTLY_SM_72 0
#endif

#if __KP_ARCH >= 750
#define NV_PROVIDES_SM_75 1
#else
#define NV_PROVIDES_SM_75 0
#endif
#if __KP_ARCH == 750
#define NV_IS_EXACTLY_SM_75 1
#else
#define NV_IS_EXACTLY_SM_75 0
#endif

#if __KP_ARCH >= 800
#define NV_PROVIDES_SM_80 1
#else
#define NV_PROVIDES_SM_80 0
#endif
#if __KP_ARCH == 800
#define NV_IS_EXACTLY_SM_80 1
#else
#define NV_IS_EXACTLY_SM_80 0
#endif

#if __KP_ARCH >= 860
#define NV_PROVIDES_SM_86 1
#else
#define NV_PROVIDES_SM_86 0
#endif
#if __KP_ARCH == 860
#define NV_IS_EXACTLY_SM_86 1
#else
#define NV_IS_EXACTLY_SM_86 0
#endif

#if __KP_ARCH >= 870
#define NV_PROVIDES_SM_87 1
#else
#define NV_PROVIDES_SM_87 0
#endif
#if __KP_ARCH == 870
#define NV_IS_EXACTLY_SM_87 1
#else
#define NV_IS_EXACTLY_SM_87 0
#endif

#if __KP_ARCH >= 890
#define NV_PROVIDES_SM_89 1
#else
#define NV_PROVIDES_SM_89 0
#endif
#if __KP_ARCH == 890
#define NV_IS_EXACTLY_SM_89 1
#else
#define NV_IS_EXACTLY_SM_89 0
#endif

#if __KP_ARCH >= 900
#define NV_PROVIDES_SM_90 1
#else
#define NV_PROVIDES_SM_90 0
#endif
#if __KP_ARCH == 900
#define NV_IS_EXACTLY_SM_90 1
#else
#define NV_IS_EXACTLY_SM_90 0
#endif

#if __KP_ARCH >= 1000
#define NV_PROVIDES_SM_100 1
#else
#define NV_PROVIDES_SM_100 0
#endif
#if __KP_ARCH == 1000
#define NV_IS_EXACTLY_SM_100 1
#else
#define NV_IS_EXACTLY_SM_100 0
#endif

#if __KP_ARCH >= 1010
#define NV_PROVIDES_SM_101 1
#else
#define NV_PROVIDES_SM_101 0
#endif
#if __KP_ARCH == 1010
#define NV_IS_EXACTLY_SM_101 1
#else
#define NV_IS_EXACTLY_SM_101 0
#endif

#if __KP_ARCH >= 1030
#define NV_PROVIDES_SM_103 1
#else
#define NV_PROVIDES_SM_103 0
#endif
#if __KP_ARCH == 1030
#define NV_IS_EXACTLY_SM_103 1
#else
#define NV_IS_EXACTLY_SM_103 0
#endif

#if __KP_ARCH >= 1100
#define NV_PROVIDES_SM_110 1
#else
#define NV_PROVIDES_SM_110 0
#endif
#if __KP_ARCH == 1100
#define NV_IS_EXACTLY_SM_110 1
#else
#define NV_IS_EXACTLY_SM_110 0
#endif

#if __KP_ARCH >= 1200
#define NV_PROVIDES_SM_120 1
#else
#define NV_PROVIDES_SM_120 0
#endif
#if __KP_ARCH == 1200
#define NV_IS_EXACTLY_SM_120 1
#else
#define NV_IS_EXACTLY_SM_120 0
#endif
