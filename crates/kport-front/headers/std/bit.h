#pragma once
// <bit>

#include <kport/bit.h>

namespace std {
using cuda::std::countr_one, cuda::std::has_single_bit, cuda::std::bit_floor, cuda::std::bit_ceil,
    cuda::std::rotl;
using cuda::std::popcount, cuda::std::bit_width, cuda::std::countl_zero, cuda::std::countr_zero,
    cuda::std::countl_one;
using cuda::std::rotr, cuda::std::byteswap, cuda::std::endian;
} // namespace std
