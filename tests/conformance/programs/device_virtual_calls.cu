// Virtual calls on objects from new, from placement new and on the stack, with two bases, slicing and destructors.
#include <cstdio>
#include <new>

__device__ int trail;

struct Shape {
    int id;
    __device__ Shape(int id) : id(id) { trail = trail * 3 % 9973 + kind(); }
    __device__ virtual ~Shape() { trail = trail * 5 % 9973 + kind(); }
    __device__ virtual int area() const = 0;
    __device__ virtual int kind() const { return 1; }
};

struct Square : Shape {
    int side;
    __device__ Square(int id, int side) : Shape(id), side(side) {}
    __device__ ~Square() { trail += 100 * side; }
    __device__ int area() const override { return side * side; }
    __device__ int kind() const { return 10 * Shape::kind() + 2; }
};

struct Named {
    long letter = 'n';
    __device__ virtual ~Named() {}
    __device__ virtual int operator()(int x) { return x + letter; }
};

struct Label : Square, Named {
    const int *extra;
    __device__ Label(const int *extra) : Square(7, 3), extra(extra) {}
    __device__ int area() const override { return Square::area() + *extra; }
    __device__ int operator()(int x) override { return x * id + *extra; }
};

struct Group : Shape {
    Shape **parts;
    int count;
    __device__ Group(Shape **parts, int count) : Shape(0), parts(parts), count(count) {}
    __device__ int area() const override {
        int sum = 0;
        for (int i = 0; i < count; i++)
            sum += parts[i]->area() * (i + 1);
        return sum;
    }
};

struct Loud : Named {
    __device__ int operator()(int x) override { return -x; }
};

__device__ int ask(Named &named) {
    return named(2);
}

__global__ void create(Shape **shapes, const int *extra) {
    shapes[0] = new Square(1, 4);
    shapes[1] = new Label(extra);
    shapes[2] = new Group(shapes, 2);
    shapes[3] = new Group(shapes + 1, 2);
}

__global__ void measure(Shape **shapes, int *out) {
    out[threadIdx.x] = shapes[threadIdx.x]->area() * 100 + shapes[threadIdx.x]->kind();
}

__global__ void onTheStack(int *out, void *room) {
    int local = 50;
    Label label(&local);
    Loud loud, pair[2];
    Named sliced = loud, assigned;
    assigned = label;
    Named *placed = new (room) Loud;
    Named *second = new Label(&local);
    out[0] = ask(label), out[1] = ask(loud), out[2] = ask(sliced), out[3] = ask(assigned);
    out[4] = ask(pair[1]), out[5] = ask(*placed), out[6] = ask(*second);
    placed->~Named();
    delete second;
}

__global__ void destroy(Shape **shapes, int *out) {
    for (int i = 0; i < 4; i++)
        delete shapes[i];
    out[0] = trail;
}

static void show(const int *values, int count) {
    int host[8];
    int status = cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost);
    for (int i = 0; i < count; i++)
        printf("%d ", host[i]);
    printf("(%d)\n", status);
}

int main() {
    Shape **shapes;
    int *out, *extra, five = 5;
    void *room;
    cudaDeviceSetLimit(cudaLimitStackSize, 4096);
    cudaMalloc(&shapes, 4 * sizeof(Shape *));
    cudaMalloc(&out, 8 * sizeof(int));
    cudaMalloc(&extra, sizeof five);
    cudaMalloc(&room, sizeof(Loud));
    cudaMemcpy(extra, &five, sizeof five, cudaMemcpyHostToDevice);
    create<<<1, 1>>>(shapes, extra);
    measure<<<1, 4>>>(shapes, out);
    show(out, 4);
    onTheStack<<<1, 1>>>(out, room);
    show(out, 7);
    destroy<<<1, 1>>>(shapes, out);
    show(out, 1);
}
