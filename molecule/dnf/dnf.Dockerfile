# Debian with dnf and rpm, set up as on Rocky Linux. The plugins wait in /opt until their stub packages are installed.
ARG BASE
FROM ${BASE}
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        createrepo-c dnf dnf-plugins-core kmod rpm sudo \
    && rm -rf /var/lib/apt/lists/* \
    && echo 'lab ALL=NOPASSWD: ALL' >>/etc/sudoers \
    && mv /usr/lib/python3/dist-packages/dnf-plugins /opt/dnf-plugins \
    && mkdir -p /usr/lib/python3/dist-packages/dnf-plugins /etc/rpm /etc/yum.repos.d /etc/pki/rpm-gpg \
    && echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros \
    && printf '%s\n' '[main]' gpgcheck=1 installonly_limit=3 clean_requirements_on_remove=True best=True \
        skip_if_unavailable=False >/etc/dnf/dnf.conf
