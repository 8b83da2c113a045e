// A bit-field of an enum is signed only if the enum has a negative value, or a signed type of its own.
#include <cstdio>
enum Color { Red, Green, Blue, Black };
enum Slope { Down = -2, Flat = 0 };
enum class Scoped { Low = -2 };
enum class Small : unsigned { High = 3 };
struct Cell {
    Color color : 2;
    Slope slope : 2;
    Scoped scoped : 2;
    Small small : 2;
};

__global__ void probe(Cell cell, int *out) {
    out[0] = cell.color, out[1] = cell.color == Blue, out[2] = cell.slope, out[3] = int(cell.scoped),
    out[4] = int(cell.small);
    out[5] = cell.color = Black;
    out[6] = cell.color - 4 < 0;
}

int main() {
    int *out, values[7];
    cudaMalloc(&out, sizeof values);
    probe<<<1, 1>>>(Cell{Blue, Down, Scoped::Low, Small::High}, out);
    cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
    for (int value : values) printf("%d\n", value);
}
