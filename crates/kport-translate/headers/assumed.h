// What a C++17 compiler on 64-bit Linux predefines, for a machine that has none to ask.

#define __cplusplus 201703L
#define __GNUC__ 12
#define __linux__ 1
#define __LP64__ 1
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_LONG__ 8
#define __cpp_constexpr 201603L
#define __cpp_fold_expressions 201603L
#define __cpp_if_constexpr 201606L
#define __cpp_lambdas 200907L
#define __cpp_rvalue_references 200610L
#define __cpp_variadic_templates 200704L
