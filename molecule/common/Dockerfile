# A bare host: SSH, Python for Ansible, and a user without sudo. No conda, git or compiler.
ARG BASE
FROM ${BASE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        ca-certificates iproute2 openssh-server python3 \
    && rm -rf /var/lib/apt/lists/* \
    && mkdir -p /run/sshd \
    && useradd --create-home --shell /bin/bash lab
CMD ["/usr/sbin/sshd", "-D", "-e", "-o", "AuthorizedKeysFile=/opt/key.pub", "-o", "StrictModes=no"]
