"""What the website listener answers."""

import json
import os
import shutil
import subprocess

import pytest
from access import DENIED, statement
from authority import Authority
from nginx import BEHIND_PROXY, CLIENT_HOST, RemoteWire
from node import ACCESS_KEY, FAST_GC, MIB, ROOT_KEYS, SECRET_KEY, Node, talus, wait_until
from sealing import MINE
from tamper import Rows
from websites import INDEX, INDEX_XML, WEBSITE_FLAGS, WITH_ERRORS, Site, website_address

MOVED = "x-amz-website-redirect-location"
MISSING = (404, "NoSuchKey")


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    env = ROOT_KEYS | {"TALUS_MASTER_KEY": "ab" * 32}
    flags = [*WEBSITE_FLAGS, *BEHIND_PROXY, "--log-requests"]
    made = Node(tmp_path_factory.mktemp("sites"), flags, env).start()
    yield made
    made.stop()
    shutil.rmtree(made.folder)


@pytest.fixture
def site(node, s3, bucket):
    return Site(node, s3, bucket)


def route(site, *rules):
    named = [{"Redirect": then} | ({"Condition": when} if when else {}) for when, then in rules]
    site.configure(WITH_ERRORS | {"RoutingRules": named})


def test_aws_cli_makes_a_site(node, site):
    site.s3.delete_bucket_website(Bucket=site.bucket)
    assert site.error("/") == (404, "NoSuchWebsiteConfiguration")
    keys = {"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
    command = ["aws", "--endpoint-url", node.url, "--region", "us-east-1", "s3", "website"]
    command += [f"s3://{site.bucket}/", "--index-document", "home", "--error-document", "oops"]
    subprocess.run(command, env=os.environ | keys, check=True)
    site.put("home")
    site.put("oops")
    assert [site.get("/"), site.get("/other")] == [(200, "home"), (403, "oops")]


def test_a_folder_is_its_index(site):
    for key in ["index.html", "a b/é/index.html", "both", "both/index.html", "bare/page"]:
        site.put(key)
    assert site.get("/") == (200, "index.html")
    assert site.get("/a+b/%C3%A9/") == (200, "a b/é/index.html")
    assert site.get("/a%20b/%C3%A9") == (302, "/a%20b/%C3%A9/")
    assert site.get("/a%20b/%C3%A9?z=1&a=%zz") == (302, "/a%20b/%C3%A9/?z=1&a=%zz")
    assert site.get("/both") == (200, "both")
    assert [site.error("/bare"), site.error("/bare/")] == [DENIED, DENIED]
    site.let_list()
    assert [site.error("/bare"), site.error("/bare/")] == [MISSING, MISSING]
    assert site.error("/" + "k" * 1024) == MISSING
    assert site.error("/" + "k" * 1025) == (400, "KeyTooLongError")


def test_the_bucket_is_the_host_or_its_first_label(node, s3, site):
    site.put("index.html", b"label")
    for host in [site.bucket, f"{site.bucket.upper()}.Example.:80", f"{site.bucket}.a.b:1"]:
        assert site.get("/", {"host": host}) == (200, "label")
    s3.create_bucket(Bucket=site.host)
    Site(node, s3, site.host).put("index.html", b"whole")
    assert site.get("/", {"host": f"{site.host}.:80"}) == (200, "whole")
    for host in ["nobody.test", "127.0.0.1", "[::1]:80", "."]:
        assert site.error("/", {"host": host}) == (404, "NoSuchBucket")
    for host in ["", f"{site.bucket}.a@b.test", f"{site.bucket}.a/<b>", f"{site.bucket}.a\\b"]:
        assert site.error("/", {"host": host}) == (400, "BadRequest")


def test_ranges_conditions_and_head(site, rng):
    site.configure(WITH_ERRORS)
    site.put("error.html")
    data = rng.randbytes(3 * MIB)
    headers = {"content-type": "text/html", "cache-control": "max-age=5"}
    etag = site.put("index.html", data, headers).headers["etag"]
    whole = site.visit("/")
    assert (whole.body, {name: whole.headers[name] for name in headers}) == (data, headers)
    part = site.visit("/", {"range": "bytes=5-9"})
    assert (part.status, part.body) == (206, data[5:10])
    assert site.get("/", {"if-none-match": etag}) == (304, "")
    assert site.get("/", {"if-modified-since": whole.headers["last-modified"]}) == (304, "")
    assert site.error("/", {"if-match": '"other"'}) == (412, "PreconditionFailed")
    outside = site.visit("/", {"range": f"bytes={len(data)}-"})
    assert (outside.status, outside.headers["content-range"]) == (416, f"bytes */{len(data)}")
    assert outside.headers.get_all("content-type") == ["text/html; charset=utf-8"]
    for target, status, size in [("/", 200, len(data)), ("/other", 403, len("error.html"))]:
        head = site.visit(target, method="HEAD")
        assert (head.status, head.headers["content-length"]) == (status, str(size))


def test_the_error_document_is_sent_whole_with_the_errors_status(site, rng):
    site.configure(WITH_ERRORS)
    data = rng.randbytes(MIB)
    etag = site.put("error.html", data, {"content-type": "text/x-oops"}).headers["etag"]
    site.put("private")
    site.let_list()
    asked = {"range": "bytes=0-1", "if-none-match": etag}
    for target, error in [("/other", MISSING), ("/private", DENIED)]:
        reply = site.visit(target, asked)
        assert (reply.status, reply.headers["x-amz-error-code"]) == error
        assert (reply.headers["content-type"], reply.body) == ("text/x-oops", data)
    site.put("error.html", headers={MOVED: "/elsewhere"})
    assert site.get("/other") == (301, "/elsewhere")


def test_what_is_private_cannot_be_told_from_what_is_missing(site):
    site.configure(INDEX | {"ErrorDocument": {"Key": "private-error"}})
    site.open(statement("Allow", "s3:GetObject", f"{site.bucket}/private-open/*"))
    site.put("private-open/index.html")

    def look(target):
        reply = site.visit(target)
        page = reply.body.decode().replace(reply.headers["x-amz-request-id"], "")
        return reply.status, sorted(reply.headers), page

    targets = ["/private", "/private/", "/private-moved", "/private-open", "/other"]
    before = [look(target) for target in targets]
    for key in ["private", "private/index.html", "private-error", "private-open"]:
        site.put(key)
    site.put("private-moved", headers={MOVED: "/secret"})
    assert [look(target) for target in targets] == before
    assert [status for status, *_ in before] == [403, 403, 403, 302, 403]


def test_signatures_and_parameters_count_for_nothing(site):
    site.s3.put_bucket_versioning(Bucket=site.bucket, VersioningConfiguration={"Status": "Enabled"})
    old = site.put("page", b"old").headers["x-amz-version-id"]
    site.put("page", b"new", {"content-type": "text/plain"})
    site.put("private")
    signer = site.wire.but(address=site.host)
    assert site.error(signer.presign("GET", "/private")) == DENIED
    assert site.error(*signer.sign("GET", "/private")[:2]) == DENIED
    queries = [f"versionId={old}", "response-content-type=text/html", "acl", "partNumber=9"]
    for query in [*queries, "a=1&a=2", "100%", "X-Amz-Signature=bad"]:
        reply = site.visit(f"/page?{query}", {"authorization": "bad", "x-amz-copy-source": "a/b"})
        assert (reply.headers["content-type"], reply.body) == ("text/plain", b"new")
    site.wire.ok("DELETE", f"/{site.bucket}/page")
    site.let_list()
    assert site.error("/page") == MISSING
    assert site.error("/?list-type=2") == MISSING


def test_acls_and_the_public_access_block_count(site):
    site.s3.delete_bucket_policy(Bucket=site.bucket)
    site.put("open", headers={"x-amz-acl": "public-read"})
    site.put("members", headers={"x-amz-acl": "authenticated-read"})
    assert (site.get("/open"), site.error("/members")) == ((200, "open"), DENIED)
    block = {"IgnorePublicAcls": True}
    site.s3.put_public_access_block(Bucket=site.bucket, PublicAccessBlockConfiguration=block)
    assert site.error("/open") == DENIED


def test_only_the_servers_own_encryption_is_served(site):
    site.put("master", headers={"x-amz-server-side-encryption": "AES256"})
    site.put("customer", headers=MINE.write)
    assert site.get("/master") == (200, "master")
    assert site.error("/customer") == site.error("/customer", MINE.read) == (400, "InvalidRequest")
    site.put("moved", headers=MINE.write | {MOVED: "/secret"})
    assert site.error("/moved") == (400, "InvalidRequest")


def test_rules_redirect(site):
    here = f"https://{site.host}"
    route(
        site,
        ({"KeyPrefixEquals": "v1/"}, {"ReplaceKeyPrefixWith": "v 2/"}),
        ({"KeyPrefixEquals": "v"}, {"ReplaceKeyWith": "gone?why=old", "HttpRedirectCode": "307"}),
        ({"KeyPrefixEquals": "far/"}, {"HostName": "far.test:8", "Protocol": "http"}),
        (
            {"KeyPrefixEquals": "app/", "HttpErrorCodeReturnedEquals": "403"},
            {"ReplaceKeyPrefixWith": "#!/"},
        ),
        ({"HttpErrorCodeReturnedEquals": "404"}, {"ReplaceKeyPrefixWith": "lost/"}),
    )
    for key in ["v1/page", "app/page", "app/folder/index.html", "error.html"]:
        site.put(key)
    assert site.get("/v1/page?b=1&a") == (301, f"{here}/v%202/page?b=1&a")
    assert site.get("/v1/") == (301, f"{here}/v%202/")
    assert site.get("/v0?a") == (307, f"{here}/gone?why=old")
    assert site.get("/far/a+b%2B") == (301, "http://far.test:8/far/a+b%2B")
    assert site.get("/app/page") == (200, "app/page")
    assert site.get("/app/folder") == (302, "/app/folder/")
    assert site.get("/app/other/") == (301, f"{here}/#!/other/")
    assert site.get("/other") == (403, "error.html")
    site.let_list()
    assert site.get("/app/other") == (301, f"{here}/lost/app/other")
    site.configure({"RedirectAllRequestsTo": {"HostName": "new.test"}})
    assert site.get("/app/page?a=b") == (301, "https://new.test/app/page?a=b")
    assert site.get("/") == (301, "https://new.test/")


@pytest.mark.parametrize(
    "target, location",
    [
        ("/new?a=%20#b", "/new?a=%20#b"),
        ("http://far.test/é a", "http://far.test/%C3%A9%20a"),
        ("//far.test", "/%2Ffar.test"),
        ("/\\far.test", "/%5Cfar.test"),
        ("/\t/far.test", "/%09/far.test"),
    ],
)
def test_an_object_redirects(site, target, location):
    site.put("page/index.html", headers={MOVED: target})
    reply = site.visit("/page/")
    assert (reply.status, reply.headers["location"], reply.body) == (301, location, b"")


def test_a_path_cannot_choose_the_host_or_add_a_header(site):
    for key in ["/far.test", "\\far.test", "a\r\nSet-Cookie: b"]:
        site.put(f"{key}/index.html", b"index")
    assert site.get("//far.test") == (302, "/%2Ffar.test/")
    assert site.get("/%2Ffar.test/") == (200, "index")
    assert site.get("/\\far.test") == (302, "/%5Cfar.test/")
    assert site.get("/a%0D%0ASet-Cookie:%20b") == (302, "/a%0D%0ASet-Cookie%3A%20b/")
    route(site, ({"KeyPrefixEquals": "old"}, {"ReplaceKeyPrefixWith": ""}))
    assert site.get("/old@far.test%0A%3F") == (301, f"https://{site.host}/%40far.test%0A%3F")


def test_an_error_page_shows_a_key_as_text(site):
    site.let_list()
    status, page = site.get("/%3Cscript%3E&")
    assert (status, "<li>Key: &lt;script&gt;&amp;</li>" in page) == (404, True)
    assert "<li>Code: NoSuchKey</li>" in page and "<script" not in page
    assert site.error("/%ff") == (400, "InvalidURI")


@pytest.mark.parametrize("method", ["PUT", "POST", "DELETE", "PATCH"])
def test_other_methods_are_refused(site, method):
    site.put("page")
    site.open(statement("Allow", "s3:*", f"{site.bucket}/*"))
    reply = site.visit("/page", method=method, body=b"new")
    assert (reply.status, reply.headers["allow"]) == (405, "GET, HEAD, OPTIONS")
    assert site.get("/page") == (200, "page")


def test_cors_rules_apply(site):
    site.put("page")
    rule = {"AllowedOrigins": ["https://app.test"], "AllowedMethods": ["GET"]}
    site.s3.put_bucket_cors(Bucket=site.bucket, CORSConfiguration={"CORSRules": [rule]})
    asked = {"origin": "https://app.test", "access-control-request-method": "GET"}
    cases = [("GET", "/page", 200), ("GET", "/other", 403), ("OPTIONS", "/", 200)]
    for method, target, status in cases:
        reply = site.visit(target, asked, method)
        allowed = reply.headers.get_all("access-control-allow-origin")
        assert (reply.status, allowed) == (status, ["https://app.test"])
    assert site.visit("/", asked | {"origin": "https://other.test"}, "OPTIONS").status == 403


def test_only_a_trusted_proxy_names_the_visitor(site):
    site.put("page")
    site.open(condition={"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}})
    office = {"x-forwarded-for": "192.0.2.1"}
    assert (site.get("/page", office), site.error("/page")) == ((200, "page"), DENIED)
    site.visitor = RemoteWire(**vars(site.visitor))
    assert site.error("/page", office) == DENIED
    route(site, (None, {"HostName": "new.test"}))
    assert site.get("/page") == (301, "http://new.test/page")


def test_visits_are_counted_and_logged(node, site):
    name = 'talus_s3_requests_total{operation="Website",status="308"}'
    route(site, (None, {"HttpRedirectCode": "308"}))
    site.visitor = RemoteWire(**vars(site.visitor))
    assert site.visit("/page?secret").status == 308
    wait_until(lambda: node.metrics().get(name) == 1, "the visit is counted")
    node.await_log(f"website: GET {site.bucket}/page from {CLIENT_HOST}: status 308")


def test_the_console_is_told_the_address(node, new_node):
    def told(by):
        return json.loads(by.admin_wire.send("GET", "/console/settings").body)["website_url"]

    assert (told(node), told(new_node().start())) == (f"http://{website_address(node)}", None)


def test_a_site_has_tls_if_s3_has(new_node, tmp_path):
    authority = Authority(tmp_path)
    (tmp_path / "chain.pem").write_bytes(authority.issue("node").chain)
    flags = ["--tls-cert", tmp_path / "chain.pem", "--tls-key", tmp_path / "node.key"]
    node = new_node(*WEBSITE_FLAGS, *flags).start()
    wire = RemoteWire(**vars(node.wire), context=authority.context())
    wire.ok("PUT", "/data")
    wire.ok("PUT", "/data", INDEX_XML, {"website": ""})
    wire.ok("PUT", "/data/index.html", b"index", headers={"x-amz-acl": "public-read"})
    visitor = wire.but(address=website_address(node))
    assert visitor.send("GET", "/", {"host": "data"}).body == b"index"


def test_a_damaged_configuration_is_found_by_fsck_and_serves_nothing(new_node):
    node = new_node(*WEBSITE_FLAGS).start()
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data", INDEX_XML, {"website": ""})
    node.stop()
    assert talus("fsck", "--data", node.folder).returncode == 0
    # It then counts one rule, and has none.
    damage = (b".html\x00\x00", b".html\x00\x01")
    Rows(node.folder).change(b"!s3|bucket|doc|", b"data", lambda value: value.replace(*damage))
    result = talus("fsck", "--data", node.folder)
    assert (result.returncode, "website's configuration" in result.stdout) == (3, True)
    visitor = node.start().wire.but(address=website_address(node))
    assert visitor.send("GET", "/", {"host": "data"}).status == 500


def test_a_deleted_site_leaves_nothing(new_node):
    node = new_node(*FAST_GC).start()
    node.wire.ok("PUT", "/data")
    node.wire.ok("PUT", "/data", INDEX_XML, {"website": ""})
    node.wire.ok("DELETE", "/data")
    node.assert_ends_empty()
