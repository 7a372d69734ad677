#!/bin/sh
# Install the shells, and the Lmod, with which activation is tested.
set -eu
cd "$(dirname "$0")/.."
. tools/need.sh

if ! command -v fish >/dev/null || ! command -v tcsh >/dev/null || [ ! -d /usr/share/lmod ]; then
    need_packages fish tcsh lmod
fi
