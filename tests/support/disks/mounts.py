"""Small file systems for a test alone. It is skipped where nothing can be mounted."""

import os
import shutil
import subprocess

import pytest


def make_image(path, kind):
    if not shutil.which(f"mkfs.{kind}"):
        pytest.skip(f"no mkfs.{kind}")
    path.touch()
    os.truncate(path, 320 << 20)
    subprocess.run([f"mkfs.{kind}", "-q", path], check=True, capture_output=True)
    return path


class Mounts:
    def __init__(self):
        self.points = []

    def mount(self, point, *arguments):
        point.mkdir(parents=True, exist_ok=True)
        result = subprocess.run(["mount", *arguments, point], capture_output=True, text=True)
        if result.returncode:
            pytest.skip(f"cannot mount: {result.stderr.strip()}")
        self.points.append(point)

    def tmpfs(self, point, size="256m"):
        self.mount(point, "-t", "tmpfs", "-o", f"size={size}", "tmpfs")

    def unmount(self, point):
        self.points.remove(point)
        subprocess.run(["umount", "--lazy", point], check=True)

    def close(self):
        for point in self.points[::-1]:
            self.unmount(point)
