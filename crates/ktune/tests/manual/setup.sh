# What the manual's commands take for granted. Every block runs after this, in its page's folder.
PATH=$PWD/bin:$PROGRAMS:$PATH
# Four sub-devices, however few cores there are. The first name is PoCL 3's.
export POCL_MAX_PTHREAD_COUNT=4 POCL_CPU_MAX_CU_COUNT=4

# The last budget given is the one that holds.
ktune() {
    case $1 in
        search) command ktune "$@" --budget 1 ;;
        app) command ktune app --budget 2 "${@:2}" ;;
        *) command ktune "$@" ;;
    esac
}

set_up() {
    mkdir bin kernels examples
    for file in "$CHECKOUT"/kernels/* "$CHECKOUT"/examples/*; do
        # Smaller, and with no [work], for which ktune would measure the device's peak.
        sed -E 's/\<n = (512|1024|2048)\>/n = 128/; /^\[work]/,/^$/d' "$file" > "${file#"$CHECKOUT"/}"
    done
    case $1 in
        app)
            cp examples/matmul.cu solver.cu
            cc "$CHECKOUT/tests/app/blur.c" -o filter -lOpenCL
            ;;
        cc)
            cp examples/matmul.cu saxpy.cu
            printf 'NVCC ?= $(CUDA_HOME)/bin/nvcc\nall:\n\t$(NVCC) -c saxpy.cu\n' > Makefile
            printf 'cmake_minimum_required(VERSION 3.18)\nproject(saxpy CUDA)\n' > CMakeLists.txt
            ;;
        check)
            cat > sum.cl <<'END'
__kernel void sum(__global const float *x) {
    __local float parts[256];
    const int lane = get_local_id(0);
    parts[lane] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane > 0) return;
    float total = 0;
    for (int i = 0; i < 256; i++) total += parts[i];
    printf("%f\n", total);
}
END
            ;;
        database)
            ktune search kernels/blur.cu
            ;;
        fleet)
            cp kernels/gemm.cu .
            ktune search gemm.cu --db laptop.db
            ktune db export --db laptop.db -o laptop.json
            # tests/slurm.sh has a real Slurm.
            printf '#!/bin/bash -e\nfor task in 1 2; do SLURM_ARRAY_TASK_ID=$task sh "${!#}"; done\n' > bin/sbatch
            chmod +x bin/sbatch
            ;;
        results)
            echo '__global__ void gemm(float *c) { c[blockIdx.x * WG + threadIdx.x] = 1; }' > gemm.cu
            cat > problem.json <<'END'
{
    "ConfigurationSpace": { "TuningParameters": [{ "Name": "WG", "Type": "int", "Values": "[16, 32]", "Default": 16 }] },
    "KernelSpecification": {
        "Language": "CUDA", "KernelName": "gemm", "KernelFile": "gemm.cu",
        "GlobalSize": { "X": "1" }, "LocalSize": { "X": "WG" }, "ProblemSize": [64],
        "Arguments": [{ "Name": "c", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly",
                        "Size": "ProblemSize[0]", "FillType": "Constant", "FillValue": 0 }]
    }
}
END
            ;;
        split)
            kport cuda2cl kernels/blur.cu -o kernel.cl
            ;;
        strategies)
            { echo TILE,time_ms; seq 60 | sed 's/.*/&,&.5/'; } | gzip | tee gemm.csv.gz > gemm-other-gpu.csv.gz
            ;;
        variants)
            cat > matmul.cl <<'END'
__kernel void matmul(__global float *c, __global const float *a, int n) {
    const int i = get_global_id(0);
    if (i < n) c[i] = a[i] * a[0];
}
END
            ;;
    esac
}
