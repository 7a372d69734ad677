#!/bin/sh
# Build the image $1, a host with CentOS 7's glibc, unless it is there. See centos7.py.
set -eu
if docker image inspect "$1" >/dev/null 2>&1; then
    exit 0
fi
context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT
python "$(dirname "$0")/centos7.py" "$context/root"
cat >"$context/Dockerfile" <<'DOCKERFILE'
FROM scratch
COPY root /
ENV PATH=/usr/local/bin:/usr/bin
RUN chmod 1777 /tmp /var/tmp && chown lab:lab /home/lab
CMD ["/opt/tools/bin/sshd", "-D", "-e", "-f", "/etc/sshd_config"]
DOCKERFILE
docker build --quiet --tag "$1" "$context"
