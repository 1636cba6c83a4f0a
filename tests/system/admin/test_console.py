"""The web console, in Chromium."""

from urllib.parse import urlsplit

import pytest
from node import KIB, MIB, wait_until

# They share one browser.
pytestmark = pytest.mark.xdist_group("console")
SCRIPT = b"<html><script>document.title = 'ran'; sessionStorage.clear()</script>"
HOSTILE_KEYS = [
    "<img src=x onerror=document.title='ran'>",
    "\"'><svg onload=document.title='ran'>.html",
    "javascript:document.title='ran'",
    "100% + a&b=c#d?e",
    "..",
]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    # Only Debian's Python has Selenium, and the current clients' collects this file too.
    from console import Console

    console = Console(tmp_path_factory.mktemp("downloads"))
    yield console
    console.driver.quit()


@pytest.fixture
def console(browser):
    yield browser
    assert browser.faults() == []
    browser.driver.execute_script("sessionStorage.clear()")
    browser.driver.get("about:blank")


def open_bucket(console, node, name="data"):
    console.sign_in(node)
    console.click("Buckets")
    console.click(name)
    console.await_text("Upload")


def download(console, name):
    for old in console.downloads.iterdir():
        old.unlink()
    console.click("Download", beside=name)

    def finished():
        files = list(console.downloads.iterdir())
        is_whole = len(files) == 1 and files[0].suffix != ".crdownload"
        return is_whole and not files[0].name.startswith(".org.") and files[0]

    return wait_until(finished, "the file is saved").read_bytes()


def share(console, node, name):
    console.click("Share", beside=name)
    console.click("Make a link")
    link = urlsplit(console.shown_values()[0])
    console.click("Done")
    assert link.netloc == node.address
    return node.wire.send("GET", f"{link.path}?{link.query}").body


def test_it_shows_nothing_without_the_root_keys(console, used):
    console.sign_in(used.start(), "a wrong secret")
    console.await_text("The signature is wrong")
    assert "Objects" not in console.text()
    console.sign_in(used)
    console.await_text("Objects 1 in 1 buckets")
    console.driver.refresh()
    console.click("Sign out")
    console.await_text("Sign in with the root keys")


def test_the_overview_shows_nodes_disk_and_plots(console, cluster, rng):
    nodes = cluster.grow(3)
    nodes[0].fill(rng, 3, MIB)
    cluster.await_copies(3 * nodes[0].chunks())
    console.sign_in(nodes[0])
    console.await_text("Live 3.0 MiB")
    for node in nodes:
        console.await_text(node.id)
    console.await_text("The store survives 2 more drive failures, or 1 node failure, as asked.")
    console.await_text(f"{nodes[2].folder} ok")
    assert console.count(".bar > div") >= 4 and console.count(".plot polyline") == 5
    cluster.kill(nodes[2])
    console.await_text(f"{nodes[2].id} Down")
    console.await_text("down its node does not answer")
    console.await_text("it should survive 2 drive failures")


def test_objects_go_up_come_down_and_are_shared(console, used, tmp_path, rng):
    used.start().wire.ok("PUT", "/data/in/été 1.bin", b"old")
    data = rng.randbytes(3 * MIB)
    (tmp_path / "été 1.bin").write_bytes(data)
    open_bucket(console, used)
    console.click("in/")
    console.await_text("été 1.bin 3 B")
    console.choose_file(tmp_path / "été 1.bin")
    console.await_text("exists already")
    assert used.wire.read("/data/in/été 1.bin") == b"old"
    console.click("Replace")
    console.await_text("été 1.bin 3.0 MiB")
    assert used.wire.read("/data/in/été 1.bin") == data
    assert download(console, "été 1.bin") == share(console, used, "été 1.bin") == data
    console.click("Delete", beside="été 1.bin")
    console.await_text("Delete it?")
    console.click("Delete")
    console.await_text("There is nothing here")
    used.await_log("console: DeleteObject /data/in/%C3%A9t%C3%A9%201.bin by root")


def test_folders_show_their_sizes(console, used):
    used.start()
    for key in ["a b/one", "a b/é/two", "c/three"]:
        used.wire.ok("PUT", f"/data/{key}", bytes(KIB))
    open_bucket(console, used)
    console.await_text("a b/ 2.0 KiB in 2 objects c/ 1.0 KiB in 1 object")
    console.click("a b/")
    console.await_text("é/ 1.0 KiB in 1 object")


