"""Browsing, deleting, restoring and sharing objects in the console."""

import base64
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from urllib.parse import quote, urlsplit

import pytest
from bucket_pages import open_bucket
from iam import Keys, allow, deny
from node import ACCESS_KEY, KIB, wait_until
from sealing import MINE
from wire import sha256_hex

# They share one browser.
pytestmark = pytest.mark.xdist_group("console-objects")
SCRIPT = b"<html><script>document.title = 'ran'; sessionStorage.clear()</script>"
HOSTILE_KEYS = [
    "<img src=x onerror=document.title='ran'>",
    "\"'><svg onload=document.title='ran'>.html",
    "javascript:document.title='ran'",
    "100% + a&b=c#d?e",
    "..",
]
ONE_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
SELECT_ALL = "\ue009a\ue000"  # Control and A, in WebDriver's codes.
WEEK = 7 * 86400


def fill(wire, bucket, keys, body=b"old"):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: wire.ok("PUT", f"/{bucket}/{key}", body), keys))


def stored(node, bucket):
    return [each["Key"] for each in Keys(node).s3.list_objects(Bucket=bucket).get("Contents", [])]


def set_versioning(node, bucket, status="Enabled"):
    Keys(node).s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": status})


def tick(console, name):
    console.act(f"input[name={name}]", lambda box: box.click() or True, name)


def download(console, name):
    for old in console.downloads.iterdir():
        old.unlink()
    console.click("Download", beside=name)

    def finished():
        files = list(console.downloads.iterdir())
        is_whole = len(files) == 1 and files[0].suffix != ".crdownload"
        return is_whole and not files[0].name.startswith(".org.") and files[0].read_bytes()

    return wait_until(finished, "the file is saved")


def ask_for_link(console, address=None, lifetime=None):
    if address:
        console.type("address", SELECT_ALL + address)
    if lifetime:
        console.act("select", lambda choice: choice.send_keys(lifetime) or True, "a lifetime")
    console.click("Make a link")


def take_link(console):
    """Returns the link, and the seconds that it is said to last."""
    link = urlsplit(console.shown_values()[0])
    stated = console.driver.find_element("tag name", "time").get_attribute("datetime")
    console.click("Done")
    return link, datetime.fromisoformat(stated).timestamp() - time.time()


def follow(node, link, proxy_path=""):
    target = f"{link.path.removeprefix(proxy_path)}?{link.query}"
    return node.wire.send("GET", target, {"host": link.netloc})


def test_folders_are_made_summed_and_searched(console, node, wire, bucket):
    fill(wire, bucket, ["a b/one", "a b/é/two", "c/three", "cat"], bytes(KIB))
    open_bucket(console, node, bucket)
    console.await_text("a b/ 2.0 KiB in 2 objects Delete c/ 1.0 KiB in 1 object")
    console.type("search", "c\n")
    console.await_text("a b/", is_shown=False)
    console.await_text("cat 1.0 KiB")
    console.driver.back()
    console.click("a b/")
    console.await_text("é/ 1.0 KiB in 1 object")
    console.click("New folder")
    console.type("folder", "..\n")
    console.await_text("A folder needs a name")
    console.type("folder", "new\n")
    console.await_text("Top / a b / ..new")
    console.await_text("There is nothing here")
    assert wire.read(f"/{bucket}/a b/..new/") == b""


def test_an_object_with_a_public_acl_is_marked(console, node, wire, bucket):
    wire.ok("PUT", f"/{bucket}/closed", b"1")
    wire.ok("PUT", f"/{bucket}/open", b"22", headers={"x-amz-acl": "public-read"})
    open_bucket(console, node, bucket)
    console.await_text("open Public 2 B")
    console.await_text("closed 1 B")
    console.click("open")
    console.await_text("open Public Download")


