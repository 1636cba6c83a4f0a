"""Runs the load generator, and watches the servers meanwhile."""

import json
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from servers import BUILD, CLIENT_ENV, Server

HEAP_POLL_S = 0.1


def load(port: int, *words: object, keys: dict[str, str] = CLIENT_ENV) -> dict[str, float]:
    """The words are s3load's, after the port. Any wrong answer raises."""
    argv = [str(word) for word in (BUILD / "s3load", port, *words)]
    return dict(json.loads(subprocess.check_output(argv, env=keys)))


class HeapWatch:
    peak_mib = 0.0


@contextmanager
def watching_heap(servers: list[Server]) -> Iterator[HeapWatch]:
    """The peak is that of the largest node."""
    watch = HeapWatch()
    stop = threading.Event()

    def keep_looking() -> None:
        while not stop.wait(HEAP_POLL_S):
            watch.peak_mib = max(watch.peak_mib, *(server.heap_mib() for server in servers))

    thread = threading.Thread(target=keep_looking)
    thread.start()
    try:
        yield watch
    finally:
        stop.set()
        thread.join()
