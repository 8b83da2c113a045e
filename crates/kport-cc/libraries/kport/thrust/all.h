// What each of Thrust's headers includes, but for those of complex and random numbers.
#pragma once
#include <kport/thrust/sort.h>
#include <kport/thrust/vector.h>

// Programs count on Thrust to include these.
#include <cassert>
#include <chrono>
#include <iostream>
