"""What the console's way to S3 and IAM lets an ordinary user do. No browser is needed."""

import pytest
from access import statement
from console_calls import call, own_key, send, signer, values
from iam import Keys, allow, deny, document, fresh, new_account, operators_user, trusts
from identities import command
from trail import entries, fields

pytestmark = pytest.mark.xdist_group("console-access")

PAGE = b"<script>document.title = 'ran'</script>"


def keys_by(user, *words):
    made = command(user.node, *words)
    return Keys(user.node, made["access_key"], made["secret_key"], name=user.name)


def works(user):
    return send(user, "GET", "/").status == 200


def test_a_user_has_only_its_own_rights(node):
    root, user = Keys(node), operators_user(node)
    granted, closed = root.new_bucket(), root.new_bucket()
    node.admin("bucket", "allow", granted, user.name, "read-only")
    assert send(user, "GET", f"/{granted}/key").body == b"old"
    assert send(user, "PUT", f"/{granted}/key", b"new").status == 403
    assert send(user, "GET", f"/{closed}/key").status == 403
    assert send(user, "PUT", f"/{fresh()}").status == 403
    assert values(send(user, "GET", "/"), "Name") == [granted]
    assert call(user, "ListUsers").status == 403
    assert signer(user, "talus").call("GET", "/admin/users").status == 403


def test_it_takes_no_link_for_s3_and_serves_only_downloads(node, rng):
    bucket, user = Keys(node).new_bucket(), operators_user(node)
    path = f"/{bucket}/page"
    node.admin("bucket", "allow", bucket, user.name, "read-write")
    headers = {"content-type": "text/html", "content-encoding": "gzip", "x-amz-acl": "public-read"}
    node.wire.ok("PUT", path, PAGE + rng.randbytes(600_000), headers=headers)
    wire = signer(user, "console")
    inline = {"response-content-type": "text/html", "response-content-disposition": "inline"}
    for target, status in [
        (path, 403),
        (signer(operators_user(node), "console").presign("GET", f"/{bucket}/key"), 403),
        (wire.presign("GET", path), 200),
        (wire.presign("GET", path, inline), 200),
        # With --domain, a link for S3 would name another object here.
        (signer(user, "s3").presign("GET", path), 400),
        (signer(Keys(node), "s3").presign("GET", path), 400),
    ]:
        reply = wire.send("GET", f"/console/s3{target}")
        assert reply.status == status, target
        assert reply.headers.get_all("Content-Type") == ["application/octet-stream"]
        [disposition] = reply.headers.get_all("Content-Disposition")
        assert disposition.startswith("attachment")
        assert reply.headers["Content-Security-Policy"].startswith("sandbox;")
    assert "script-src 'self';" in wire.send("GET", "/").headers["Content-Security-Policy"]


@pytest.mark.parametrize("maker", ["operator", "iam", "account"])
def test_a_user_manages_its_own_keys_only_in_the_console(node, maker):
    if maker == "operator":
        user = operators_user(node)
    else:
        user = (Keys(node) if maker == "iam" else new_account(node)).new_user()
    made = own_key(user)
    assert made.sts.get_caller_identity()["Arn"] == user.arn
    assert "own" in values(call(made, "ListAccessKeys"), "Kind")
    for action in [user.iam.create_access_key, user.iam.list_access_keys]:
        with pytest.raises(user.iam.exceptions.ClientError, match="AccessDenied"):
            action()
    assert call(user, "DeleteAccessKey", AccessKeyId=made.access_key).status == 200
    assert values(call(user, "ListAccessKeys"), "AccessKeyId") == [user.access_key]


def test_it_reaches_no_other_users_keys_and_none_that_the_operator_holds(node):
    user, other = operators_user(node), operators_user(node)
    disabled, foreign = own_key(user), own_key(other)
    node.admin("key", "disable", disabled.access_key)
    for action, parameters, status in [
        ("CreateAccessKey", {"UserName": other.name}, 403),
        ("ListAccessKeys", {"UserName": other.name}, 403),
        ("DeleteAccessKey", {"UserName": other.name, "AccessKeyId": foreign.access_key}, 403),
        ("DeleteAccessKey", {"AccessKeyId": foreign.access_key}, 404),
        ("DeleteAccessKey", {"AccessKeyId": user.access_key}, 403),
        ("DeleteAccessKey", {"AccessKeyId": disabled.access_key}, 403),
        ("UpdateAccessKey", {"AccessKeyId": disabled.access_key, "Status": "Active"}, 403),
    ]:
        assert call(user, action, **parameters).status == status, (action, parameters)
    assert [works(each) for each in [user, foreign, disabled]] == [True, True, False]


