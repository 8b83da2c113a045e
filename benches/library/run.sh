#!/bin/sh
# Tunes a GEMM on every device, embeds it with and without binaries, and compares launches.
set -eu
cd "$(dirname "$0")"
ktune=${KTUNE:-ktune}
mkdir -p target
export KTUNE_DB=target/ktune.db
"$ktune" search ../../kernels/gemm.cu --device all --size n=256 --budget 8
"$ktune" db export -o target/binary.json
"$ktune" db export -o target/source.json --no-binaries
cargo run --release --quiet
