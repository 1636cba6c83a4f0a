"""Single sign-on with npm's oidc-provider, boto3 and aws-cli."""

import re
import sys

from access import DENIED
from authority import Authority
from federation import BAD_TOKEN, Federation, sign_on, start_with_sign_on
from node import ACCESS_KEY, ROOT, SECRET_KEY
from oidc import challenge_of, thumbprint_of
from trees import run_client


def current_clients():
    """Debian's aws-cli ignores an endpoint in the environment, and would call AWS."""
    assert sys.prefix != "/usr"
    return f"{sys.prefix}/bin"


def manual_blocks(name):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / name).read_text(), re.S)


def manual_block(word):
    return next(block for block in manual_blocks("single-sign-on.md") if word in block)


def test_its_tokens_work_across_rotations(node, real_provider):
    conditions = {"ForAnyValue:StringEquals": {"groups": "ann-team"}}
    federation = Federation(node, real_provider, conditions)
    first = real_provider.token("ann")
    assert federation.assume(first)["SubjectFromWebIdentityToken"] == "ann"
    assert federation.refusal(real_provider.token("bob"))[0] == DENIED

    real_provider.rotate(keep_old=True)
    federation.assume(real_provider.token("ann"))
    federation.assume(first)
    real_provider.rotate()
    federation.assume(real_provider.token("ann"))
    assert federation.refusal(first)[0] == BAD_TOKEN
    federation.iam.delete_open_id_connect_provider(OpenIDConnectProviderArn=federation.provider_arn)


def test_the_console_redeems_its_codes(new_node, real_provider):
    node = start_with_sign_on(new_node, real_provider, secret="s")
    federation = Federation(node, real_provider)
    assert sign_on(node)[1]["authorization_endpoint"] == f"{real_provider.url}/auth"
    verifier = "v" * 43
    pkce = {"code_challenge": challenge_of(verifier), "code_challenge_method": "S256"}

    def new_grant():
        code = real_provider.code("ann", nonce="once", **pkce)
        back = real_provider.client["redirect_uri"]
        return {"code": code, "code_verifier": verifier, "nonce": "once", "redirect_uri": back}

    grant = new_grant()
    token = sign_on(node, grant)[1]["id_token"]
    assert federation.assume(token)["SubjectFromWebIdentityToken"] == "ann"
    for refused in [grant, new_grant() | {"code_verifier": "w" * 43}]:
        assert "with the status 400" in sign_on(node, refused)[1]["message"]


def test_aws_cli_needs_only_a_token_file(node, real_provider, old, tmp_path):
    federation = Federation(node, real_provider)
    (tmp_path / "token").write_text(real_provider.token() + "\n")
    env = {
        "AWS_WEB_IDENTITY_TOKEN_FILE": str(tmp_path / "token"),
        "AWS_ROLE_ARN": federation.role_arn,
        "AWS_ENDPOINT_URL": node.url,
        "AWS_ENDPOINT_URL_STS": node.url,
        "AWS_DEFAULT_REGION": "us-east-1",
        "HOME": str(tmp_path),  # It caches the session there.
    }
    aws = f"{current_clients()}/aws"
    assert run_client(aws, "s3", "cp", f"s3:/{old}", "-", env=env) == "old"
    identity = run_client(aws, "sts", "get-caller-identity", env=env)
    assert f"assumed-role/{federation.role}/" in identity
    federation.iam.delete_open_id_connect_provider(OpenIDConnectProviderArn=federation.provider_arn)


def test_the_manuals_commands_make_a_user_and_roles(new_node):
    env = {
        "PATH": f"{current_clients()}:/usr/bin:/bin",
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_ENDPOINT_URL": new_node().start().url,
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    script = manual_block("create-role") + "".join(manual_blocks("iam.md"))
    output = run_client("bash", "-ec", script, env=env)
    assert "arn:aws:iam::000000000000:role/deploy" in output
    assert "arn:aws:sts::000000000000:assumed-role/reader/report" in output


def test_the_manuals_command_finds_a_thumbprint(new_provider, tmp_path):
    authority = Authority(tmp_path)
    address = new_provider(tls=authority.issue("server"), path="").name
    script = manual_block("s_client").replace("k8s.example.com:6443", address)
    assert "example.com" not in script
    output = run_client("bash", "-c", script)
    assert output.strip().lower() == thumbprint_of(authority.intermediate.chain)
