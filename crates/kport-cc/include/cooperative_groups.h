// The names that the signatures of device functions may use. Their bodies never reach the host compiler.
#pragma once

namespace cooperative_groups {

struct thread_group {};
struct thread_block {};
struct grid_group {};
struct coalesced_group {};
template <unsigned Size, class Parent = void> struct thread_block_tile {};
template <unsigned MaxThreads = 1024> struct block_tile_memory {};
template <class T> struct plus {};
template <class T> struct less {};
template <class T> struct greater {};
template <class T> struct bit_and {};
template <class T> struct bit_or {};
template <class T> struct bit_xor {};

}
