"""The console's queue of uploads."""

import pytest
from bucket_pages import open_bucket
from gate import CUT, HOLD, LOSE_ANSWER, SPOIL, Gate
from iam import Keys, allow
from node import MIB, wait_until

# They share one browser.
pytestmark = pytest.mark.xdist_group("console-objects")
THREE_PARTS = 17 * MIB
WOULD_WARN = "return !dispatchEvent(new Event('beforeunload', {cancelable: true}))"


@pytest.fixture
def gate(node):
    with Gate(node) as made:
        yield made


@pytest.fixture
def big(tmp_path, rng):
    (tmp_path / "big").write_bytes(rng.randbytes(THREE_PARTS))
    return tmp_path / "big"


def choose(console, folder, *names):
    """Each file holds its own name."""
    for name in names:
        (folder / name).write_text(name)
    console.choose_file("\n".join(str(folder / name) for name in names))


def open_uploads(wire, bucket):
    return wire.ok("GET", f"/{bucket}", query={"uploads": ""}).texts("Upload/Key")


def stored(wire, bucket):
    return wire.ok("GET", f"/{bucket}").texts("Contents/Key")


def test_an_upload_replaces_only_after_a_question(each_console, node, wire, bucket, tmp_path):
    console = each_console
    for name in ["été 1.txt", "kept"]:
        wire.ok("PUT", f"/{bucket}/in/{name}", b"old")
    open_bucket(console, node, bucket, more="&prefix=in")
    choose(console, tmp_path, "été 1.txt", "new")
    console.await_text("1 of 2 uploads stored, 1 to decide")
    assert wire.read(f"/{bucket}/in/été 1.txt") == b"old"
    console.click("Replace")
    console.await_text("été 1.txt 11 B")
    reply = wire.ok("GET", f"/{bucket}/in/été 1.txt")
    assert (reply.body.decode(), reply.headers["content-type"]) == ("été 1.txt", "text/plain")
    choose(console, tmp_path, "kept")
    console.click("Skip")
    console.await_text("kept Cancelled. 4 B")
    assert wire.read(f"/{bucket}/in/kept") == b"old"
    assert not console.driver.execute_script(WOULD_WARN)


def test_each_failure_is_named_and_stops_no_other_file(each_console, gate, wire, bucket, tmp_path):
    console = each_console
    gate.rules = {"PUT .*/cut": CUT, "HEAD .*/busy": 503, "PUT .*/spoilt": SPOIL}
    open_bucket(console, gate, bucket)
    choose(console, tmp_path, "first", "cut", "busy", "spoilt", "last")
    console.await_text("2 of 5 uploads stored, 3 failed")
    assert "cut Interrupted. The node does not answer" in console.text()
    assert "busy Interrupted. The node cannot serve this now" in console.text()
    assert stored(wire, bucket) == ["first", "last"]
    assert console.fits_a_phone()
    gate.rules = {}
    console.click("Retry all")
    console.await_text("5 of 5 uploads stored")
    assert wire.read(f"/{bucket}/spoilt") == b"spoilt"


def test_parts_resume_on_any_page_without_being_sent_twice(each_console, gate, wire, bucket, big):
    console = each_console
    gate.rules = {"partNumber=3": CUT}
    open_bucket(console, gate, bucket)
    console.choose_file(big)
    console.click("Buckets")
    console.await_text("Interrupted. The node does not answer. 16.0 MiB of 17.0 MiB")
    assert console.driver.execute_script(WOULD_WARN)
    gate.rules = {"POST .*uploadId": LOSE_ANSWER}
    console.click("Retry")
    wait_until(lambda: stored(wire, bucket), "the upload is completed")
    gate.rules = {}
    console.await_text("1 of 1 upload stored")
    assert wire.read(f"/{bucket}/big") == big.read_bytes()
    assert gate.count("partNumber=1") == gate.count("partNumber=2") == 1


