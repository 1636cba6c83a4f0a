"""make deb and make install."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path
from subprocess import PIPE

import pytest
from node import ACCESS_KEY, MIB, ROOT, SECRET_KEY, Node, talus
from trees import run_client

# They share one package, which is built in the tree.
pytestmark = [pytest.mark.plain, pytest.mark.long, pytest.mark.xdist_group("package")]
NOBODY = 65534


@pytest.fixture(scope="module")
def deb():
    for old in (ROOT / "build").glob("talus_*.deb"):
        old.unlink()
    run_client("make", "-C", ROOT, "deb")
    (path,) = (ROOT / "build").glob("talus_*.deb")
    return path


@pytest.fixture(scope="module")
def tree(deb):
    with tempfile.TemporaryDirectory() as folder:
        run_client("dpkg-deb", "--extract", deb, folder)
        yield Path(folder)


def test_the_packaged_binary_serves_a_client_without_root(tree, tmp_path, rng):
    node = Node(tree / "data", ["--config", tree / "etc/talus/talus.conf"])
    node.program = ["env", "--chdir=/", tree / "usr/bin/talus", "serve"]
    if os.geteuid() == 0:
        node.folder.mkdir()
        os.chown(node.folder, NOBODY, NOBODY)
        ids = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        node.program = ["setpriv", *ids, *node.program]
    keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    (tmp_path / "up").write_bytes(rng.randbytes(9 * MIB))
    try:
        aws = ["aws", "--region", "us-east-1", "--endpoint-url", node.start().url, "s3"]
        run_client(*aws, "mb", "s3://data", env=keys)
        run_client(*aws, "cp", tmp_path / "up", "s3://data/key", env=keys)
        run_client(*aws, "cp", "s3://data/key", tmp_path / "down", env=keys)
        assert b"<title>Talus</title>" in node.admin_wire.send("GET", "/").body
    finally:
        node.stop()
    assert (tmp_path / "down").read_bytes() == (tmp_path / "up").read_bytes()
    if os.geteuid() == 0:
        assert "sudo -u" in talus("fsck", "--repair", "--data", node.folder).stderr


def test_it_needs_only_debians_own_libraries(deb):
    needs = run_client("dpkg-deb", "--field", deb, "Depends")
    assert "libmicrohttpd" in needs and "libjose" in needs and "libraft" not in needs


def test_it_has_the_sample_for_nginx(tree):
    shipped = tree / "usr/share/doc/talus/docs/nginx.conf"
    assert shipped.read_text() == (ROOT / "docs/nginx.conf").read_text()


def test_the_unit_is_valid_hardened_and_restarts(tree):
    unit = tree / "lib/systemd/system/talus.service"
    text = unit.read_text()
    assert "ExecStart=/usr/bin/talus serve --config /etc/talus/talus.conf\n" in text
    assert "\nRestart=on-failure\n" in text and "\nUser=talus\n" in text
    # Its scale is from 0 to 100, and an ordinary unit has over 90.
    run_client("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)
    unit.write_text(text.replace("/usr/bin/talus", f"{tree}/usr/bin/talus"))
    result = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True)
    assert (result.returncode, b"talus.service" in result.stderr) == (0, False), result.stderr


def test_the_unit_waits_for_its_mounts_and_keeps_its_note_beside_them(tree):
    lines = (tree / "lib/systemd/system/talus.service").read_text().splitlines()
    unit = dict(line.split("=", 1) for line in lines if re.match(r"\w+=", line))
    parts = {f"/var/lib/talus/{name}" for name in ["meta", "raft", "packs", "index"]}
    assert set(unit["RequiresMountsFor"].split()) == parts
    note_folder = unit["Environment"].split("XDG_STATE_HOME=%S/")[1].split()[0]
    assert note_folder != "talus" and note_folder in unit["StateDirectory"].split()
    # Three listeners of 2,048 connections, and 8,192 of peers.
    assert int(unit["TasksMax"]) > 3 * 2048 + 8192


def test_the_unit_may_write_to_the_example_drives_and_needs_none(tree):
    unit = (tree / "lib/systemd/system/talus.service").read_text()
    optional = re.search(r"^ReadWritePaths=-(.*)", unit, re.MULTILINE)[1]
    config = (tree / "etc/talus/talus.conf").read_text()
    drives = re.search(r"^#drive = (.*)", config, re.MULTILINE)[1].split(", ")
    assert {drive.rsplit("/", 1)[0] for drive in drives} == {optional}


def test_the_unit_reloads_with_no_program_but_the_shell(tree):
    text = (tree / "lib/systemd/system/talus.service").read_text()
    command = shlex.split(re.search("^ExecReload=(.*)", text, re.MULTILINE)[1].replace("$$", "$"))
    assert command[0] == "/bin/sh"
    with subprocess.Popen(["env", "--default-signal=HUP", "cat"], stdin=PIPE, stdout=PIPE) as main:
        # Its echo shows that the signal is no longer ignored, as it is under nohup.
        os.write(main.stdin.fileno(), b"x")
        assert main.stdout.read(1) == b"x"
        subprocess.run(command, env={"MAINPID": str(main.pid), "PATH": "/nowhere"}, check=True)
        assert main.wait(60) == -signal.SIGHUP


def test_every_line_of_the_example_config_is_an_option(tree, tmp_path):
    text = (tree / "etc/talus/talus.conf").read_text()
    (tmp_path / "conf").write_text(re.sub(r"^#(?=\w)", "", text, flags=re.MULTILINE))
    result = talus("fsck", "--config", tmp_path / "conf", "--data", tmp_path / "none")
    assert "is empty, and no drive has a sound copy" in result.stderr


def test_the_man_page_has_every_option(tree):
    source = run_client("zcat", tree / "usr/share/man/man1/talus.1.gz")
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.stderr == ""
    for name in ["serve", "admin", "health", "fsck", "export", "restore", "recover"]:
        flags = re.findall(r"^  (--\S+)", talus(name, "--help").stdout, re.MULTILINE)
        assert flags and all(flag in result.stdout for flag in flags)
    assert "scrub run [--rate SIZE]" in result.stdout
    everything = talus("admin", "help", "all").stdout
    for line in re.findall(r"^  (?:  (?=talus))?(talus .*|--\S+)", everything, re.MULTILINE):
        assert line in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    "line, wanted",
    [
        ("talus re", "recover restore"),
        ("talus admin s", "scrub session status"),
        ("talus admin bucket d", "delete disallow"),
        ("talus recover f", "follow"),
        ("talus serve --gc-", "--gc-grace --gc-interval --gc-pace"),
        ("talus fsck --data ", ""),
    ],
)
def test_completion(tree, line, wanted):
    script = (
        'source "$0/usr/share/bash-completion/completions/talus"; PATH=$0/usr/bin:$PATH;'
        'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _talus talus "${@: -1}" "${@: -2:1}";'
        'echo "${COMPREPLY[*]}"'
    )
    assert run_client("bash", "-c", script, tree, *line.split(" ")).strip() == wanted


def test_install_honours_prefix_and_destdir_and_keeps_the_config(tmp_path):
    root = tmp_path / "a folder"
    install = ["make", "-C", ROOT, "install", "PREFIX=/opt/talus", f"DESTDIR={root}"]
    run_client(*install)
    prefix = root / "opt/talus"
    assert run_client(prefix / "bin/talus", "version").startswith("talus ")
    unit = (prefix / "lib/systemd/system/talus.service").read_text()
    assert "=/opt/talus/bin/talus serve --config /opt/talus/etc/talus/talus.conf" in unit
    assert (prefix / "etc/talus/talus.conf").stat().st_mode & 0o777 == 0o640
    (prefix / "etc/talus/talus.conf").write_text("mine")
    run_client(*install)
    assert (prefix / "etc/talus/talus.conf").read_text() == "mine"
