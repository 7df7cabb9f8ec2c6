# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# The sanitizer builds. The fuzzers share ASan's, so that the library is compiled once for both.

export G_SLICE=always-malloc
# The usual 256 MB of freed memory would cost each program more in page faults than its work does.
export ASAN_OPTIONS=quarantine_size_mb=32
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
export TSAN_OPTIONS="halt_on_error=1:suppressions='$PWD/.ci/tsan.supp'"

configure_sanitizer() {
  local options=(-Db_sanitize=thread)
  if [[ $1 == address ]]; then
    options=("-Db_sanitize=address,undefined" -Dc_args=-fsanitize=fuzzer-no-link
      -Dlibpfm=enabled -Ddaemon=enabled -Dctl=enabled -Dsqlite=enabled)
  fi
  CC=clang configure "_build-$1" -Dauto_features=disabled -Dtests=enabled -Db_lundef=false \
    -Doptimization=1 "${options[@]}"
}

# The sanitizers of LLVM 14 crash at start-up where the kernel randomises 32 address bits.
export without_aslr="setarch --addr-no-randomize"
