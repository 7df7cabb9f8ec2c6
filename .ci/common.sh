# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Shared by ./dev and the scripts beside this file, which all run in the top folder.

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