def test_a_limited_caller_gets_no_key(node, tmp_path):
    root, user = Keys(node), operators_user(node)
    (tmp_path / "all.json").write_text(document(allow("*")))
    holder = new_account(node)
    member = holder.new_user()
    root.give(holder.name, deny("iam:CreateAccessKey"))
    for limited in [
        keys_by(user, "key", "add", user.name, "--expires", "2099-01-01T00:00:00Z"),
        keys_by(user, "key", "add", user.name, "--policy", tmp_path / "all.json"),
        user.session_of(user.sts.get_session_token()),
        root.new_user(deny("iam:CreateAccessKey")),
        root.new_user(PermissionsBoundary=root.new_policy(allow("s3:*"))),
        member,
    ]:
        assert values(call(limited, "CreateAccessKey"), "Code") == ["AccessDenied"]


def test_own_keys_end_with_the_pair_that_they_were_made_under(node):
    first = operators_user(node)
    name = first.name
    added, early = keys_by(first, "key", "add", name), own_key(first)
    second = keys_by(first, "user", "rotate", name, "--keep-old")
    late = own_key(second)
    for ending in [first, early]:
        assert works(ending)
        assert b"is being replaced" in call(ending, "CreateAccessKey").body
    node.admin("user", "drop-old-key", name)
    assert [works(each) for each in [first, early, late]] == [False, False, True]

    grandchild = own_key(late)
    pair = ["--access-key", second.keys[0], "--secret-key", second.keys[1]]
    node.admin("user", "rotate", name, *pair)
    assert works(late), "a rotation that is repeated changes nothing"
    node.admin("user", "rotate", name)
    assert [works(each) for each in [late, grandchild, added]] == [False, False, True]
    assert len(command(node, "user", "show", name)["keys"]) == 2


def test_a_change_is_logged_and_the_trail_names_the_session(node):
    root, user = Keys(node), operators_user(node)
    own_key(user)
    node.await_log(f"iam: CreateAccessKey by {user.name} from 127.0.0.1: status 200")
    bucket = root.new_bucket()
    session = user.assume(root.new_role(trusts(user.arn), allow("s3:*")))
    assert send(session, "DELETE", f"/{bucket}/key").status == 204
    [*_, (origin,)] = fields(entries(node, "--bucket", bucket), "session")
    assert origin.startswith(f"job of {user.name}#")


@pytest.mark.parametrize("obstacle", ["block", "ownership"])
def test_an_object_is_marked_public_while_its_acl_counts(node, obstacle):
    root = Keys(node)
    bucket = root.new_bucket()
    root.s3.put_object(Bucket=bucket, Key="open", ACL="public-read")

    def marks():
        listed = send(root, "GET", f"/{bucket}")
        heads = [send(root, "HEAD", f"/{bucket}/{key}") for key in ["key", "open"]]
        return values(listed, "IsPublic"), [head.headers.get("x-talus-public") for head in heads]

    assert marks() == (["true"], [None, "true"])
    assert values(node.wire.ok("GET", f"/{bucket}"), "IsPublic") == []
    if obstacle == "block":
        block = {"IgnorePublicAcls": True}
        root.s3.put_public_access_block(Bucket=bucket, PublicAccessBlockConfiguration=block)
    else:
        controls = {"Rules": [{"ObjectOwnership": "BucketOwnerEnforced"}]}
        root.s3.put_bucket_ownership_controls(Bucket=bucket, OwnershipControls=controls)
    assert marks() == ([], [None, None])


def test_a_policy_that_a_block_holds_back_is_not_marked_public(node):
    root = Keys(node)
    bucket, user = root.new_bucket(), root.new_user(allow("s3:*"))
    public = document(statement("Allow", "s3:GetObject", f"{bucket}/*"))
    root.s3.put_bucket_policy(Bucket=bucket, Policy=public)

    def marks():
        listed = send(user, "GET", "/", query={"prefix": bucket})
        asked = send(user, "GET", f"/{bucket}", query={"policyStatus": ""})
        return values(listed, "IsPublic") + values(asked, "IsPublic")

    assert marks() == ["true", "true"]
    block = {"RestrictPublicBuckets": True}
    root.s3.put_public_access_block(Bucket=bucket, PublicAccessBlockConfiguration=block)
    assert marks() == ["false", "false"]
    assert root.s3.get_bucket_policy_status(Bucket=bucket)["PolicyStatus"]["IsPublic"]
