# SPDX-License-Identifier: LGPL-2.1-or-later
#
# Bash completion for perfqctl, perfqd, perfq-demo and perfq-monitor. Commands and options come
# from the programs' --help, and events from perfqctl, so none of them is listed here.

# Offers each line of standard input that starts with $1, after the prefix $2. compgen -W would
# expand the lines, and an application chooses its own name.
_perfq_offer() {
  local line
  while IFS= read -r line; do
    if [[ $line == "$1"* ]]; then
      printf -v line %q "$line"
      COMPREPLY+=("${2-}$line")
    fi
  done
}

# The values of the key $1 in what perfqctl prints for the other arguments.
_perfq_ask() {
  "$perfqctl" "${@:2}" --json 2>/dev/null | sed -n "s/^[^[]*\"$1\":\"\([^\"\\\\]*\)\".*/\1/p"
}

# Completes the last item of a list with commas; the arguments are more words to offer.
_perfq_offer_events() {
  local item=${cur##*,}
  _perfq_offer "$item" "${cur%"$item"}" < <(
    _perfq_ask name list
    (($# == 0)) || printf '%s\n' "$@"
  )
}

_perfq_offer_lists() {
  local names
  mapfile -t names < <(_perfq_ask name list --presets && _perfq_ask name list --metrics)
  _perfq_offer_events "${names[@]}"
}

_perfq_offer_fields() {
  local fields
  mapfile -t fields < <(_perfq_ask name list --metrics)
  case $command in
    watch | log) fields+=(wall) ;;
    *) fields+=(count sum mean p50 p95 p99 max) ;;
  esac
  _perfq_offer_events "${fields[@]}"
}

# $1 is the placeholder that --help shows for the option's value.
_perfq_offer_value() {
  case $1 in
    FILE) _filedir ;;
    'NAME|PID') _perfq_offer "$cur" < <(_perfq_ask app status "${bus[@]}") ;;
    FIELD | LIST | CONDITION) _perfq_offer_fields ;;
    EVENT,*) _perfq_offer_lists ;;
    EVENT) _perfq_offer_events ;;
    TIME*) _perfq_offer "$cur" < <(printf '%s\n' now today yesterday) ;;
    [a-z0-9]*'|'*) _perfq_offer "$cur" <<<"${1//|/$'\n'}" ;;
  esac
}

# Completes an option, or its value, from the help text $1. Fails if the word is neither.
_perfq_offer_option() {
  local value
  if [[ $prev =~ ^-[-_a-z]+$ ]]; then
    value=$(sed -nE "s/^ +($prev, --[-_a-z]+|(-., )?$prev)=([^ ]+).*/\3/p" <<<"$1")
  fi

  if [[ ${value-} ]]; then
    _perfq_offer_value "$value"
  elif [[ $cur == -* ]]; then
    _perfq_offer "$cur" < <(sed -nE 's/^ +(-., )?(--[-_a-z]+).*/\2/p' <<<"$1")
  else
    return 1
  fi
}

# Completes the command line that starts at words[$1]. Readline's own words are split at = and :.
_perfq_offer_command() {
  local offset=0 before='' joined='' word
  for word in "${words[@]:0:$1}"; do
    before+=$word
  done
  while ((${#joined} < ${#before})); do
    joined+=${COMP_WORDS[offset++]}
  done
  _command_offset "$offset"
}

_perfqctl() {
  local cur prev words cword split perfqctl=$1 command='' bus=() i word first=0
  _init_completion -s -n : || return
  __expand_tilde_by_ref perfqctl

  for ((i = 1; i < cword; i++)); do
    word=${words[i]}
    case $word in
      --system | --address=*) bus=("$word") ;;
      --address) bus=("$word" "${words[++i]}") ;;
      -[acenosw] | --app | --where | --name | --label | --since | --until | --slower-than) ((++i)) ;;
      --columns | --events | --limit | --log | --output | --profile | --sample-every | --sort) ((++i)) ;;
      --) [[ $command != run ]] || first=$((i + 1)) ;;
      -*) ;;
      *)
        [[ $command != run ]] || first=$i
        command=${command:-$word}
        ;;
    esac
    ((first == 0)) || break
  done

  if ((first > 0)); then
    _perfq_offer_command "$first"
    return
  fi

  if _perfq_offer_option "$("$perfqctl" help ${command:+"$command"} 2>/dev/null)" || $split; then
    return
  fi
  case $command in
    '' | help) _perfq_offer "$cur" < <("$perfqctl" help | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p') ;;
    enable | set | doctor) _perfq_offer_lists ;;
    list) _perfq_offer_events ;;
    run) _perfq_offer_command "$cword" ;;
  esac
}

_perfq_program() {
  # shellcheck disable=SC2034 # _init_completion sets them all
  local cur prev words cword split perfqctl=perfqctl program=$1 command='' bus=()
  _init_completion -s -n : || return
  __expand_tilde_by_ref program

  if ! _perfq_offer_option "$("$program" --help-all 2>/dev/null || "$program" --help 2>/dev/null)"; then
    [[ $program != *perfq-demo ]] || _filedir sql
    [[ $program != *perfq-monitor ]] || _filedir
  fi
}

complete -F _perfqctl perfqctl
complete -F _perfq_program perfqd perfq-demo perfq-monitor
