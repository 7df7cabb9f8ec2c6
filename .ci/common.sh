# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Shared by ./dev and the scripts beside this file, which all run in the top folder.

conda_cache=${XDG_CACHE_HOME:-$HOME/.cache}/perfq/conda

is_debian_12() {
  grep -qsx 'PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"' /etc/os-release
}

# configure FOLDER OPTION…: sets a build folder up, and again whenever the options or the
# installed packages have changed, since meson would not look for a dependency twice.
configure() {
  local folder=$1 stamp=$1/dev-options again=()
  shift
  set -- "$@" -Dwerror="$([[ ${CI-} ]] && echo true || echo false)"

  if [[ -e $folder/build.ninja ]]; then
    [[ $stamp -nt /var/lib/dpkg/status && -e /var/lib/dpkg/status && $(<"$stamp") == "$*" ]] && return
    again=(--reconfigure)
  fi
  meson setup "${again[@]}" "$folder" "$@" >&2 && echo "$*" >"$stamp"
}

# fetch_conda NAME ARG…: prints a prefix in the user's cache that holds the conda-forge packages
# that ARGs give to "micromamba create". It is made anew when they change, or its stamp is removed.
fetch_conda() {
  local prefix=$conda_cache/$1
  shift

  if [[ $(cat "$prefix.stamp" 2>/dev/null) != "$*" ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "Install micromamba, which fetches these from conda-forge: ${*/--*/}" >&2
      return 1
    fi
    rm -rf "$prefix" "$prefix.stamp"
    micromamba create -qy -p "$prefix" -c conda-forge "$@" >&2 || return
    echo "$*" >"$prefix.stamp"
  fi
  echo "$prefix"
}

# share_packages FOLDER: has the tests of another build use the servers unpacked under _build.
share_packages() {
  mkdir -p _build/packages "$1"
  [[ -e $1/packages ]] || ln -s ../_build/packages "$1/packages"
}

# test_and_count FOLDER TITLE ARG…: runs "meson test ARG…", and sums the subtests up after TITLE.
test_and_count() {
  local folder=$1 title=$2
  shift 2
  # Meson adds the name of a wrapper to that of the log.
  rm -f "$folder"/meson-logs/testlog*.json
  meson test -C "$folder" --print-errorlogs "$@" || true
  .ci/count-tests "$folder"/meson-logs/testlog*.json | sed "\$s/^/$title/"
}
