"""Naming other S3 servers, and what the client does with their answers."""

import http.server
import json
import threading

import pytest
from authority import Authority
from node import ACCESS_KEY, SECRET_KEY, talus

KEYS = ["--access-key", ACCESS_KEY, "--secret-key", SECRET_KEY]


@pytest.fixture
def own(new_node):
    return new_node().start()


def add(node, name, *flags):
    result = node.admin("remote", "add", name, *flags, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def listed(node):
    return json.loads(node.admin("remote", "list", "--json").stdout)["remotes"]


@pytest.fixture
def mock():
    """Gives every request the answer that the test sets, and counts the requests."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            status, headers, body = server.answer
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.paths = []
    server.url = f"http://127.0.0.1:{server.server_port}"
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    yield server
    server.shutdown()
    thread.join()
    server.server_close()


def test_a_remote_is_kept_and_its_secret_is_never_shown(own, node):
    added = add(own, "site", "--url", f" {node.url.upper()}/", *KEYS)
    assert (added["url"], added["works"]) == (node.url, True)
    own.restart()
    assert [remote["name"] for remote in listed(own)] == ["site"]
    shown = json.dumps([added, listed(own), own.status()]) + own.metrics_text() + own.log
    assert SECRET_KEY not in shown
    assert own.admin("remote", "remove", "site").returncode == 0
    assert listed(own) == []
    assert "No remote" in own.admin("remote", "remove", "site").stderr
    own.stop()
    assert talus("fsck", "--data", own.folder).returncode == 0


def test_adding_again_changes_the_keys_but_never_the_server(own, node):
    wrong = add(own, "site", "--url", node.url, "--access-key", ACCESS_KEY, "--secret-key", "typo")
    assert not wrong["works"] and "SignatureDoesNotMatch" in wrong["warning"]
    assert add(own, "site", "--url", node.url, *KEYS)["works"]
    assert "another URL" in own.admin("remote", "add", "site", "--url", own.url, *KEYS).stderr


@pytest.mark.parametrize(
    "name, url, cause",
    [
        ("site", "127.0.0.1:9000", "like https://HOST:PORT"),
        ("site", "file:///etc", "like https://HOST:PORT"),
        ("site", "http://", "like https://HOST:PORT"),
        ("site", "http://127.0.0.1:9000/bucket", "only the server"),
        ("site", "http://ann:hidden@127.0.0.1:9000", "only the server"),
        ("a/b", "http://127.0.0.1:9000", "name has"),
    ],
)
def test_a_bad_remote_is_refused_by_its_cause(node, name, url, cause):
    result = node.admin("remote", "add", name, "--url", url, *KEYS)
    assert result.returncode == 1 and cause in result.stderr
    assert "hidden" not in result.stderr + node.log


def test_tls_is_verified(own, new_node, tmp_path):
    authority = Authority(tmp_path)
    pair = authority.issue("server")
    (tmp_path / "chain.crt").write_bytes(pair.chain)
    key = tmp_path / "server.key"
    secure = new_node("--tls-cert", tmp_path / "chain.crt", "--tls-key", key).start()
    assert "not trusted" in add(own, "site", "--url", secure.url, *KEYS)["warning"]
    flags = ["--url", secure.url, *KEYS, "--remote-ca"]
    assert add(own, "site", *flags, authority.root_file)["works"]
    assert "no private key" in own.admin("remote", "add", "site", *flags, key).stderr


@pytest.mark.parametrize(
    "status, headers, body, cause",
    [
        (307, {"Location": "/elsewhere"}, b"", "not followed"),
        (200, {}, b" \n<Error><Code>InternalError</Code></Error>", "200 InternalError"),
        (200, {"Content-Length": 100}, b"<ListAll", "No answer"),
        (503, {}, b"<html>busy", "status 503"),
        (200, {}, b"x" * (17 << 20), "too long"),
    ],
    ids=["redirect", "error in a 200", "cut short", "not S3", "endless"],
)
def test_an_answer_that_is_no_success_is_named(own, mock, status, headers, body, cause):
    mock.answer = status, headers, body
    assert cause in add(own, "site", "--url", mock.url, *KEYS)["warning"]
    assert mock.paths == ["/"]


def test_minio_and_garage_accept_the_signature_and_tell_their_region(own, minio, garage):
    assert add(own, "minio", *minio.remote_flags)["works"]
    assert add(own, "garage", *garage.remote_flags)["works"]


def test_a_store_at_format_1_has_no_remotes(new_node, node):
    held = new_node("--hold-format").start()
    assert "format" in held.admin("remote", "add", "site", "--url", node.url, *KEYS).stderr
