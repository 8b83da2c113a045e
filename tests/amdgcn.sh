#!/bin/sh
# Compiles and links the OpenCL for the conformance cases and programs for AMD GPUs. Nothing runs.
#
# Needs Debian's clang-15, lld-15 and rocm-device-libs, and kport on the PATH. Usage: tests/amdgcn.sh [GPU...]
# gfx906 has wavefronts of 64 lanes, and gfx1030 of 32.
set -eu
cases=$(realpath "$(dirname "$0")/conformance")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
cd "$work"

for case in "$cases"/cuda/*.cu; do
    kport cuda2cl "$case" -o "$(basename "$case" .cu).cl"
done
for program in "$cases"/programs/*.cu; do
    kport cc --keep -c "$program"
done

[ $# -gt 0 ] || set -- gfx906 gfx1030
failed=0
for gpu; do
    built=0
    for kernel in *.cl; do
        # The runtime defines the depth.
        if "${CLANG:-clang-15}" --target=amdgcn-amd-amdhsa -mcpu="$gpu" -cl-std=CL1.2 -O2 -w -DKP_RECURSION_DEPTH=16 \
            --rocm-device-lib-path="${ROCM_DEVICE_LIBS:-/usr/lib/x86_64-linux-gnu/amdgcn/bitcode}" \
            -Wl,--no-undefined "$kernel" -o kernel.hsaco
        then built=$((built + 1))
        else failed=1 && echo "$gpu: $kernel does not build"
        fi
    done
    echo "$gpu: $built files build"
done
exit $failed
