#!/bin/sh
# Install what Molecule needs and build the image of the test hosts.
#
#   tools/test_hosts.sh         builds gpufleet-test-host. GPUFLEET_TEST_IMAGE names a stock Debian or Ubuntu image to
#                               start from; without it mmdebstrap makes a Debian 12.
#   tools/test_hosts.sh NAME    builds gpufleet-test-host:NAME, for a host that has `image: NAME` in its inventory.
#
# NAME is debian11, debian12 or debian13, or it has a recipe in the folder of a scenario: NAME.Dockerfile, which gets
# the Debian 12 host as BASE, or NAME.sh, which gets the tag to make as its argument. NAME-on-debian13 builds
# NAME.Dockerfile on that release.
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

# build TAG BASE DOCKERFILE
build() {
    docker build --quiet --network host --build-arg "BASE=$2" --build-arg http_proxy --build-arg https_proxy \
        --tag "$1" - <"$3"
}

# build_debian TAG NAME
build_debian() {
    case $2 in
        debian11) suite=bullseye ;;
        debian12) suite=bookworm ;;
        debian13) suite=trixie ;;
        *) echo "There is no image $2: add molecule/SCENARIO/$2.Dockerfile or $2.sh." >&2; exit 1 ;;
    esac
    if ! docker image inspect "gpufleet-base:$2" >/dev/null 2>&1; then
        command -v mmdebstrap >/dev/null || need_packages mmdebstrap debian-archive-keyring uidmap
        archive=$(mktemp --suffix=.tar)
        trap 'rm -f "$archive"' EXIT
        mmdebstrap --quiet --variant=minbase "$suite" "$archive"
        docker import "$archive" "gpufleet-base:$2" >/dev/null
    fi
    build "$1" "gpufleet-base:$2" molecule/common/Dockerfile
}

if [ $# = 0 ]; then
    if [ -n "${GPUFLEET_TEST_IMAGE:-}" ]; then
        build gpufleet-test-host "$GPUFLEET_TEST_IMAGE" molecule/common/Dockerfile
    else
        build_debian gpufleet-test-host debian12
    fi
    exit
fi

tag=gpufleet-test-host:$1
case $1 in
    *-on-*) release=${1##*-on-} ;;
    *) release=debian12 ;;
esac
for recipe in molecule/*/"${1%-on-*}".Dockerfile; do
    if [ -f "$recipe" ]; then
        build_debian "gpufleet-test-host:$release" "$release"
        build "$tag" "gpufleet-test-host:$release" "$recipe"
        exit
    fi
done
for recipe in molecule/*/"$1".sh; do
    if [ -f "$recipe" ]; then
        exec sh "$recipe" "$tag"
    fi
done
build_debian "$tag" "$1"
