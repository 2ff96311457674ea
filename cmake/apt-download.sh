#!/usr/bin/env bash
# Usage: apt-download.sh source PACKAGE
#        apt-download.sh SUITE PACKAGE...
# Downloads this release's source package, or another suite's binary packages, into the current
# folder, from the mirror that this system uses. apt gets a private state, so this needs no root and
# leaves the system's lists as they are.
set -euo pipefail
suite=$1
shift

mkdir -p apt/lists/partial apt/cache apt/parts
# shellcheck disable=SC2016  # apt expands these
apt-get indextargets --format '$(ORIGIN) $(RELEASE) $(REPO_URI) $(COMPONENT)' 'Identifier: Packages' |
  awk -v suite="$suite" '$1 ~ /^(Debian|Ubuntu)$/ && $2 !~ /-/ {
    if (suite == "source") print "deb-src", $3, $2, $4; else print "deb", $3, suite, $4
  }' | sort -u >apt/sources.list

private=(-qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o "Dir::Etc::SourceParts=$PWD/apt/parts"
  -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache" -o APT::Sandbox::User=root)
apt-get "${private[@]}" update
if [[ $suite == source ]]; then
  apt-get "${private[@]}" source --download-only --tar-only "$1"
else
  apt-get "${private[@]}" download "${@/%//$suite}"
fi