@pytest.mark.parametrize(
    "cut, before, after",
    [
        ("partNumber=3", THREE_PARTS, THREE_PARTS),
        ("partNumber=3", THREE_PARTS, THREE_PARTS + 1),
        ("PUT .*/file", 100, 101),
    ],
    ids=["rewritten", "appended to", "small"],
)
def test_a_file_that_changes_is_not_stored(
    each_console, gate, wire, bucket, tmp_path, rng, cut, before, after
):
    console, file, content = each_console, tmp_path / "file", rng.randbytes(after)
    file.write_bytes(content[:before] if before < after else bytes(before))
    gate.rules = {cut: CUT}
    open_bucket(console, gate, bucket)
    console.choose_file(file)
    console.await_text("Interrupted. The node does not answer")
    file.write_bytes(content)
    gate.rules = {}
    console.click("Retry")
    console.await_text("Failed. The browser cannot read the file. If it has changed, choose it")
    assert stored(wire, bucket) == open_uploads(wire, bucket) == []


def test_an_object_that_appears_meanwhile_is_asked_about(console, gate, wire, bucket, big):
    gate.rules = {"partNumber=3": HOLD}
    open_bucket(console, gate, bucket)
    console.choose_file(big)
    wait_until(lambda: gate.count("partNumber=3"), "the last part is sent")
    wire.ok("PUT", f"/{bucket}/big", b"theirs")
    gate.released.set()
    console.await_text("It exists already")
    assert wire.read(f"/{bucket}/big") == b"theirs"
    console.click("Replace")
    console.await_text("1 of 1 upload stored")
    assert wire.read(f"/{bucket}/big") == big.read_bytes() and gate.count("partNumber") == 3


@pytest.mark.parametrize("ending", ["Cancel", "Sign out", "leaving", "a refusal"])
def test_an_upload_that_ends_early_leaves_no_parts(console, gate, wire, bucket, big, ending):
    gate.rules = {"partNumber=2": 413 if ending == "a refusal" else HOLD}
    open_bucket(console, gate, bucket)
    console.choose_file(big)
    wait_until(lambda: gate.count("partNumber=2"), "the second part is sent")
    if ending == "a refusal":
        console.await_text("Failed. A proxy in front of the node refuses a request of this size")
    elif ending == "leaving":
        console.driver.get("about:blank")
    else:
        console.click(ending)
        words = "Signing out ended 1 upload" if ending == "Sign out" else "big Cancelled."
        console.await_text(words)
    wait_until(lambda: not open_uploads(wire, bucket), "the upload is aborted")
    assert stored(wire, bucket) == []


def test_files_and_folders_can_be_dropped(console, node, wire, bucket, tmp_path):
    (tmp_path / "tree/empty").mkdir(parents=True)
    (tmp_path / "tree/a b").mkdir()
    for name in ["tree/a b/leaf", "alone"]:
        (tmp_path / name).write_text(name)
    open_bucket(console, node, bucket, more="&prefix=in/")
    console.await_text("There is nothing here")
    files = [str(tmp_path / "tree"), str(tmp_path / "alone")]
    drag = {"x": 300, "y": 300, "data": {"items": [], "files": files, "dragOperationsMask": 1}}
    for step in ["dragEnter", "dragOver", "drop"]:
        console.driver.execute_cdp_cmd("Input.dispatchDragEvent", drag | {"type": step})
    console.await_text("3 of 3 uploads stored")
    assert stored(wire, bucket) == ["in/alone", "in/tree/a b/leaf", "in/tree/empty/"]
    console.driver.find_element("name", "tree").send_keys(str(tmp_path / "tree/a b"))
    console.await_text("4 of 4 uploads stored")
    assert wire.read(f"/{bucket}/in/a b/leaf") == b"tree/a b/leaf"


def test_a_user_who_may_only_write_fills_a_locked_bucket(console, node, wire, bucket, big):
    root = Keys(node)
    root.s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    rule = {"DefaultRetention": {"Mode": "GOVERNANCE", "Days": 1}}
    lock = {"ObjectLockEnabled": "Enabled", "Rule": rule}
    root.s3.put_object_lock_configuration(Bucket=bucket, ObjectLockConfiguration=lock)
    wire.ok("PUT", f"/{bucket}/taken", b"old")
    user = root.new_user(allow("s3:PutObject", f"arn:aws:s3:::{bucket}/*"))
    open_bucket(console, node, bucket, *user.keys[:2])
    console.await_text("You may not list this folder")
    console.choose_file(big)
    choose(console, big.parent, "small")
    (big.parent / "taken").write_bytes(bytes(7 * MIB))
    console.choose_file(big.parent / "taken")
    console.await_text("2 of 3 uploads stored, 1 to decide")
    assert wire.read(f"/{bucket}/big") == big.read_bytes()
    assert wire.read(f"/{bucket}/taken") == b"old"
