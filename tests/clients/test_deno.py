"""Deno, which speaks HTTP/2, and @deno/kv on Node, which speaks HTTP/1.1."""

import base64
import re
import subprocess
import sys
from pathlib import Path

import pytest
from authority import Authority
from channels import Channel
from kv import KV_FLAGS, TOKEN, create_database, kv_address
from node import ROOT, clean_environment, wait_until

SCRIPTS = Path(__file__).parent / "kv"
RUNTIMES = {"deno": ["deno", "run", "--unstable-kv", "--no-remote", "-A"], "node": ["node"]}


@pytest.fixture
def run(tmp_path):
    def run_script(runtime, script, *arguments, **variables):
        env = clean_environment() | {"DENO_KV_ACCESS_TOKEN": TOKEN, "DENO_NO_UPDATE_CHECK": "1"}
        env |= {"DENO_DIR": tmp_path / "deno", "NODE_PATH": Path(sys.prefix) / "node_modules"}
        command = [*RUNTIMES[runtime], SCRIPTS / script, *arguments]
        result = subprocess.run(
            command, env=env | variables, capture_output=True, text=True, timeout=200
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run_script


def new_url(node, scheme="http"):
    return f"{scheme}://{kv_address(node)}/{create_database(node).name}"


@pytest.mark.parametrize("round", range(3))
def test_generated_sequences_give_what_denos_own_store_gives(node, run, rng, round):
    seed = str(rng.getrandbits(31))
    expected = run("deno", "sequence.js", ":memory:", seed)
    assert {"refused", '{"ok":false}'} <= set(expected) and expected[-1] == "true"
    for runtime in RUNTIMES:
        assert run(runtime, "sequence.js", new_url(node), seed) == expected, runtime


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_watches_expiry_and_queues(node, run, runtime):
    url = new_url(node)
    assert run(runtime, "features.js", url) == ["done"]
    if runtime == "node":
        (message,) = wait_until(Channel(node, url.split("/")[-1], TOKEN).read, "the job is due")
        assert base64.b64decode(message).endswith(b"a job")


def test_both_speak_tls_on_the_one_port(new_node, run, tmp_path):
    authority = Authority(tmp_path)
    (tmp_path / "chain").write_bytes(authority.issue("node").chain)
    node = new_node(*KV_FLAGS, "--tls-cert", tmp_path / "chain", "--tls-key", tmp_path / "node.key")
    trust = {"DENO_CERT": authority.root_file, "NODE_EXTRA_CA_CERTS": authority.root_file}
    node.start()
    for runtime in RUNTIMES:
        assert run(runtime, "features.js", new_url(node, "https"), **trust) == ["done"]


def test_the_example_in_the_docs_works_as_pasted(node, run, tmp_path):
    program = re.search(r"```js\n(.*?)```", (ROOT / "docs/kv.md").read_text(), re.S)[1]
    (tmp_path / "app.js").write_text(program.replace("http://127.0.0.1:9004/app", new_url(node)))
    assert run("deno", tmp_path / "app.js") == ["true 1n"]
