#!/bin/sh
# Build the image $1: a container that runs a virtual machine. It is built again only when machine/ changes.
set -eu
cd "$(dirname "$0")/machine"
recipe=$(find . -type f | LC_ALL=C sort | xargs sha256sum | sha256sum | cut -c1-16)
built=$(docker image inspect --format '{{index .Config.Labels "gpufleet.recipe"}}' "$1" 2>/dev/null || true)
[ "$built" != "$recipe" ] || exit 0

docker image inspect gpufleet-base:debian12 >/dev/null 2>&1 || ../../../tools/test_hosts.sh debian12
docker build --quiet --shm-size 2g --network host --build-arg http_proxy --build-arg https_proxy \
    --label "gpufleet.recipe=$recipe" --tag "$1" .
