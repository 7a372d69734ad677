# A virtual machine with a real kernel, systemd and DKMS, and two cards that nouveau takes for Tesla P40s.
# The scripts work in /dev/shm, since tens of thousands of files are slow on Docker's layers.
FROM gpufleet-base:debian12 AS base
ENV DEBIAN_FRONTEND=noninteractive
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends build-essential dkms kmod >/dev/null
RUN echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/fast

# The guest's only repository: two of Debian's kernels, and a stand-in driver.
FROM base AS archive
RUN apt-get install -y -qq --no-install-recommends libelf1 linux-kbuild-6.1 >/dev/null
COPY kernels.sh driver.sh /src/
COPY driver /src/driver
RUN /src/kernels.sh && /src/driver.sh && cd /archive && dpkg-scanpackages . >Packages

FROM base AS guest
RUN apt-get install -y -qq --no-install-recommends \
    dbus e2fsprogs initramfs-tools iproute2 linux-base openssh-server python3 sudo systemd-sysv udev zstd >/dev/null
COPY --from=archive /archive /srv/archive
COPY guest.sh disk.sh /src/
RUN /src/guest.sh
RUN /src/disk.sh

FROM gpufleet-base:debian12
RUN apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Options::=--force-unsafe-io grub-common grub-pc-bin qemu-system-x86 >/dev/null
COPY emulator.sh /tmp/
RUN /tmp/emulator.sh
COPY --from=guest /disk.raw /vm/disk.raw
COPY start.sh /vm/
CMD ["/vm/start.sh"]
