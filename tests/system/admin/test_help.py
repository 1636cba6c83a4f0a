"""The help of `talus admin`, and the completion that is made of it."""

import os
import pty
import re
import shlex
import subprocess

import pytest
from cluster import reserve_port
from node import BUILD, ROOT, ROOT_KEYS, clean_environment, talus

SHARED_FLAGS = "--admin-url --ca-file --config --data --help --json"


def help_of(*words):
    result = talus("admin", *words)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def flags_in(text):
    return re.findall(r"^  (--[a-z-]+)", text, re.MULTILINE)


@pytest.fixture(scope="module")
def pages():
    """Each command's help, by its words."""
    pages = help_of("help", "all").split("\nUsage: talus admin ")[1:]
    return {re.match(r"[a-z-]+( [a-z][a-z-]*)?", page)[0]: page for page in pages}


def test_the_overview_leads_to_every_command(pages):
    groups = set(re.findall(r"^  ([a-z][a-z-]*)  ", help_of("--help"), re.MULTILINE)) - {"help"}
    table = (ROOT / "src/cli/admin/admin_commands.c").read_text()
    assert set(re.findall(r'^    \{"([a-z -]+)", .*"/admin/', table, re.MULTILINE)) == set(pages)
    assert {words.split()[0] for words in pages} == groups
    for group in groups:
        text = help_of(group, "--help")
        assert all(words in text for words in pages if words.split()[0] == group)


def test_a_command_has_its_own_flags_and_no_others(pages):
    for words, page in pages.items():
        usage = page.split("\n\n")[0]
        assert set(re.findall("--[a-z-]+", usage)) <= set(flags_in(page)), words
        assert all(len(line) <= 80 for line in page.splitlines() if "    talus" not in line), words
    text = help_of("user", "rotate", "--help")
    assert flags_in(text) == ["--access-key", "--secret-key", "--keep-old"]
    assert text == help_of("help", "user", "rotate")
    assert text == help_of("--data", "help", "user", "rotate", "ann", "-h")


def test_every_example_parses(pages, tmp_path):
    (tmp_path / "policy.json").write_text("{}")
    with reserve_port() as closed:
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        for words, page in pages.items():
            example = re.search(rf"^    talus (admin {words}\b.*)", page, re.MULTILINE)[1]
            result = subprocess.run(
                [BUILD / "talus", *shlex.split(example), "--admin-url", url],
                env=clean_environment() | ROOT_KEYS,
                cwd=tmp_path,
                input="a-secret-key\n",
                capture_output=True,
                text=True,
                timeout=60,
            )
            # Bad usage would end with 2. Only the import reads its file before it asks the node.
            cause = "iam-info.zip" if words == "import iam" else "no answer"
            assert (result.returncode, cause in result.stderr) == (1, True), result


@pytest.mark.parametrize(
    "line, hint",
    [
        ("stauts", "the nearest is 'status'"),
        ("users", "the nearest is 'user'"),
        ("user craete ann", "the nearest is 'user create'"),
        ("list users", "the nearest is 'user list'"),
        ("help drive lst", "the nearest is 'drive list'"),
        ("scrub", "'scrub' needs one of: run, status"),
    ],
)
def test_a_mistyped_command_gets_one_line(line, hint):
    result = talus("admin", *line.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert hint in result.stderr


def offered(line, folder):
    """Types the line into an interactive bash, and has it insert all that it would complete."""
    keys = f"source {shlex.quote(str(ROOT / 'scripts/package/completion.bash'))}\n"
    keys += f"{line}\x1b*\x01echo >typed \nexit\n"
    env = clean_environment() | {"TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": os.devnull}
    env["PATH"] = f"{BUILD}:{env['PATH']}"
    ours, theirs = pty.openpty()
    with open(ours, "wb", buffering=0) as keyboard, open(theirs, "rb") as terminal:
        keyboard.write(keys.encode())
        streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
        shell = ["bash", "--norc", "-i"]
        subprocess.run(shell, cwd=folder, env=env, timeout=60, start_new_session=True, **streams)
    finished_words = line.count(" ")
    return (folder / "typed").read_text().split()[finished_words:]


@pytest.mark.parametrize(
    "line, wanted",
    [
        ("talus admin s", "scrub session status"),
        ("talus admin gc ", "run status"),
        ("talus admin audit s", "set status"),
        ("talus admin help drive re", "remove replace"),
        ("talus admin status --", SHARED_FLAGS),
        ("talus admin scrub run --", f"{SHARED_FLAGS} --rate"),
        ("talus admin user rotate ann --k", "--keep-old"),
        ("talus admin --admin-url=http://127.0.0.1:1 --data d bucket d", "delete disallow"),
        ("talus admin policy put name po", "policy.json"),
        ("talus admin key add ann --policy ", "policy.json"),
        ("talus admin --config ", "policy.json"),
    ],
)
def test_completion_in_bash(line, wanted, tmp_path):
    (tmp_path / "policy.json").touch()
    assert sorted(offered(line, tmp_path)) == wanted.split()
