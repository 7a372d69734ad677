# A host whose user may become root, with the modinfo that every real host has.
ARG BASE
FROM ${BASE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends kmod sudo \
    && rm -rf /var/lib/apt/lists/* \
    && echo 'lab ALL=NOPASSWD: ALL' >>/etc/sudoers
