# shellcheck shell=bash
# A lock between nodes. mkdir is atomic on NFS, Lustre and GPFS, where flock may be missing or hold
# only within a node. The holder keeps changing a file, so that a killed job's lock is recognized
# without comparing the clocks of two nodes.

lock_patience=${OXBENCH_LOCK_PATIENCE:-60} # seconds without a change to that file

wait_for_lock() {
  local holder state seen=none since
  until mkdir "$1" 2>/dev/null; do
    [[ -d $1 || -w $(dirname "$1") ]] || die "cannot write to $(dirname "$1")"
    holder=$(ls "$1" 2>/dev/null || true)
    state=$holder$(cat "$1/$holder" 2>/dev/null || true)
    [[ $seen != none ]] || say "waiting for another build ($holder) to release $1"
    if [[ $state != "$seen" ]]; then
      seen=$state since=$SECONDS
    elif ((SECONDS - since > lock_patience)); then
      say "taking over from a build that has stopped ($holder)"
      # Of several that wait, only one can remove the file.
      if [[ -z $holder ]] || rm "$1/$holder" 2>/dev/null; then rmdir "$1" 2>/dev/null || true; fi
    fi
    sleep 1
  done
}

# Holds the folder $1 as a lock until this shell exits.
hold_lock() {
  wait_for_lock "$1"
  lock_folder=$1
  local file=$1/$HOSTNAME:$$
  echo 0 >"$file"
  (while sleep 1 && kill -0 $$ && [[ -e $file ]]; do echo $SECONDS >"$file"; done) &>/dev/null &
  lock_heartbeat=$!
  trap release_lock EXIT
}

release_lock() {
  kill "$lock_heartbeat" 2>/dev/null || true
  wait "$lock_heartbeat" 2>/dev/null || true
  if rm "$lock_folder/$HOSTNAME:$$" 2>/dev/null; then rmdir "$lock_folder"; fi
}