def test_pages_turn_both_ways_and_an_emptied_one_is_left(console, node, wire, bucket):
    # The first page ends with a folder, whose keys sort after its name.
    keys = [f"{number:03}" + "/in" * (number == 199) for number in range(401)]
    fill(wire, bucket, keys)
    open_bucket(console, node, bucket)

    def await_rows(first, count):
        script = "return [...document.querySelectorAll('td a')].map((link) => link.textContent)"

        def are_shown():
            names = console.driver.execute_script(script)
            return names[:1] == [first] and len(names) == count

        wait_until(are_shown, f"{count} rows from {first} are shown")

    def turn(words):
        console.act("nav button", lambda each: each.text == words and not each.click(), words)

    await_rows("199/", 200)
    turn("Next page")
    await_rows("200", 200)
    turn("Next page")
    await_rows("400", 1)
    console.driver.refresh()
    console.click("Delete", beside="400")
    console.await_text("Delete 1 object of 3 B?")
    console.click("Delete")
    await_rows("200", 200)
    turn("Previous page")
    await_rows("199/", 200)


def test_a_delete_counts_anew_and_takes_only_what_it_showed(console, node, wire, bucket):
    fill(wire, bucket, ["in/", "in/changed", "inner"])
    open_bucket(console, node, bucket)
    console.await_text("in/ 6 B in 2 objects")
    fill(wire, bucket, ["in/deep/ blank ", "in/bell\a", "in/<&>", "in/gone"])
    console.click("Delete", beside="in/")
    console.await_text("Delete 6 objects of 18 B?")
    assert "gone for good" in console.text()
    fill(wire, bucket, ["in/changed", "in/late"], b"new")
    wire.ok("DELETE", f"/{bucket}/in/gone")
    console.click("Delete")
    console.await_text("1 of 6 objects could not be deleted in/changed It has changed since")
    assert stored(node, bucket) == ["in/changed", "in/late", "inner"]


def test_a_user_of_one_prefix_is_told_what_it_may_not_do(console, node, wire, bucket):
    fill(wire, bucket, ["home/ann/free", "home/ann/kept", "other"])
    arn = f"arn:aws:s3:::{bucket}"
    user = Keys(node).new_user(
        allow("s3:ListBucket", arn, {"StringLike": {"s3:prefix": "home/ann/*"}}),
        allow("s3:DeleteObject", f"{arn}/home/ann/*"),
        deny("s3:DeleteObject", f"{arn}/home/ann/kept"),
    )
    open_bucket(console, node, bucket, *user.keys[:2])
    console.await_text("You may not list this folder")
    console.type("search", "home/ann/\n")
    console.click("Download", beside="free")
    console.await_text("Access denied")
    tick(console, "all")
    console.click("Delete selected")
    console.await_text("You may not see whether the bucket keeps versions")
    assert "one that has been replaced is deleted all the same" in console.text()
    console.click("Delete")
    console.await_text("1 of 2 objects could not be deleted home/ann/kept Access denied")
    assert stored(node, bucket) == ["home/ann/kept", "other"]


def test_what_is_deleted_is_shown_and_brought_back(console, node, wire, bucket):
    set_versioning(node, bucket)
    fill(wire, bucket, ["in/once", "in/twice", "top", "top2"])
    for key in ["in/twice", "in/twice", "in/never", "top", "top2"]:
        wire.ok("DELETE", f"/{bucket}/{key}")
    open_bucket(console, node, bucket)
    console.click("Delete", beside="in/")
    console.await_text("The bucket keeps versions")
    console.click("Delete")
    console.await_text("There is nothing here")
    tick(console, "deleted")
    for row, question in [("top Deleted", "1 object?"), ("in/", "2 objects?")]:
        console.click("Bring back", beside=row)
        console.await_text(f"Bring back {question}")
        console.click("Bring back")
        console.await_text(question, is_shown=False)
    assert stored(node, bucket) == ["in/once", "in/twice", "top"]


@pytest.mark.parametrize("verb", ["Bring back", "Delete for good"])
def test_an_object_that_takes_a_markers_id_stays(console, node, wire, bucket, verb):
    set_versioning(node, bucket)
    fill(wire, bucket, ["key"])
    set_versioning(node, bucket, "Suspended")
    open_bucket(console, node, bucket, more="&key=key")

    def remove_marker(meanwhile):
        wire.ok("DELETE", f"/{bucket}/key")
        console.driver.refresh()
        console.click(verb, beside="null")
        wait_until(lambda: console.count("dialog"), "it asks")
        fill(wire, bucket, meanwhile, b"new")
        console.click(verb)

    remove_marker(meanwhile=[])
    wait_until(lambda: stored(node, bucket), "the marker is gone")
    remove_marker(meanwhile=["key"])
    console.await_text("It has changed since it was shown")
    assert wire.read(f"/{bucket}/key") == b"new"


