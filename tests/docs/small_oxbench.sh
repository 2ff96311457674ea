#!/usr/bin/env bash
# Stands in for oxbench in the manual's commands: the real one, at one small size and with no wait.
[[ ${1:-} == run ]] || exec "$REAL_OXBENCH" "$@"

kept=() burn_in=""
while (($#)); do
  case $1 in
  --size | --min-time | --max-time) shift ;;
  --size=* | --min-time=* | --max-time=*) ;;
  --duration) shift && burn_in=1 ;;
  --duration=*) burn_in=1 ;;
  *.toml) kept+=("$1") && grep -qs '^duration' "$1" && burn_in=1 ;;
  *) kept+=("$1") ;;
  esac
  shift
done
exec "$REAL_OXBENCH" "${kept[@]}" --size 32 --min-time 0 --max-time 0 ${burn_in:+--duration 0.2}
