# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# What the tours share: a private bus, a scratch folder, and how steps are shown.

name=org.perfq.Perfq1
patience=20
bold='' dim='' plain=''
if [[ -t 1 && -z ${NO_COLOR:-} && ${TERM:-dumb} != dumb ]]; then
  bold=$'\e[1m' dim=$'\e[2m' plain=$'\e[0m'
fi

scratch=$(mktemp -d)
children=()
clean_up() {
  # The bus goes last, so that nobody complains of losing it.
  for ((i = ${#children[@]} - 1; i >= 0; i--)); do
    kill "${children[i]}" 2>/dev/null || true
    wait "${children[i]}" 2>/dev/null || true
  done
  rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
  echo "The tour failed: $1" >&2
  cat "$scratch"/*.log >&2
  exit 1
}

# Gives a person time to read; a pipe needs none.
pause() {
  [[ ! -t 1 ]] || sleep "$1"
}

step() {
  pause 2
  printf '\n%s%s%s\n\n' "$bold" "$1" "$plain"
}

show_command() {
  printf '  %s$ %s%s\n' "$dim" "$*" "$plain"
  pause 0.5
}

issue() {
  show_command "$@"
  "$@" 2>&1 | sed 's/^/  /'
}

# start_bus UID: that user may connect too.
start_bus() {
  local address guest_uid=$1
  mkfifo "$scratch/address"
  # With no service folders, an installed perfqd cannot be started in place of this one.
  cat >"$scratch/bus.conf" <<END
<busconfig>
  <type>session</type>
  <listen>unix:dir=/tmp</listen>
  <policy context="default">
    <allow send_destination="*"/> <allow receive_sender="*"/> <allow own="*"/>
    <allow user="$EUID"/> <allow user="$guest_uid"/>
  </policy>
</busconfig>
END
  dbus-daemon --config-file="$scratch/bus.conf" --print-address \
    >"$scratch/address" 2>"$scratch/bus.log" &
  children+=($!)
  read -r -t $patience address <"$scratch/address" || fail "dbus-daemon did not start."
  export DBUS_SESSION_BUS_ADDRESS=$address
}

start_service() {
  show_command "perfqd &"
  "${build:?}/service/daemon/perfqd" >"$scratch/perfqd.log" 2>&1 &
  children+=($!)
  gdbus wait --session --timeout $patience $name || fail "perfqd did not start."
}

unset "${!PERFQ_@}"
export XDG_STATE_HOME=$scratch XDG_RUNTIME_DIR=$scratch LC_ALL=C.UTF-8
