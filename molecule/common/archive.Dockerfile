# The host that builds, signs and serves stub packages.
ARG BASE
FROM ${BASE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        apt-utils binutils createrepo-c file gnupg rpm \
    && rm -rf /var/lib/apt/lists/*
