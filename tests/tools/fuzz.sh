#!/usr/bin/env bash
# Fuzzes the file readers under AddressSanitizer and UndefinedBehaviorSanitizer. Needs clang 22.
# Usage: tests/tools/fuzz.sh FOLDER [libFuzzer options], such as -max_total_time=120.
# FOLDER gets the fuzzer, its corpus and its findings. Add a finding to readers_test.cc.
set -euo pipefail

root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${1:?usage: fuzz.sh FOLDER [libFuzzer options]}/corpus"
cd "$1"
shift

ln -sfn "$root" blockcrs
clang++-22 -std=c++23 -O1 -g1 -I. -isystem /usr/include/eigen3 \
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  "$root"/tests/tools/readers_fuzzer.cc "$root"/tools/io/*.cc "$root"/tools/problems/*.cc \
  "$root"/context/{cpus,parallel,team,thread_pool}.cc -lz -lbz2 -o fuzzer

# The seeds are the raw strings of samples.h, plain and compressed.
awk '/^\)"/ { file = "" }
     sub(/.*R"\(/, "") { file = "corpus/seed" NR }
     file { print > file }' "$root/tests/tools/samples.h"
for seed in corpus/seed*[0-9]; do
  gzip <"$seed" >"$seed.gzip"
  bzip2 <"$seed" >"$seed.bzip"
done
printf '"%s"\n' array pattern integer symmetric skew-symmetric 2147483647 1e999 nan D+ '||' >words
grep -o '"[A-Z][A-Z0-9_:]*"' "$root/tools/problems/graph_records.cc" >>words

# Every read takes a large buffer, so a long quarantine would spend the time on fresh pages.
export ASAN_OPTIONS=quarantine_size_mb=4
exec ./fuzzer -dict=words -max_len=4096 -timeout=5 -malloc_limit_mb=64 "$@" corpus
