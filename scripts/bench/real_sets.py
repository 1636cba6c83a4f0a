"""The corpus's sets that other projects made: their releases, and PostgreSQL's dumps."""

import gzip
import os
import random
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from servers import wait_until
from synthetic_sets import VERSIONS

TYPESCRIPT = "5.3.3 5.4.2 5.4.5 5.5.2 5.5.4 5.6.2 5.6.3 5.7.2 5.7.3 5.8.2".split()
THREE = [f"0.{minor}.0" for minor in range(160, 170)]
ANGULAR = "18.0.3 18.0.4 18.0.5 18.0.6 18.1.0 18.1.1 18.1.2 18.1.3 18.1.4 18.2.0".split()
PGBENCH_SCALE = 10
PGBENCH_TRANSACTIONS = 5000  # Each changes one of a million accounts.


def npm_releases(package: str, versions: list[str], scratch: Path) -> Iterator[bytes]:
    for version in versions:
        argv = ["npm", "pack", "--silent", f"{package}@{version}"]
        name = subprocess.check_output(argv, cwd=scratch, text=True).strip()
        yield gzip.decompress((scratch / name).read_bytes())


def typescript(_rng: random.Random, scratch: Path) -> Iterator[bytes]:
    return npm_releases("typescript", TYPESCRIPT, scratch)


def three(_rng: random.Random, scratch: Path) -> Iterator[bytes]:
    return npm_releases("three", THREE, scratch)


def angular(_rng: random.Random, scratch: Path) -> Iterator[bytes]:
    return npm_releases("@angular/core", ANGULAR, scratch)


def postgres_program(name: str) -> str:
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian[-1] if debian else None)
    if not initdb:
        raise SystemExit("initdb not found: install PostgreSQL")
    return str(Path(initdb).resolve().with_name(name))


@contextmanager
def running_postgres(scratch: Path) -> Iterator[dict[str, str]]:
    """Gives its clients' environment. It listens only on a socket in the folder."""
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    if user:
        shutil.chown(scratch, user)
    env = {"PGHOST": str(scratch), "PGUSER": "bench", "PGDATABASE": "postgres", "LC_ALL": "C"}
    init = [postgres_program("initdb"), "--no-sync", "--auth=trust", "--username=bench", "data"]
    subprocess.run(init, cwd=scratch, env=env, user=user, check=True, stdout=subprocess.DEVNULL)
    serve = [postgres_program("postgres"), "-D", "data", "-k", str(scratch), "-h", "", "-F"]
    serve += ["--log_min_messages=panic"]
    probe = [postgres_program("pg_isready"), "--quiet"]
    with subprocess.Popen(serve, cwd=scratch, env=env, user=user) as server:
        try:
            wait_until(lambda: subprocess.run(probe, env=env).returncode == 0, "postgres ready")
            yield env
        finally:
            server.send_signal(signal.SIGINT)


def pgbench(rng: random.Random, scratch: Path) -> Iterator[bytes]:
    with running_postgres(scratch) as env:

        def run(name: str, *words: str) -> bytes:
            return subprocess.check_output([postgres_program(name), *words], env=env)

        run("pgbench", "--initialize", "--quiet", f"--scale={PGBENCH_SCALE}")
        for _ in range(VERSIONS):
            seed = f"--random-seed={rng.getrandbits(31)}"
            run("pgbench", "--no-vacuum", f"--transactions={PGBENCH_TRANSACTIONS}", seed)
            yield run("pg_dump")
