# The Debian 12 host, with other shells for prepare.py to choose from.
ARG BASE
FROM ${BASE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends fish sudo tcsh \
    && rm -rf /var/lib/apt/lists/*