def test_a_long_folder_has_pages(console, used):
    used.start()
    for number in range(205):
        used.wire.ok("PUT", f"/data/{number:03}")
    open_bucket(console, used)
    assert console.count("tbody tr") == 200
    console.click("Next page")
    console.await_text("First page")
    assert console.count("tbody tr") == 6


def test_names_and_contents_never_run(console, used):
    used.start()
    as_page = {"content-type": "text/html", "content-disposition": "inline"}
    for key in HOSTILE_KEYS:
        used.wire.ok("PUT", f"/data/{key}", SCRIPT, headers=as_page)
    used.wire.ok("PUT", "/data/<b>folder</b>/key")
    open_bucket(console, used)
    for key in HOSTILE_KEYS:
        assert key in console.text()
        assert download(console, key) == share(console, used, key) == SCRIPT
    assert console.count("main img, main svg, main b") == 0

    as_admin = used.wire.but(address=used.admin_address, service="console")
    link = as_admin.presign(
        "GET", f"/data/{HOSTILE_KEYS[1]}", {"response-content-type": "text/html"}
    )
    console.driver.get(f"http://{used.admin_address}/console/s3{link}")
    assert console.driver.title == "Talus"
    assert console.driver.execute_script("return sessionStorage.length") == 1


def test_a_bucket_is_deleted_only_after_its_name_is_typed(console, used):
    console.sign_in(used.start())
    console.click("Buckets")
    console.await_text("data root 1 1.0 MiB")
    console.click("Delete", beside="data")
    console.type("typed", "dat\n")
    assert console.count("dialog button:disabled") == 1
    assert used.wire.read("/data/key") == used.data
    console.type("typed", "a")
    console.click("Delete for good")
    console.await_text("There are no buckets yet")
    assert used.wire.call("GET", "/data").status == 404
    console.click("New bucket")
    console.type("bucket", "Not valid\n")
    console.await_text("A bucket name has 3 to 63")


def test_users_get_keys_and_lose_them(console, used):
    console.sign_in(used.start())
    console.click("Users")
    console.click("New user")
    console.type("name", "ann\n")
    access_key, secret_key = console.shown_values()
    console.click("Done")
    ann = used.wire.but(access_key=access_key, secret_key=secret_key)
    assert ann.call("GET", "/").status == 200
    console.click("Disable", beside="ann")
    console.await_text("ann Disabled")
    assert ann.call("GET", "/").status == 403
    console.click("Enable", beside="ann")
    console.await_text("ann Enabled")
    console.click("New keys", beside="ann")
    console.click("Make new keys")
    assert console.shown_values()[0] != access_key
    console.click("Done")
    assert ann.call("GET", "/").status == 200
    console.click("Drop old key", beside="ann")
    console.await_text("will stop working")
    console.click("Drop old key")
    wait_until(lambda: ann.call("GET", "/").status == 403, "the old key is refused")


def test_its_way_to_objects_admits_only_root_and_serves_only_downloads(used, rng):
    used.start().admin(
        "user", "create", "ann", "--access-key", "ann-key", "--secret-key", "ann's-secret"
    )
    used.admin("bucket", "allow", "data", "ann", "read-write")
    headers = {"content-type": "text/html", "content-encoding": "gzip", "x-amz-acl": "public-read"}
    used.wire.ok("PUT", "/data/page", SCRIPT + rng.randbytes(600 * KIB), headers=headers)
    root = used.wire.but(address=used.admin_address, service="console")
    ann = root.but(access_key="ann-key", secret_key="ann's-secret")
    targets = ["/data/page", ann.presign("GET", "/data/page"), root.presign("GET", "/data/page")]
    # With --domain, a link for S3 would name another object here.
    targets.append(root.but(service="s3").presign("GET", "/data/page"))
    replies = [root.send("GET", f"/console/s3{target}") for target in targets]
    assert [reply.status for reply in replies] == [403, 403, 200, 400]
    for reply in replies:
        assert reply.headers.get_all("Content-Type") == ["application/octet-stream"]
        assert reply.headers.get_all("Content-Disposition") == ["attachment"]
        assert reply.headers["Content-Security-Policy"].startswith("sandbox;")
    assert "script-src 'self';" in root.send("GET", "/").headers["Content-Security-Policy"]
