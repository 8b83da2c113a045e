#!/bin/sh
# Installs what `make demo`, `make test` or `make lint` needs and this machine lacks: install-packages.sh GOAL
set -eu

missing=
need() {
    package=$1
    shift
    "$@" > /dev/null 2>&1 || missing="$missing $package"
}
has_library() { PATH=$PATH:/sbin ldconfig -p | grep -qF "$1"; }
has_driver() { [ -n "${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-}" ] || ls /etc/OpenCL/vendors/*.icd; }

if [ "$1" = lint ]; then
    need python3-venv python3 -c 'import ensurepip'
    need clang-format command -v clang-format
else
    need build-essential command -v c++
fi
if [ "$1" = test ]; then
    need ocl-icd-libopencl1 has_library libOpenCL.so.1
    need pocl-opencl-icd has_driver
    need ocl-icd-opencl-dev test -e /usr/include/CL/cl.h
    need cmake command -v cmake
    need oclgrind command -v oclgrind
    need sqlite3 command -v sqlite3
fi
[ -n "$missing" ] || exit 0

if ! command -v apt-get > /dev/null; then
    echo "Please install your system's equivalents of:$missing" >&2
    exit 1
fi
echo "Installing what is missing:$missing"
sudo=$([ "$(id -u)" = 0 ] || echo sudo)
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
