"""Secrets in files, and talus health."""

import subprocess

import pytest
from node import ACCESS_KEY, ROOT_KEYS, SECRET_KEY, refusal, talus

SECRETS = ["ROOT_ACCESS_KEY", "ROOT_SECRET_KEY", "CLUSTER_SECRET", "OLD_CLUSTER_SECRET"]
SECRETS += ["MASTER_KEY", "OLD_MASTER_KEY", "OIDC_CLIENT_SECRET"]


def test_keys_come_from_files_with_any_line_end(new_node, tmp_path):
    (tmp_path / "access").write_text(f"\ufeff{ACCESS_KEY}\r\n")
    (tmp_path / "secret").write_text(SECRET_KEY)
    env = {"TALUS_ROOT_ACCESS_KEY_FILE": str(tmp_path / "access")}
    env["TALUS_ROOT_SECRET_KEY_FILE"] = str(tmp_path / "secret")
    node = new_node(env=env).start()
    node.wire.ok("PUT", "/data")
    assert "is ignored" not in node.log


@pytest.mark.parametrize("secret", SECRETS)
def test_a_missing_file_stops_the_start(tmp_path, secret):
    env = {f"TALUS_{secret}_FILE": str(tmp_path / "absent")}
    assert f"TALUS_{secret}_FILE: " in refusal(tmp_path, env=env, status=2)


@pytest.mark.parametrize(
    "content, message",
    [
        (b"\n", "is empty"),
        (b"hidden\nhidden", "not one line"),
        ("hidden".encode("utf-16"), "not one line"),
        (b"hidden" * 1000, "longer than"),
    ],
    ids=["empty", "lines", "utf-16", "long"],
)
def test_a_bad_file_is_refused_and_not_shown(tmp_path, content, message):
    (tmp_path / "key").write_bytes(content)
    text = refusal(tmp_path, env={"TALUS_MASTER_KEY_FILE": str(tmp_path / "key")}, status=2)
    assert message in text and "hidden" not in text


def test_a_secret_cannot_be_given_twice(tmp_path):
    env = ROOT_KEYS | {"TALUS_ROOT_SECRET_KEY_FILE": str(tmp_path / "key")}
    assert "not both" in refusal(tmp_path, env=env, status=2)


def test_health_works_over_tls_with_a_certificate_for_another_name(new_node, tmp_path):
    cert, key = tmp_path / "cert", tmp_path / "key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split()
    subprocess.run([*command, "-subj", "/CN=s3.test", "-out", cert, "-keyout", key], check=True)
    node = new_node("--tls-cert", cert, "--tls-key", key, "--admin-tls").start()
    env = {"TALUS_ADMIN_LISTEN": node.admin_address, "TALUS_ADMIN_TLS": "true"}
    assert talus("health", env=env).stdout == "ready\n"
    assert talus("health", "live", env=env).stdout == "live\n"
    assert talus("health", "well", env=env).returncode == 2
    assert talus("health", "--admin-listen", node.admin_address).returncode == 1
