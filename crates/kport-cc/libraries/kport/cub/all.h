// What each of CUB's headers includes.
#pragma once
#include <kport/cub/device_histogram.h>
#include <kport/cub/device_sort.h>

// Programs count on CUB to include these.
#include <cassert>
#include <chrono>
#include <iostream>

#undef KPORT_STORAGE
#undef KPORT_STREAM
