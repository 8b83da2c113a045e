// What each of CUB's headers includes.
#pragma once
#include <kport/cub/device_histogram.h>
#include <kport/cub/device_sort.h>

#undef KPORT_STORAGE
#undef KPORT_STREAM
