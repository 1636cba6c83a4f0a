#!/usr/bin/python3
"""`admin import run` against `mc mirror`, from one MinIO into a new Talus each time.

    make all build/s3load
    importing.py [small] [large]      (needs minio and mc: see servers.py)

TURNS in the environment sets how often each of the two runs.
"""

import os
import statistics
import subprocess
from functools import partial

from measuring import KIB, LARGE, TURNS, duration_s, fill, make_buckets, run_named
from servers import ACCESS_KEY, SECRET_KEY, Server, peer, running


def import_s(source: Server, target: Server) -> float:
    keys = ["--access-key", ACCESS_KEY, "--secret-key", SECRET_KEY]
    target.talus("admin", "remote", "add", "old", "--url", f"http://127.0.0.1:{source.port}", *keys)
    return duration_s(partial(target.talus, "admin", "import", "run", "old"))


def mirror_s(source: Server, target: Server) -> float:
    make_buckets(target, "bench")
    env = {"MC_UPDATE": "off", "HOME": str(target.root), "PATH": os.environ["PATH"]}
    for name, server in [("old", source), ("new", target)]:
        env[f"MC_HOST_{name}"] = f"http://{ACCESS_KEY}:{SECRET_KEY}@127.0.0.1:{server.port}"
    argv = [peer("mc"), "--quiet", "mirror", "old/bench", "new/bench"]
    return duration_s(partial(subprocess.run, argv, env=env, check=True, stdout=subprocess.DEVNULL))


def compare(size: int, count: int) -> None:
    imports: list[float] = []
    mirrors: list[float] = []
    with running("minio", []) as (source,):
        make_buckets(source, "bench")
        fill(source, "bench", size, 0, count)
        for turn in range(int(os.environ.get("TURNS", TURNS))):
            # They take turns at going first, since the first one may find a colder cache.
            for copy, times in [(mirror_s, mirrors), (import_s, imports)][:: -1 if turn % 2 else 1]:
                with running("talus", []) as (target,):
                    times.append(copy(source, target))
                    assert target.metrics()["talus_logical_bytes"] == size * count
    ratio = statistics.median(theirs / ours for theirs, ours in zip(mirrors, imports))
    print(
        f"{count:,} objects of {size // KIB:,} KiB: import {statistics.median(imports):.1f} s,",
        f"mc mirror {statistics.median(mirrors):.1f} s; import is {ratio:.2f} times as fast",
    )


if __name__ == "__main__":
    small, large = partial(compare, 4 * KIB, 10_000), partial(compare, LARGE, 64)
    run_named({"small": small, "large": large}, __doc__)
