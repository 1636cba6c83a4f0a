"""Runs Talus under load and faults, and checks its promises. See docs/torture.md."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from .nodes.cluster import Cluster
from .run import Run
from .violation import Violation

SABOTAGES = ["fence", "read-index", "sync-packs", "sync-raft"]
SABOTAGES += ["drop-first", "unlink-first", "sync-extents", "repack"]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="torture", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=60, help="how long faults go on at least")
    parser.add_argument("--nodes", type=int, default=3, choices=range(1, 7), help="at the start")
    parser.add_argument("--drives", type=int, default=0, help="of each node, at the start")
    parser.add_argument("--pause", type=float, default=0.1, help="a client's longest rest, in s")
    parser.add_argument("--faults", help="only these, with commas between them")
    parser.add_argument("--log-retention", help="by default 64KiB for an odd seed, else 64MiB")
    parser.add_argument("--sabotage", choices=SABOTAGES, help="switch this safety rule off")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    if options.drives and (options.nodes == 2 or options.drives < (2 if options.nodes > 1 else 5)):
        parser.error("use one node of five drives or more, or three or more nodes of two or more")
    retention = options.log_retention or ("64KiB" if options.seed % 2 else "64MiB")
    folder = Path(tempfile.mkdtemp(prefix="talus-torture-")).resolve()
    cluster = Cluster(folder, options.nodes, options.drives, retention, options.sabotage)
    run = Run(cluster, options.seed, options.pause)
    try:
        run.keep_only(options.faults.split(",") if options.faults else list(run.deck))
    except KeyError as name:
        folder.rmdir()
        parser.error(f"{name} is no fault for {options.nodes} nodes: use {', '.join(run.deck)}")

    print(f"seed {options.seed}, nodes {options.nodes}, drives {options.drives}", end=", ")
    print(f"in {folder}", flush=True)
    try:
        run.set_up()
        run.inject_faults(options.seconds)
        run.check()
    except Violation as violation:
        cluster.say("the run has failed")
        print(f"FAILED, {violation}\nLogs and data folders are kept in {folder}", flush=True)
        return 1
    finally:
        run.workload.abandon()
        cluster.claim.close()
    cluster.say("passed")
    run.print_figures()
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
