// Runs `checks` on the host, whose compiler vouches for the expected values, and then on the device.
#include <cstdio>
#include <type_traits>
#include <utility>

#define HD __host__ __device__
#define CHECK(value, expected) compare(__LINE__, (value), (expected))
#define SAME(...) CHECK((std::is_same<__VA_ARGS__>::value), true)

HD void compare(int line, long value, long expected) {
    if (value != expected) printf("line %d: %ld, not %ld\n", line, value, expected);
}

// The argument keeps the device's compiler from working out the answers.
HD void checks(int three);

__global__ void kernel(int three) {
    checks(three);
    printf("device\n");
}

int main() {
    checks(3);
    printf("host\n");
    kernel<<<1, 1>>>(3);
    return cudaDeviceSynchronize();
}
