# Debian with dnf and rpm, set up as on Rocky Linux. The plugins wait in /opt until their stub packages are installed.
# Debian 13 bundles rpm's optional plugin `unshare`, with which no scriptlet can run in a container.
ARG BASE
FROM ${BASE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        createrepo-c dnf dnf-plugins-core kmod rpm sudo \
    && rm -rf /var/lib/apt/lists/* \
    && echo 'lab ALL=NOPASSWD: ALL' >>/etc/sudoers \
    && mv /usr/lib/python3/dist-packages/dnf-plugins /opt/dnf-plugins \
    && mkdir -p /usr/lib/python3/dist-packages/dnf-plugins /etc/rpm /etc/yum.repos.d /etc/pki/rpm-gpg \
    && printf '%s\n' '%_dbpath /var/lib/rpm' '%__transaction_unshare %{nil}' >/etc/rpm/macros \
    && printf '%s\n' '[main]' gpgcheck=1 installonly_limit=3 clean_requirements_on_remove=True best=True \
        skip_if_unavailable=False >/etc/dnf/dnf.conf
