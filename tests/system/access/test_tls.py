import http.client
import json
import os
import signal
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import boto3
import pytest
from access import statement
from authority import Authority, Pair, openssl
from node import ACCESS_KEY, KIB, MIB, SECRET_KEY, Node, clean_environment, refusal, wait_until
from wire import TIMEOUT_SECONDS, Reply

KEYS = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
KEPT = "keeping the old TLS certificate: "


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def ecdsa(authority):
    return authority.issue("ecdsa")


@pytest.fixture(scope="module")
def rsa(authority):
    return authority.issue("rsa", "rsa")


def install(folder, pair):
    """Returns the flags that name the files."""
    folder.mkdir(exist_ok=True)
    (folder / "tls.crt").write_bytes(pair.chain)
    (folder / "tls.key").write_bytes(pair.key)
    return ["--tls-cert", folder / "tls.crt", "--tls-key", folder / "tls.key"]


@pytest.fixture(scope="module")
def secure(tmp_path_factory, ecdsa):
    folder = tmp_path_factory.mktemp("secure")
    node = Node(folder / "data", ["--show-setup", *install(folder, ecdsa)]).start()
    yield node
    node.stop()


def handshake(node, context):
    return context.wrap_socket(node.wire.open_socket(), server_hostname="127.0.0.1")


def presented_name(node, authority):
    with handshake(node, authority.context()) as connection:
        return connection.getpeercert()["subject"][0][0][1]


def connect(node, context):
    return http.client.HTTPSConnection(node.address, timeout=TIMEOUT_SECONDS, context=context)


def call(node, connection, method, path, body=None):
    target, headers, _ = node.wire.sign(method, path)
    connection.request(method, target, body, headers)
    reply = Reply(connection.getresponse())
    assert reply.status == 200, reply
    return reply.body


def read_to_end(connection):
    with connection:
        try:
            return connection.makefile("rb").read()
        except ConnectionResetError:
            return b""


def test_a_policy_sees_the_version_of_tls(secure, authority):
    modern = {"NumericGreaterThanEquals": {"s3:TlsVersion": 1.3}}
    policy = json.dumps({"Statement": statement("Allow", "s3:ListBucket", "modern", modern)})
    with closing(connect(secure, authority.context())) as connection:
        call(secure, connection, "PUT", "/modern")
        target, headers, _ = secure.wire.sign("PUT", "/modern", {"policy": ""})
        connection.request("PUT", target, policy, headers)
        assert Reply(connection.getresponse()).status == 204
    for version, status in [(ssl.TLSVersion.TLSv1_2, 403), (ssl.TLSVersion.TLSv1_3, 200)]:
        context = authority.context()
        context.maximum_version = version
        with closing(connect(secure, context)) as connection:
            connection.request("GET", "/modern")
            assert Reply(connection.getresponse()).status == status


def test_boto3_uploads_with_a_trailer(secure, authority, rng):
    s3 = boto3.client(
        "s3", "us-east-1", endpoint_url=secure.url, verify=str(authority.root_file), **KEYS
    )
    sent = []
    s3.meta.events.register("before-send.s3.PutObject", lambda request, **_: sent.append(request))
    data = rng.randbytes(3 * MIB + 1)
    s3.create_bucket(Bucket="boto")
    s3.put_object(Bucket="boto", Key="key", Body=data, ChecksumAlgorithm="SHA256")
    assert ["X-Amz-Trailer" in request.headers for request in sent] == [True]
    assert s3.get_object(Bucket="boto", Key="key", ChecksumMode="ENABLED")["Body"].read() == data


def test_aws_cli_uploads_in_parts(secure, authority, rng):
    env = clean_environment() | {name.upper(): value for name, value in KEYS.items()}
    env |= {"AWS_CA_BUNDLE": str(authority.root_file), "AWS_DEFAULT_REGION": "us-east-1"}
    connection, data = connect(secure, authority.context()), rng.randbytes(9 * MIB)
    call(secure, connection, "PUT", "/cli")
    connection.close()
    command = ["aws", "--endpoint-url", secure.url, "s3", "cp", "-", "s3://cli/key"]
    subprocess.run(command, env=env, input=data, check=True)
    assert call(secure, connection, "GET", "/cli/key") == data


def test_the_setup_says_https_and_the_admin_listener_stays_plain(secure):
    secure.await_log(f"export AWS_ENDPOINT_URL=https://{secure.address}\n")
    assert secure.admin("status").returncode == 0


def test_the_expiry_is_a_metric(secure, authority):
    with handshake(secure, authority.context()) as connection:
        expiry = ssl.cert_time_to_seconds(connection.getpeercert()["notAfter"])
    assert secure.metrics()["talus_tls_certificate_expiry_timestamp_seconds"] == expiry


@pytest.mark.parametrize("kind", ["rsa", "ecdsa"])
def test_both_versions_work_with_files_from_windows(new_node, tmp_path, authority, request, kind):
    pair = request.getfixturevalue(kind)
    both = b"\xef\xbb\xbf" + (pair.key + pair.chain).replace(b"\n", b"\r\n")
    node = new_node(*install(tmp_path, Pair(kind, both, both))).start()
    for version, name in [(ssl.TLSVersion.TLSv1_2, "TLSv1.2"), (ssl.TLSVersion.TLSv1_3, "TLSv1.3")]:
        context = authority.context()
        context.maximum_version = version
        with handshake(node, context) as connection:
            assert connection.version() == name


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("version, ciphers", [("TLSv1_1", "ALL"), ("TLSv1_2", "SHA1")])
def test_old_versions_and_ciphers_are_refused(secure, authority, version, ciphers):
    context = authority.context()
    context.minimum_version = context.maximum_version = ssl.TLSVersion[version]
    context.set_ciphers(f"{ciphers}:@SECLEVEL=0")
    with pytest.raises((ssl.SSLEOFError, ssl.SSLZeroReturnError, ConnectionResetError)):
        handshake(secure, context)


