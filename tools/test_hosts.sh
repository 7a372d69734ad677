#!/bin/sh
# Install what Molecule needs and build the image of the test hosts.
# GPUFLEET_TEST_IMAGE names a stock Debian or Ubuntu image to start from; without it mmdebstrap makes a Debian 12.
set -eu
cd "$(dirname "$0")/.."
. tools/need.sh

command -v docker >/dev/null || need_packages docker.io
command -v ssh-keygen >/dev/null || need_packages openssh-client
command -v git >/dev/null || need_packages git
if ! docker info >/dev/null 2>&1; then
    echo "Docker does not answer. Start it, and make sure that $(id -un) may use it." >&2
    exit 1
fi

base=${GPUFLEET_TEST_IMAGE:-gpufleet-base:debian12}
if [ -z "${GPUFLEET_TEST_IMAGE:-}" ] && ! docker image inspect "$base" >/dev/null 2>&1; then
    command -v mmdebstrap >/dev/null || need_packages mmdebstrap debian-archive-keyring uidmap
    archive=$(mktemp --suffix=.tar)
    trap 'rm -f "$archive"' EXIT
    mmdebstrap --quiet --variant=minbase bookworm "$archive"
    docker import "$archive" "$base" >/dev/null
fi
docker build --quiet --network host --build-arg "BASE=$base" --build-arg http_proxy --build-arg https_proxy \
    --tag gpufleet-test-host - <molecule/common/Dockerfile
