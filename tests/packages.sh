#!/bin/sh
# Installs kport and ktune from `cargo package`'s archives and from a git URL, and gives each pair
# the whole job outside the checkout. It takes the committed tree.
#
# Needs an OpenCL device and its headers. Usage: tests/packages.sh [packages] [git]
# CARGO_TARGET_DIR keeps the builds between runs.
set -eu
checkout=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$work/target}" CARGO_PROFILE_DEV_DEBUG=false KPORT_CACHE="$work/cache"
unset KTUNE_DB
git clone --quiet "$checkout" "$work/clone"

# Building the programs from the archives alone is what verifies each of them.
install_packages() {
    mkdir "$work/crates" "$work/.cargo"
    echo '[patch.crates-io]' > "$work/.cargo/config.toml"
    (cd "$work/clone" && cargo package --quiet --workspace --locked --no-verify --target-dir "$work/packaging")
    for crate in "$work"/clone/crates/*; do
        name=$(basename "$crate")
        mkdir "$work/crates/$name"
        tar -xzf "$work/packaging/package/$name"-[0-9]*.crate -C "$work/crates/$name" --strip-components=1
        grep -q 'MIT License' "$work/crates/$name/LICENSE"
        echo "$name = { path = \"crates/$name\" }" >> "$work/.cargo/config.toml"
    done
    for program in kport ktune; do
        cargo install --quiet --debug --root "$work/packages" --path "$work/crates/$program"
    done
    rm -r "$work/crates" "$work/.cargo"
}

install_git() {
    cargo install --quiet --debug --locked --root "$work/git" --git "file://$work/clone" kport ktune
}

do_the_job() (
    PATH="$work/$1/bin:$PATH"
    mkdir "$work/$1/job" && cd "$work/$1/job"
    cp "$checkout/kernels/blur.cu" "$checkout/examples/matmul.cu" .
    set -x
    kport cuda2cl blur.cu
    grep -q __kernel blur.cl
    kport cl2cuda blur.cl -o back.cu
    grep -q __global__ back.cu
    kport check blur.cu
    kport cc -O2 matmul.cu -o matmul
    ./matmul
    ktune app --db app.db --budget 2 -- ./matmul
    ktune search blur.cu --budget 2
    ktune new transpose
    ktune search transpose.cl.j2 --budget 2
    ktune report
    ktune embed -o kernels.h
    printf '#include <CL/cl.h>\n#include "kernels.h"\nint main(void) { return 0; }\n' > main.c
    cc -std=c99 -DCL_TARGET_OPENCL_VERSION=120 -c main.c
    kport man man
    ktune completions bash | bash
)

[ $# -gt 0 ] || set -- packages git
cd "$work"
for source; do
    "install_$source"
    do_the_job "$source"
    echo "ok: the programs installed from $source do the whole job"
done