def test_a_version_is_previewed_restored_and_destroyed(console, node, wire, bucket):
    set_versioning(node, bucket)
    key = "a +?é"
    path = f"/{bucket}/{key}"
    about = {"x-amz-storage-class": "STANDARD_IA", "x-amz-meta-by": "ann", "x-amz-tagging": "a=b"}
    first, second = [
        wire.ok("PUT", path, body, headers=headers).headers["x-amz-version-id"]
        for body, headers in [(b"first", about | {"content-type": "text/x-a"}), (b"second", {})]
    ]
    wire.ok("PUT", f"{path} and more")
    open_bucket(console, node, bucket)
    console.click(key)
    console.await_text("Preview second")
    console.click(first)
    console.await_text("Preview first")
    for fact in ["Type text/x-a", "x-amz-meta-by ann", "Tag a b"]:
        assert fact in console.text()
    console.click("Restore", beside=first)
    console.await_text("Every other version stays")
    console.click("Restore")
    console.await_text("The version is restored")
    reply = wire.ok("GET", path)
    assert (reply.body, reply.headers["x-amz-storage-class"]) == (b"first", "STANDARD_IA")
    assert download(console, second) == b"second"
    console.click("Delete for good", beside=second)
    console.await_text("Delete this version of 6 B for good?")
    console.click("Delete for good")
    console.await_text(second, is_shown=False)
    assert console.count("tbody tr") == 2
    set_versioning(node, bucket, "Suspended")
    console.click("Restore", beside=first)
    console.await_text("this destroys the version whose id is “null”")
    assert console.fits_a_phone()


def test_previews_are_bounded_and_run_nothing(each_console, node, wire, bucket):
    console = each_console
    contents = {
        "page.html": (SCRIPT, SCRIPT.decode()),
        "drawing.svg": (b"<svg onload='alert(1)'/>", "<svg onload='alert(1)'/>"),
        "false.png": (SCRIPT, "The browser cannot show it as image/png"),
        "binary": (b"\xff\0", "It is not text"),
        "long": (("a" + "é" * 150 * KIB + "END").encode(), "This is the first 256.0 KiB. aé"),
        "true.gif": (ONE_PIXEL, "Size 42 B"),
    }
    for key, (body, _) in contents.items():
        wire.ok("PUT", f"/{bucket}/{key}", body, headers={"content-type": "text/html"})
    open_bucket(console, node, bucket)
    for key, (_, words) in contents.items():
        console.click("Top")
        console.click(key)
        console.await_text(words)
        assert "END" not in console.text() and console.count("main :is(svg, script)") == 0
    console.act("img.preview", lambda image: image.get_property("naturalWidth"), "it is drawn")


def test_names_and_contents_never_run(console, node, wire, bucket):
    as_page = {"content-type": "text/html", "content-disposition": "inline"}
    for key in HOSTILE_KEYS:
        wire.ok("PUT", f"/{bucket}/{key}", SCRIPT, headers=as_page)
    wire.ok("PUT", f"/{bucket}/<b>folder</b>/{'long' * 60}")
    open_bucket(console, node, bucket)
    for key in HOSTILE_KEYS:
        assert download(console, key) == SCRIPT
        console.click("Share", beside=key)
        ask_for_link(console)
        assert follow(node, take_link(console)[0]).body == SCRIPT
    assert console.count("main :is(img, svg, b)") == 0
    title = console.driver.title
    as_admin = wire.but(address=node.admin_address, service="console")
    query = {"response-content-type": "text/html"}
    link = as_admin.presign("GET", f"/{bucket}/{HOSTILE_KEYS[1]}", query)
    console.driver.get(f"http://{node.admin_address}/console/s3{link}")
    assert console.driver.title == title != "ran"
    console.type("search", "<b>folder</b>/\n")
    console.await_text("longlong")
    assert console.fits_a_phone()


def test_a_download_that_fails_says_why(console, new_node):
    node = new_node("--behind-tls-proxy").start()
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data/gone")
    node.wire.ok("PUT", "/data/sealed", b"secret", headers=MINE.write)
    open_bucket(console, node, "data")
    console.click("Download", beside="sealed")
    console.await_text("The object is encrypted with a customer's key")
    console.click("Dismiss")
    console.act("[aria-label='Download sealed'][aria-disabled=false]", bool, "the list is loaded")
    node.wire.ok("DELETE", "/data/gone")
    console.click("Download", beside="gone")
    console.await_text("This object does not exist, or has been deleted")
    console.await_text("gone 0 B", is_shown=False)


