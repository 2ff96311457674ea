#!/usr/bin/env bash
# Usage: apt-source.sh PACKAGE
# Downloads a source package into the current folder, from the mirror that this system uses.
# apt gets a private state, so this needs no root and leaves the system's lists as they are.
set -euo pipefail

mkdir -p apt/lists/partial apt/cache apt/parts
# shellcheck disable=SC2016  # apt expands these
apt-get indextargets --format '$(ORIGIN) $(RELEASE) $(REPO_URI) $(COMPONENT)' 'Identifier: Packages' |
  awk '$1 ~ /^(Debian|Ubuntu)$/ && $2 !~ /-/ { print "deb-src", $3, $2, $4 }' |
  sort -u >apt/sources.list

private=(-qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o "Dir::Etc::SourceParts=$PWD/apt/parts"
  -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache" -o APT::Sandbox::User=root)
apt-get "${private[@]}" update
apt-get "${private[@]}" source --download-only --tar-only "$1"
