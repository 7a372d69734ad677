"""A real ext4 on a loop device, whose power can be cut."""

import fcntl
import os
import struct
import subprocess
from contextlib import suppress

_SHUTDOWN = 0x8004587D  # EXT4_IOC_SHUTDOWN, with which xfstests cuts the power
_KEEP_JOURNAL, _LOSE_JOURNAL = 1, 2  # neither writes the content of any file
_SIZE = 3 << 30


class Disk:
    def __init__(self, folder):
        self.image, self.path = folder / "disk.img", folder / "disk"
        self.path.mkdir()

    def format(self):
        self.unmount()
        with self.image.open("wb") as image:
            image.truncate(_SIZE)
        subprocess.run(["mkfs.ext4", "-q", "-E", "lazy_journal_init=1", self.image], check=True)
        self.mount()

    def mount(self):
        subprocess.run(["mount", "-o", "loop,noinit_itable", self.image, self.path], check=True)

    def unmount(self):
        if os.path.ismount(self.path):
            subprocess.run(["umount", self.path], check=True)

    def write_back(self, rng, count):
        """Put some of the newest files on the disk, as the kernel does in its own time."""
        paths = [os.path.join(folder, name) for folder, _, names in os.walk(self.path) for name in names]
        newest = sorted(paths, key=lambda path: os.lstat(path).st_ctime_ns)[-2 * count :]
        for path in rng.sample(sorted(newest), min(count, len(newest) // 2)):
            with suppress(OSError), open(path, "rb") as file:
                os.fsync(file.fileno())

    def cut(self, keep_journal):
        """From now on nothing reaches the disk. With the journal kept, files have their names and may be empty."""
        handle = os.open(self.path, os.O_RDONLY)
        try:
            if os.fstat(handle).st_dev == self.image.stat().st_dev:
                raise RuntimeError(f"{self.path} is not mounted, and no other file system may be shut down")
            fcntl.ioctl(handle, _SHUTDOWN, struct.pack("I", _KEEP_JOURNAL if keep_journal else _LOSE_JOURNAL))
        finally:
            os.close(handle)

    def restart(self):
        subprocess.run(["umount", self.path], check=True)
        self.mount()
