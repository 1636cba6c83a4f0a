"""`admin import iam` on exports that are written here: conflicts, second runs and bad files."""

import json
import zipfile

import pytest
from console_calls import call, own_key
from iam import Keys
from identities import command, is_allowed, policy_file, rule
from node import talus
from other_servers import s3_client
from wire import Wire

SECRET = "an-imported-secret"
READER = {"Version": "2012-10-17", "Statement": [rule("Allow", ["s3:GetObject"])]}
WRITER = {"Version": "2012-10-17", "Statement": [rule("Allow", ["s3:*"])]}
USER = {"secretKey": SECRET, "status": "enabled"}


def account(parent, claims=None, **fields):
    claims = {"parent": parent, "sa-policy": "inherited-policy"} | (claims or {})
    return {"parent": parent, "secretKey": SECRET, "status": "on", "claims": claims} | fields


def export(folder, **changes):
    """A file that is given as None is left out."""
    files = {
        "policies": {"team": READER},
        "users": {"app": USER},
        "groups": {"crew": {"status": "enabled", "members": ["app"]}},
        "svcaccts": {"app-key": account("app")},
        "user_mappings": {},
        "group_mappings": {"crew": {"policy": "team"}},
    }
    with zipfile.ZipFile(folder / "iam.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (files | changes).items():
            if content is not None:
                text = content if isinstance(content, str) else json.dumps(content)
                archive.writestr(f"iam-assets/{name}.json", text)
    return folder / "iam.zip"


@pytest.fixture
def store(new_node):
    made = new_node().start()
    made.wire.ok("PUT", "/data")
    made.wire.ok("PUT", "/data/key", b"x")
    return made


def rights(node, key, secret=SECRET):
    s3 = s3_client(node.url, key, secret)
    methods = {"r": s3.get_object, "w": s3.put_object}
    return "".join(n for n, each in methods.items() if is_allowed(each, Bucket="data", Key="key"))


def refused(report):
    return {row["name"]: row["reason"] for row in report["not_imported"]}


def test_a_whole_import_shows_no_secret_and_can_be_undone(store, tmp_path):
    result = store.admin("import", "iam", export(tmp_path))
    assert result.returncode == 0, result.stdout + result.stderr
    assert rights(store, "app") == rights(store, "app-key") == "r"
    shown = [store.admin(*words).stdout for words in [("user", "show", "app"), ("key", "list")]]
    assert all("app-key" in text for text in shown)
    assert SECRET not in "".join([*shown, result.stdout, result.stderr, store.log])
    store.stop()
    assert talus("fsck", "--data", store.folder).returncode == 0
    store.start()
    for kind, name in [("user", "app"), ("group", "crew"), ("policy", "team")]:
        command(store, kind, "delete", name)
    assert command(store, "key", "list") == {"keys": []}
    assert rights(store, "app-key") == ""


def test_a_user_of_talus_is_not_taken_over(store, tmp_path):
    command(store, "user", "create", "app", "--access-key", "app", "--secret-key", SECRET)
    report = command(store, "import", "iam", export(tmp_path), "--force", status=1)
    assert refused(report).keys() == {"app", "app-key"}
    assert rights(store, "app") == rights(store, "app-key") == ""


def test_a_policy_of_talus_is_not_given_to_the_imported(store, tmp_path):
    command(store, "policy", "put", "team", policy_file(tmp_path, rule("Allow", "s3:*")))
    report = command(store, "import", "iam", export(tmp_path), "--force", status=1)
    assert refused(report).keys() == {"team", "crew", "app", "app-key"}
    assert command(store, "user", "list") == {"users": []}


def test_only_force_replaces_what_an_import_brought(store, tmp_path):
    command(store, "import", "iam", export(tmp_path))
    command(store, "key", "disable", "app-key")
    report = command(store, "import", "iam", export(tmp_path), status=1)
    assert refused(report).keys() == {"app-key"}
    users = {"app": USER | {"secretKey": "another-secret"}}
    changed = export(tmp_path, policies={"team": WRITER}, users=users)
    assert "--force" in refused(command(store, "import", "iam", changed, status=1))["team"]
    assert (rights(store, "app"), rights(store, "app-key")) == ("r", "")
    command(store, "import", "iam", changed, "--force")
    assert rights(store, "app", "another-secret") == rights(store, "app-key") == "rw"
    assert rights(store, "app") == ""
    report = command(store, "import", "iam", export(tmp_path, svcaccts={}), "--force")
    assert [row["name"] for row in report["notes"]] == ["app-key"]


def test_a_users_own_keys_end_with_the_pair_that_an_import_replaces(store, tmp_path):
    command(store, "import", "iam", export(tmp_path))
    made = own_key(Keys(store, "app", SECRET)).keys[:2]
    changed = export(tmp_path, user_mappings={"app": {"policy": "team"}})
    assert command(store, "import", "iam", changed, "--force")["users"]["replaced"] == 1
    assert rights(store, *made) == "r"
    users = {"app": USER | {"secretKey": "another-secret"}}
    command(store, "import", "iam", export(tmp_path, users=users), "--force")
    assert (rights(store, *made), rights(store, "app-key")) == ("", "r")
    assert len(command(store, "key", "list")["keys"]) == 2


@pytest.mark.parametrize(
    "denied, status",
    [("admin:CreateServiceAccount", 403), ("admin:*", 403), ("admin:CreateUser", 200)],
)
def test_a_user_who_could_not_make_keys_at_minio_cannot_here(store, tmp_path, denied, status):
    statements = [*READER["Statement"], {"Effect": "Deny", "Action": [denied]}]
    policies = {"team": READER | {"Statement": statements}}
    command(store, "import", "iam", export(tmp_path, policies=policies))
    assert call(Keys(store, "app", SECRET), "CreateAccessKey").status == status
    assert rights(store, "app") == "r"


def test_force_does_not_widen_a_user_of_talus(store, tmp_path):
    command(store, "import", "iam", export(tmp_path))
    command(store, "user", "create", "own", "--access-key", "own", "--secret-key", SECRET)
    command(store, "group", "add", "crew", "own")
    wider_group = {
        "policies": {"team": READER, "all": WRITER},
        "group_mappings": {"crew": {"policy": "all"}},
    }
    for name, changes in {"team": {"policies": {"team": WRITER}}, "crew": wider_group}.items():
        report = command(store, "import", "iam", export(tmp_path, **changes), "--force", status=1)
        assert "rights of own" in refused(report)[name]
    assert rights(store, "own") == "r"


def test_all_that_cannot_come_is_named(store, tmp_path):
    odd_secret = "with spaces, é and " + "x" * 300
    users = {name: USER for name in ["app", "root", "a b/c", store.wire.access_key]}
    users |= {"short": USER | {"secretKey": "short"}, "_odd": USER | {"secretKey": odd_secret}}
    accounts = {
        "expired": account("app", expiration="2001-01-01T00:00:00Z"),
        "endless": account("app", expiration="0001-01-01T00:00:00Z"),
        "of-ldap": account("uid=x", {"ldapUser": "uid=x"}),
        "of-nobody": account("gone"),
        "lacks-policy": account("app", {"sa-policy": "embedded-policy"}),
        "empty-policy": account(
            "app", {"sa-policy": "embedded-policy"}, sessionPolicy={"Statement": None}
        ),
    }
    path = export(
        tmp_path,
        users=users,
        svcaccts=accounts,
        policies={"team": READER, "broken": {"Statement": [{"Effect": "Maybe"}]}},
        user_mappings={"_odd": {"policy": "team,deleted"}},
        stsuser_mappings={"uid=x": {"policy": "team"}},
        future={"a": 1},
    )
    assert refused(command(store, "import", "iam", path, status=1)).keys() == {
        *["root", "a b/c", store.wire.access_key, "short", "broken", "uid=x", "future.json"],
        *["of-ldap", "of-nobody", "lacks-policy"],
    }
    assert rights(store, "_odd", odd_secret) == rights(store, "endless") == "r"
    assert rights(store, "expired") == rights(store, "empty-policy") == ""


@pytest.mark.parametrize("others, narrowed", [([], ["team"]), (["s3:ListBucket"], [])])
def test_the_lost_right_to_head_a_bucket_is_named(store, tmp_path, others, narrowed):
    policy = READER | {"Statement": [rule("Allow", ["s3:HeadBucket", *others])]}
    path = export(tmp_path, policies={"team": policy})
    report = command(store, "import", "iam", path, status=len(narrowed))
    assert [row["name"] for row in report["narrowed"]] == narrowed


def test_a_deny_of_tagging_and_a_test_of_tls_are_named(store, tmp_path):
    insecure = {"Condition": {"Bool": {"aws:SecureTransport": "false"}}}
    statements = [rule("Deny", ["s3:PutObjectTagging"]) | insecure]
    path = export(tmp_path, policies={"team": READER | {"Statement": statements}})
    report = command(store, "import", "iam", path, status=1)
    assert "a write with tags" in str(report["narrowed"])
    assert "aws:SecureTransport" in str(report["notes"])


@pytest.mark.parametrize(
    "action, method, path, parameter",
    [
        ("s3:PutReplicationConfiguration", "DELETE", "/data", "replication"),
        ("s3:ReplicateObject", "POST", "/data/key", "talus-offer"),
        ("s3:ReplicateDelete", "POST", "/data/key", "talus-marker"),
        ("s3:ReplicateTags", "POST", "/data/key", "talus-tags"),
    ],
)
def test_a_right_to_replicate_comes_along(store, tmp_path, action, method, path, parameter):
    """A request that is let in may still fail, since it describes no replica."""
    app = Wire(store.wire.address, "app", SECRET)
    plain = ["s3:PutObject", "s3:DeleteObject", "s3:PutObjectTagging"]
    for actions in [plain, [*plain, action]]:
        policy = READER | {"Statement": [rule("Allow", actions)]}
        command(store, "import", "iam", export(tmp_path, policies={"team": policy}), "--force")
        status = app.call(method, path, b"", {parameter: ""}).status
        assert status < 500 and (status != 403) == (action in actions)


@pytest.mark.parametrize(
    "changes, complaint",
    [
        ({"group_mappings": None}, "no JSON object in iam-assets/group_mappings.json"),
        ({"users": '{"app": {"secretKey": "%s' % SECRET}, "users.json in the export is not JSON"),
        ({"groups": {"crew": {"status": "enabled", "members": "app"}}}, "entry 1 of groups.json"),
    ],
)
def test_a_damaged_export_changes_nothing(node, tmp_path, changes, complaint):
    before = command(node, "policy", "list")
    result = node.admin("import", "iam", export(tmp_path, **changes))
    assert result.returncode == 1 and complaint in result.stderr and SECRET not in result.stderr
    assert command(node, "policy", "list") == before


def test_another_file_is_refused(node, tmp_path):
    result = node.admin("import", "iam", policy_file(tmp_path))
    assert result.returncode == 1 and "not the zip" in result.stderr


def test_format_1_refuses_identities(new_node, tmp_path):
    held = new_node("--hold-format").start()
    command(held, "user", "create", "ann", "--can-create-buckets", "--access-key", "ann-key")
    for words in [
        ["import", "iam", export(tmp_path)],
        ["group", "create", "crew"],
        ["policy", "put", "p", policy_file(tmp_path, rule("Allow", "s3:*")), "--user", "ann"],
        ["key", "add", "ann"],
        ["key", "disable", "ann-key"],
        ["user", "confine", "ann"],
    ]:
        result = held.admin(*words)
        assert result.returncode == 1 and "format 2" in result.stderr, result.stderr
