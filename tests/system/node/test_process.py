import resource
import signal
import stat

import pytest
from node import MIB, ROOT_KEYS, refusal, talus, wait_until
from wire import reply_on


def test_sigterm_lets_an_upload_finish(used, rng):
    data = rng.randbytes(5 * MIB)
    used.start()
    idle = used.wire.open_socket()
    with (
        idle,
        used.wire.begin("PUT", "/data/late", None, {"content-length": str(len(data))}) as slow,
    ):
        slow.sendall(data[: 3 * MIB])
        wait_until(lambda: used.status()["gc"]["staging_uploads"], "the upload runs")
        used.process.send_signal(signal.SIGTERM)
        wait_until(lambda: used.admin_wire.send("GET", "/health/ready").status == 503, "it drains")
        assert "shutting down" in used.status()["verdict"]["text"]
        slow.sendall(data[3 * MIB :])
        assert reply_on(slow).status == 200
        assert used.wait() == 0
    assert used.start().wire.read("/data/late") == data


def test_a_second_process_is_refused(used):
    used.start()
    assert "another process is using it" in refusal(used.folder)
    assert used.wire.read("/data/key") == used.data


def test_a_port_in_use_is_named(node, tmp_path):
    assert f"{node.address}: Address already in use" in refusal(tmp_path, "--listen", node.address)


def test_root_keys_are_made_once_and_kept_private(new_node):
    node = new_node(env={}).start()
    file = node.folder / "root-keys"
    text = file.read_text()
    access_key, secret_key = (line.split("=")[1] for line in text.splitlines())
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    node.restart()
    node.wire.but(access_key=access_key, secret_key=secret_key).ok("PUT", "/data")
    status = talus("admin", "status", "--data", node.folder, "--admin-url", node.admin_address)
    assert status.returncode == 0
    assert secret_key not in node.log
    assert (new_node(env={}).start().folder / "root-keys").read_text() != text


@pytest.mark.parametrize(
    "env, reason",
    [
        ({"TALUS_ROOT_ACCESS_KEY": "alone"}, "set both"),
        (ROOT_KEYS | {"TALUS_ROOT_SECRET_KEY": "short"}, "8 to 128"),
        (ROOT_KEYS | {"TALUS_ROOT_ACCESS_KEY": "a/b"}, "letters, digits"),
    ],
)
def test_unusable_root_keys_are_refused(tmp_path, env, reason):
    assert reason in refusal(tmp_path, env=env)


@pytest.mark.parametrize(
    "flags, reason",
    [
        (["--gc-grase", "1h"], "unknown option --gc-grase; the nearest is --gc-grace"),
        (["--root-secret-key", "on the command line"], "--root-secret-key is no flag"),
        (["--log-format", "xml"], "not text or json"),
        (["--admin-tls"], "needs --tls-cert"),
        (["stray"], "unexpected argument 'stray'"),
        (["--gc-grace", "5"], "--gc-grace: '5' is not a time with a unit"),
        (["--gc-interval", "0"], "--gc-interval: '0' is not at least 100ms"),
        (["--upload-memory", "1MiB"], "at least 32MiB"),
        (["--domain", "http://s3.test"], "not a host name"),
        (["--config", "/no/such/file"], "/no/such/file: cannot be opened"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(tmp_path, flags, reason):
    assert reason in refusal(tmp_path / "data", *flags, status=2)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    "address", ["9000", ":9000", "127.0.0.1", "http://127.0.0.1:0", "127.0.0.1:70000"]
)
def test_a_bad_address_is_refused(tmp_path, address):
    assert "is not HOST:PORT" in refusal(tmp_path, "--listen", address)


@pytest.mark.parametrize(
    "text",
    [
        "gc-grace = 90s\n",
        "\ufeff# Saved on Windows\r\n\r\n  gc-grace=1m30s  \r\n",
        '[talus]\ngc_grace = "1.5 min"',
        "TALUS_GC_GRACE='90s'\n",
        "# Old line ends, and spaces from a web page\rgc-grace\u00a0=\u00a090s\r",
    ],
)
def test_a_config_file_is_read_as_people_save_it(new_node, tmp_path, text):
    (tmp_path / "conf").write_bytes(text.encode())
    assert new_node("--config", tmp_path / "conf").start().status()["gc"]["grace_seconds"] == 90


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_config_file_is_read_as_windows_saves_it(new_node, tmp_path, encoding):
    (tmp_path / "conf").write_bytes("# Déjà vu\r\ngc-grace = 90s\r\n".encode(encoding))
    assert new_node("--config", tmp_path / "conf").start().status()["gc"]["grace_seconds"] == 90


@pytest.mark.parametrize(
    "content, reason",
    [
        (b"gc-grase = 1h", "unknown option 'gc-grase'; the nearest is 'gc-grace'"),
        (b"gc-grace = 1h\ngc-grace = 2h", "'gc-grace' is set twice"),
        (b"# Times\r\ngc-grace: 1h", "line 2 is not of the form 'option = value'\n"),
        (b"root-secret-key hidden==", "line 1 is not of the form 'option = value'\n"),
        (b"domain = a # b", "give a comment a line of its own"),
        (b"[gc]\ngrace = 1h", "unknown section [gc]"),
        ("gc-grace = 1h".encode("utf-16-le"), "save it as UTF-8"),
        ("root-secret-key = déjà vu".encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_bad_config_file_is_refused_with_the_cause(tmp_path, content, reason):
    (tmp_path / "conf").write_bytes(content)
    assert reason in refusal(tmp_path / "data", "--config", tmp_path / "conf", status=2)


def test_a_flag_beats_a_variable_which_beats_the_file(new_node, tmp_path):
    (tmp_path / "conf").write_text("gc-grace = 1s\n")
    env = {"TALUS_CONFIG": str(tmp_path / "conf"), "TALUS_GC_GRACE": "2s", "TALUS_GC_GRASE": "4s"}
    node = new_node(env=ROOT_KEYS | env).start()
    assert node.status()["gc"]["grace_seconds"] == 2
    assert (
        "TALUS_GC_GRASE is ignored: there is no such option; the nearest is TALUS_GC_GRACE"
        in node.log
    )
    node.restart("--gc-grace", "3s")
    assert node.status()["gc"]["grace_seconds"] == 3


def test_a_node_writes_no_core_dump(new_node):
    hard_limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
    node = new_node()
    node.program = ["prlimit", f"--core={hard_limit}", *node.program]
    assert resource.prlimit(node.start().process.pid, resource.RLIMIT_CORE)[0] == 0
