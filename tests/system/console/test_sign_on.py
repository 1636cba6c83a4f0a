"""Signing in to the console through an OpenID provider."""

import base64
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from federation import Federation, sign_on, start_with_sign_on
from iam import Keys, fresh
from node import talus
from oidc import CLIENT_ID, challenge_of

pytestmark = pytest.mark.xdist_group("console-sign-on")

VERIFIER = "v" * 43
BACK = "http://127.0.0.1:1/"


@pytest.fixture
def federation(new_node, provider):
    conditions = {"ForAnyValue:StringEquals": {"groups": "staff"}}
    provider.person = {"sub": "7", "preferred_username": "Zoë <b>", "groups": ["staff"]}
    return Federation(start_with_sign_on(new_node, provider, "s:é"), provider, conditions)


def use_sign_on(console, node, place=""):
    console.driver.get("about:blank")
    console.driver.get(f"http://{node.admin_address}/#{place}")
    console.click("Use single sign-on")


def new_grant(provider):
    code = fresh()
    pkce = {"code_challenge_method": "S256", "code_challenge": challenge_of(VERIFIER)}
    provider.codes[code] = pkce | {"redirect_uri": BACK, "nonce": "once"}
    return {"code": code, "code_verifier": VERIFIER, "redirect_uri": BACK, "nonce": "once"}


def test_a_person_with_one_role_gets_it_and_keys_for_tools(each_console, federation):
    console, node = each_console, federation.node
    bucket = Keys(node).new_bucket()
    use_sign_on(console, node, "page=keys")
    console.await_text(f"Zoë <b> as {federation.role}")
    assert console.driver.current_url == f"http://{node.admin_address}/#page=keys"
    console.click("Show temporary keys")
    *keys, endpoint = console.shown_values()
    assert endpoint == node.url
    assert Keys(node, *keys).reads(bucket)
    assert not Keys(node, *keys).writes(bucket)
    assert console.driver.execute_script("return Object.keys(sessionStorage)") == ["talus-session"]


def test_a_person_chooses_among_the_roles_that_trust_it(console, federation):
    for name, group in [("editors", "staff"), ("owners", "board")]:
        trust = federation.trust_policy({"ForAnyValue:StringEquals": {"groups": group}})
        federation.iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)
    use_sign_on(console, federation.node)
    console.await_text(f"Choose a role editors {federation.role}")
    assert console.fits_a_phone()
    console.click("editors")
    console.await_text("as editors")


def test_a_sign_on_that_fails_says_why(console, federation, provider):
    for person, way_back, words in [
        ({}, {"state": "another"}, "was not begun in this tab"),
        ({}, {"code": None, "error": "access_denied"}, "has not signed you in: access_denied"),
        ({}, {"code": "unknown"}, "with the status 400"),
        ({"nonce": "another"}, {}, "nonce is not that of this sign-in"),
        ({"sub": "bob"}, {}, "knows you as bob, but no role trusts you"),
    ]:
        provider.person, provider.way_back = person, way_back
        use_sign_on(console, federation.node)
        console.await_text(words)
        assert "?" not in console.driver.current_url
        assert console.driver.execute_script("return sessionStorage.length") == 0


@pytest.mark.parametrize("method", ["basic", "post", "none"])
def test_the_secret_goes_as_the_provider_takes_it(new_node, provider, method):
    if method == "post":
        provider.configuration["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
    node = start_with_sign_on(new_node, provider, None if method == "none" else "s:é")
    Federation(node, provider)
    assert sign_on(node, new_grant(provider))[0] == 200
    [(form, authorization)] = provider.grants
    basic = "Basic " + base64.b64encode(b"talus:s%3A%C3%A9").decode()
    expected = {
        "basic": (basic, None, None),
        "post": (None, CLIENT_ID, "s:é"),
        "none": (None, CLIENT_ID, None),
    }
    assert (authorization, form.get("client_id"), form.get("client_secret")) == expected[method]
    assert "s:é" not in node.log


def test_the_node_bounds_what_a_stranger_can_ask(federation, provider):
    node = federation.node
    for change in [{"issuer": BACK}, {"code_verifier": ""}, {"nonce": ""}, {"code": "c" * 5000}]:
        assert sign_on(node, new_grant(provider) | change)[0] == 400
    assert [sign_on(node)[0] for _ in range(20)] == [200] * 20
    assert (provider.requests, provider.grants) == ([provider.configuration_path], [])

    federation.iam.add_client_id_to_open_id_connect_provider(
        OpenIDConnectProviderArn=federation.provider_arn, ClientID="other"
    )
    provider.person = {"aud": "other"}
    assert sign_on(node, new_grant(provider))[1]["code"] == "InvalidIdentityToken"
    provider.answers["/token"] = (307, {"Location": f"{provider.origin}/elsewhere"}, b"")
    assert "with the status 307" in sign_on(node, new_grant(provider))[1]["message"]
    federation.iam.delete_open_id_connect_provider(OpenIDConnectProviderArn=federation.provider_arn)
    assert "has not registered the provider" in sign_on(node)[1]["message"]


def test_a_provider_that_hangs_holds_few_requests(federation, provider):
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(16) as pool:
        provider.configuration["token_endpoint"] = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        silent.settimeout(30)
        waiting = [pool.submit(sign_on, federation.node, new_grant(provider)) for _ in range(16)]
        held = [silent.accept()[0] for _ in waiting]
        assert sign_on(federation.node)[0] == 503
        for connection in held:
            connection.close()
        assert {each.result()[1]["code"] for each in waiting} == {"IDPCommunicationError"}
    assert sign_on(federation.node)[0] == 200


def test_roles_are_listed_only_by_the_console_and_for_its_provider(federation, new_provider):
    node, other = federation.node, new_provider()
    Federation(node, other)
    headers = {"content-type": "application/x-www-form-urlencoded"}

    def listed(wire, path, token):
        body = f"Action=ListRolesForWebIdentity&WebIdentityToken={token}".encode()
        return wire.send("POST", path, headers, body)

    token = federation.provider.token({"groups": ["staff"]})
    assert federation.role_arn.encode() in listed(node.admin_wire, "/console/s3/", token).body
    assert listed(node.wire, "/", token).status == 403
    assert listed(node.admin_wire, "/console/s3/", token[:-8] + "A" * 8).status == 400
    assert listed(node.admin_wire, "/console/s3/", other.token()).status == 400
    assert other.requests == []


def test_it_is_off_without_the_options(node):
    assert sign_on(node)[1]["message"] == "This node has no --oidc-provider."


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--oidc-client-id", "talus"], "needs both"),
        (["--oidc-client-id", "talus", "--oidc-provider", "ftp://127.0.0.1"], "is not like https"),
        (["--oidc-client-secret", "s"], "--oidc-client-secret"),
    ],
)
def test_wrong_options_are_refused(tmp_path, flags, words):
    ended = talus("serve", "--data", tmp_path, *flags)
    assert ended.returncode == 2
    assert words in ended.stderr
