# Sourced by the set-up scripts.

# need_packages PACKAGE...: install Debian or Ubuntu packages, through sudo unless this is root.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Install this system's equivalent of the Debian packages $*, then run again." >&2
        exit 1
    fi
    sudo=sudo
    [ "$(id -u)" != 0 ] || sudo=
    echo "Installing $*"
    $sudo apt-get update -qq || true  # one broken repository must not stop the others from serving
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}