def test_plain_http_is_closed_at_once(secure, authority):
    older = connect(secure, authority.context())
    older.connect()
    connection = secure.wire.open_socket()
    connection.sendall(b"GET / HTTP/1.1\r\nHost: talus\r\n\r\n")
    assert not read_to_end(connection).startswith(b"HTTP")
    # The watchdog would have cut this one first.
    call(secure, older, "GET", "/")
    older.close()


def test_a_stalled_handshake_is_cut(new_node, tmp_path, ecdsa):
    node = new_node("--client-timeout", "1s", *install(tmp_path, ecdsa)).start()
    silent, halfway = node.wire.open_socket(), node.wire.open_socket()
    halfway.sendall(b"\x16\x03\x01\x02\x00\x01")
    assert (read_to_end(silent), read_to_end(halfway)) == (b"", b"")


def test_a_bad_pair_is_refused_at_the_start(tmp_path, authority, ecdsa, rsa):
    key_file = authority.folder / "rsa.key"
    locked = openssl("pkey", "-in", key_file, "-aes128", "-passout", "pass:abcd")
    for chain, key, message in [
        (ecdsa.chain, rsa.key, "tls.key is not the key of the first certificate"),
        (ecdsa.chain, authority.intermediate.key, "is not the key of the first certificate"),
        (b"", ecdsa.key, "tls.crt is not a PEM certificate chain"),
        (ecdsa.key, ecdsa.chain, "tls.crt is not a PEM certificate chain"),
        (ecdsa.chain[:-100], ecdsa.key, "tls.crt is not a PEM certificate chain"),
        (ecdsa.chain * 9, ecdsa.key, "more than 16 certificates"),
        (ecdsa.chain, b"", "tls.key is not a PEM private key"),
        (rsa.chain, locked, "tls.key has a passphrase"),
        (ecdsa.chain, b" " * (256 * KIB + 1), "at most 256 KiB"),
    ]:
        assert message in refusal(tmp_path / "data", *install(tmp_path, Pair("", chain, key)))
    flags = install(tmp_path, ecdsa)
    assert "needs both" in refusal(tmp_path / "data", *flags[:2], status=2)
    (tmp_path / "tls.key").unlink()
    assert "tls.key: No such file" in refusal(tmp_path / "data", *flags)
    assert not (tmp_path / "data").exists()


def test_links_are_followed_as_they_change_one_by_one(new_node, tmp_path, authority, ecdsa, rsa):
    def link(name, pair):
        install(tmp_path / pair.name, pair)
        (tmp_path / "next").symlink_to(tmp_path / pair.name / name)
        os.replace(tmp_path / "next", tmp_path / name)

    link("tls.crt", ecdsa)
    link("tls.key", ecdsa)
    node = new_node("--tls-cert", tmp_path / "tls.crt", "--tls-key", tmp_path / "tls.key").start()
    link("tls.crt", rsa)
    node.await_log(KEPT + ".* is not the key")
    assert presented_name(node, authority) == "ecdsa"
    link("tls.key", rsa)
    wait_until(lambda: presented_name(node, authority) == "rsa", "the new pair is used")
    assert node.log.count(KEPT) == 1


def test_a_reload_under_load_drops_nothing(new_node, tmp_path, authority, ecdsa, rsa, rng):
    node = new_node(*install(tmp_path, ecdsa)).start()
    context, data, done = authority.context(), rng.randbytes(100 * KIB), threading.Event()
    lasting = connect(node, context)
    call(node, lasting, "PUT", "/data")
    first_socket = lasting.sock

    def load(path):
        for _ in range(2000):
            connection = connect(node, context)
            call(node, connection, "PUT", path, data)
            assert call(node, connection, "GET", path) == data
            connection.close()
            if done.is_set():
                return

    with ThreadPoolExecutor() as pool:
        loads = [pool.submit(load, f"/data/{number}") for number in range(3)]
        try:
            for pair in [rsa, ecdsa, rsa]:
                install(tmp_path, pair)
                node.process.send_signal(signal.SIGHUP)
                wait_until(lambda: presented_name(node, authority) == pair.name, "it has reloaded")
        finally:
            done.set()
        for finished in loads:
            finished.result()
    assert call(node, lasting, "GET", "/data/0") == data
    assert lasting.sock is first_socket
    lasting.close()


def test_sighup_loads_files_that_have_not_changed(secure):
    secure.process.send_signal(signal.SIGHUP)
    wait_until(lambda: secure.log.count("loaded the TLS certificate") == 2, "it has reloaded")


def test_sighup_does_not_end_a_node_without_tls(new_node):
    node = new_node().start()
    node.process.send_signal(signal.SIGHUP)
    node.wire.ok("GET", "/")
    node.stop()
    assert "stopping on SIGTERM" in node.log


def test_the_admin_listener_can_have_the_certificate_too(new_node, tmp_path, authority, ecdsa):
    node = new_node("--admin-tls", *install(tmp_path / "tls", ecdsa)).start()
    status = ["status", "--admin-url", f"https://{node.admin_address}"]
    assert node.admin(*status, "--ca-file", authority.root_file).returncode == 0
    assert "certificate" in node.admin(*status).stderr
    assert "no answer" in node.admin("status").stderr
