// Eigen's fixed-size types give in a kernel what they give on the host.
#include <cstdio>
#include <Eigen/Dense>
template <class V> __host__ __device__ float work(const V &a, const V &b, float *raw) {
    Eigen::Matrix3f m = Eigen::Matrix3f::Identity() * 2.f + a * b.transpose();
    Eigen::Vector3f c = m * a.cross(b) + a.normalized();
    Eigen::Matrix4d big = Eigen::Matrix4d::Constant(0.5);
    big.block<3, 3>(0, 0) = m.cast<double>();
    Eigen::Map<Eigen::Vector3f> mapped(raw);
    mapped = m.inverse() * c;
    Eigen::Quaternionf q(Eigen::AngleAxisf(0.3f, Eigen::Vector3f::UnitZ()));
    c += q * a;
    c += (a.array() * b.array()).abs().sqrt().matrix() + m.col(1) + m.rowwise().sum();
    Eigen::Matrix2f two;
    two << 1, 2, 3, 4;
    c[0] += (big * big).trace() + m.determinant() + mapped.maxCoeff() + two.squaredNorm();
    return c.dot(a) + c.norm();
}
__global__ void k(const Eigen::Vector3f *a, Eigen::Vector3f b, float *out) {
    out[0] = work(a[0], b, out + 1);
}
int main() {
    Eigen::Vector3f *a, b(0.5f, -1, 2);
    float *out, raw[3];
    cudaMallocManaged(&a, sizeof *a);
    cudaMallocManaged(&out, 16);
    *a = Eigen::Vector3f(1, 2, 3);
    k<<<1, 1>>>(a, b, out);
    cudaDeviceSynchronize();
    float want = work(*a, b, raw);
    printf("%s\n", fabs(out[0] - want) < 1e-4 * fabs(want) ? "PASS" : "FAIL");
}