def test_a_link_lasts_a_week_without_roots_key(console, node, wire, bucket):
    fill(wire, bucket, ["key"])
    port = node.address.split(":")[1]
    open_bucket(console, node, bucket)
    console.click("Share", beside="key")
    ask_for_link(console, "ftp://localhost")
    console.await_text("An address is like")
    ask_for_link(console, f"localhost:{port}", "A week")
    link, seconds = take_link(console)
    assert (link.scheme, link.netloc) == ("http", f"localhost:{port}")
    assert ACCESS_KEY not in link.query and f"X-Amz-Expires={WEEK}" in link.query
    assert follow(node, link).body == b"old" and WEEK - 120 < seconds <= WEEK
    console.click("Share", beside="key")
    ask_for_link(console, "https://s3.example/store/")
    console.await_text("only if the proxy there takes /store off the path")
    link, _ = take_link(console)
    assert link.path == f"/store/{bucket}/key" and follow(node, link, "/store").body == b"old"


def test_a_link_of_a_session_is_said_to_end_with_it(console, node, wire, bucket):
    fill(wire, bucket, ["key"])
    user = Keys(node).new_user(allow("s3:*"))
    given = user.sts.get_session_token(DurationSeconds=900)["Credentials"]
    names = {"accessKey": "AccessKeyId", "secretKey": "SecretAccessKey"}
    keys = {ours: given[theirs] for ours, theirs in names.items()}
    keys["sessionToken"] = given["SessionToken"]
    session = {"keys": keys, "name": user.name, "expires": given["Expiration"].timestamp() * 1000}
    open_bucket(console, node, bucket)
    keep = "sessionStorage.setItem('talus-session', JSON.stringify(arguments[0]))"
    console.driver.execute_script(keep, session)
    console.driver.refresh()
    console.click("Share", beside="key")
    ask_for_link(console)
    console.await_text("sooner than you asked")
    link, seconds = take_link(console)
    assert quote(given["AccessKeyId"]) in link.query and 780 < seconds <= 900
    assert follow(node, link).body == b"old"


def test_only_through_the_console_does_a_session_last_a_week(node, wire):
    def hours(address, path, seconds):
        form = f"Action=GetSessionToken&DurationSeconds={seconds}".encode()
        headers = {"content-type": "application/x-www-form-urlencoded"}
        sts = wire.but(address=address, service="sts")
        target, headers, _ = sts.sign("POST", "/", None, headers, sha256_hex(form))
        reply = sts.send("POST", path + target, headers, form)
        if reply.status != 200:
            return reply.text("Error/Code")
        end = datetime.fromisoformat(reply.text("GetSessionTokenResult/Credentials/Expiration"))
        return round((end.timestamp() - time.time()) / 3600)

    assert hours(node.admin_address, "/console/s3", WEEK) == 168
    assert hours(node.admin_address, "/console/s3", WEEK + 1) == "ValidationError"
    assert hours(node.address, "", WEEK) == "ValidationError"
    assert hours(node.address, "", 7200) == 1


def test_its_way_to_objects_serves_only_downloads(node, wire, bucket, path, rng):
    headers = {"content-type": "text/html", "content-encoding": "gzip"}
    wire.ok("PUT", path, SCRIPT + rng.randbytes(600 * KIB), headers=headers)
    root = wire.but(address=node.admin_address, service="console")
    # With --domain, a link for S3 would name another object here.
    targets = [path, root.presign("GET", path), root.but(service="s3").presign("GET", path)]
    replies = [root.send("GET", f"/console/s3{target}") for target in targets]
    assert [reply.status for reply in replies] == [403, 200, 400]
    for reply in replies:
        assert reply.headers.get_all("Content-Type") == ["application/octet-stream"]
        assert reply.headers.get_all("Content-Disposition") == ["attachment"]
        assert reply.headers["Content-Security-Policy"].startswith("sandbox;")
    assert "script-src 'self';" in root.send("GET", "/").headers["Content-Security-Policy"]
