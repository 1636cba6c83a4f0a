"""AssumeRoleWithWebIdentity, with a mock provider. tests/clients/ has a real one, and aws-cli."""

import json
import time

import pytest
from access import DENIED, failure
from authority import IS_SERVER, Authority, Pair
from cluster import in_parallel
from federation import BAD_TOKEN, PROVIDER_FAILS, Federation
from iam import Keys, new_account
from node import KIB
from oidc import CLIENT_ID, SigningKey, thumbprint_of

FETCH_BURST = 10
FETCH_INTERVAL_SECONDS = 5


@pytest.fixture
def federation(node, provider):
    return Federation(node, provider)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


def assert_refused(federation, token, wanted, cause):
    refusal, message = federation.refusal(token)
    assert refusal == wanted and cause in message, (refusal, message)


@pytest.mark.parametrize("settings", [{}, {"algorithm": "RS256", "path": "/slash/"}])
def test_a_token_gets_the_rights_of_the_role(node, new_provider, bucket, old, settings):
    federation = Federation(node, new_provider(**settings))
    answer = federation.assume(federation.provider.token({"aud": ["other", CLIENT_ID]}) + "\n")
    assert (answer["SubjectFromWebIdentityToken"], answer["Audience"]) == ("job", CLIENT_ID)
    s3 = federation.s3()
    assert s3.get_object(Bucket=bucket, Key="key")["Body"].read() == b"old"
    assert failure(s3.delete_object, Bucket=bucket, Key="key") == DENIED


def test_any_claim_can_be_a_condition(node, provider):
    conditions = {
        "StringLike": {"sub": "repo:acme/app:*"},
        "StringEquals": {"ref": "refs/heads/main", "kubernetes.io/namespace": "shop"},
        "ForAnyValue:StringEquals": {"groups": "deploy", "oaud": "other"},
    }
    federation = Federation(node, provider, conditions)
    claims = {"sub": "repo:acme/app:push", "ref": "refs/heads/main", "groups": ["a", "deploy"]}
    claims |= {"kubernetes.io": {"namespace": "shop"}, "aud": "other", "azp": CLIENT_ID}
    assert federation.assume(provider.token(claims))["Credentials"]
    for change in [{"sub": "repo:acme/app2:push"}, {"ref": "x"}, {"ref": None}, {"groups": ["a"]}]:
        assert federation.refusal(provider.token(claims | change))[0] == DENIED, change


def test_bad_tokens_are_refused(federation, provider, tmp_path):
    forger = SigningKey(tmp_path, "ES256")
    forged = {"kid": provider.keys[0].id, "jwk": forger.public, "jku": f"{provider.origin}/own"}
    for token, cause in [
        (provider.token(header=forged, key=forger), "signature"),
        (provider.token(header={"alg": "none"}).rsplit(".", 1)[0] + ".", "algorithm"),
        (provider.token({"aud": "other"}), "audience"),
        (provider.token({"nbf": time.time() + 3600}), "not valid yet"),
        (provider.token({"iss": f"{provider.origin}/unregistered"}), ""),
        ("no token", "JWT"),
    ]:
        assert_refused(federation, token, BAD_TOKEN, cause)
    assert_refused(federation, provider.token({"exp": 1}), (400, "ExpiredTokenException"), "")
    assert set(provider.requests) == {provider.configuration_path, "/keys"}


def test_a_role_trusts_only_its_own_provider(node, federation, new_provider):
    other = Federation(node, new_provider()).provider
    assert federation.refusal(other.token())[0] == DENIED
    assert federation.refusal(other.token({"iss": federation.provider.url}))[0] == BAD_TOKEN


def test_an_account_reaches_only_the_providers_that_root_has_too(node, provider):
    team, root = Federation(node, provider, iam=new_account(node).iam), Keys(node).iam

    def register(url):
        arn = root.create_open_id_connect_provider(Url=url, ClientIDList=["another"])
        return {"OpenIDConnectProviderArn": arn["OpenIDConnectProviderArn"]}

    assert_refused(team, None, BAD_TOKEN, "Ask the operator")
    with_tls = register(provider.url.replace("http:", "https:"))
    assert_refused(team, None, BAD_TOKEN, "Ask the operator")
    assert provider.requests == []
    root.delete_open_id_connect_provider(**with_tls)
    same = register(provider.url)
    assert team.assume()["Credentials"]
    root.delete_open_id_connect_provider(**same)
    assert_refused(team, None, BAD_TOKEN, "Ask the operator")


def test_a_removed_client_id_or_provider_stops_working_at_once(federation, bucket, old):
    arn = {"OpenIDConnectProviderArn": federation.provider_arn}
    federation.assume()
    federation.iam.remove_client_id_from_open_id_connect_provider(**arn, ClientID=CLIENT_ID)
    assert federation.refusal()[0] == BAD_TOKEN
    federation.iam.add_client_id_to_open_id_connect_provider(**arn, ClientID=CLIENT_ID)
    s3 = federation.s3()
    s3.head_object(Bucket=bucket, Key="key")
    federation.iam.delete_open_id_connect_provider(**arn)
    assert failure(s3.get_object, Bucket=bucket, Key="key")[0] in (400, 403)
    assert federation.refusal()[0] == BAD_TOKEN


def test_keys_are_cached_and_follow_a_rotation(federation, provider):
    first = provider.token()
    in_parallel(federation.assume, [first] * 8)
    fetches = provider.requests.count("/keys")
    federation.assume(first)
    assert provider.requests.count("/keys") == fetches

    provider.rotate(keep_old=True)
    federation.assume()
    federation.assume(first)
    provider.rotate()
    federation.assume()
    assert_refused(federation, first, BAD_TOKEN, "no signing key")


def test_unknown_keys_cannot_flood_the_provider(federation, provider):
    token = provider.token(header={"kid": "unknown"})
    began = time.monotonic()
    for _ in range(3 * FETCH_BURST):
        assert federation.refusal(token)[0] == BAD_TOKEN
    allowed = FETCH_BURST + (time.monotonic() - began) / FETCH_INTERVAL_SECONDS + 1
    assert provider.requests.count("/keys") <= allowed


def test_cached_keys_outlast_the_provider(node, federation, provider):
    federation.assume()
    provider.answers["/keys"] = (503, {}, b"a secret page")
    refusal, message = federation.refusal(provider.token(header={"kid": "new"}))
    assert refusal == PROVIDER_FAILS and "503" in message and "secret" not in message
    assert federation.assume()["Credentials"]
    node.await_log(f"the identity provider {provider.url} fails")


def test_a_provider_must_answer_by_the_rules(federation, provider):
    def configured(**changes):
        return 200, {}, json.dumps(provider.configuration | changes).encode()

    keys = provider.answer("/keys")
    for path, answer, cause in [
        (provider.configuration_path, configured(issuer=provider.origin), "another issuer"),
        (provider.configuration_path, configured(jwks_uri=None), "jwks_uri"),
        (provider.configuration_path, configured(jwks_uri="file:///dev/null"), "jwks_uri"),
        ("/keys", (302, {"Location": "/moved"}, b""), "302"),
        ("/keys", (200, {}, b"<html>"), "not valid JSON"),
        ("/keys", (200, {}, b"{}"), "not a list"),
        ("/keys", (200, {}, keys[2] + b" " * 256 * KIB), "256 KiB"),
    ]:
        provider.answers = {path: answer, "/moved": keys}
        assert_refused(federation, None, PROVIDER_FAILS, cause)
    provider.answers = {}
    assert federation.assume()["Credentials"]


@pytest.mark.parametrize("trusted", ["server", "intermediate"])
def test_a_thumbprint_makes_a_certificate_trusted(node, new_provider, authority, trusted):
    pair = authority.issue("server")
    thumbprint = thumbprint_of((pair if trusted == "server" else authority.intermediate).chain)
    federation = Federation(node, new_provider(tls=pair), thumbprints=[thumbprint.upper()])
    assert federation.assume()["Credentials"]
    federation.iam.update_open_id_connect_provider_thumbprint(
        OpenIDConnectProviderArn=federation.provider_arn, ThumbprintList=["0" * 40]
    )
    assert_refused(federation, None, PROVIDER_FAILS, "certificate")


def test_a_thumbprint_needs_a_true_chain_and_the_right_host(node, new_provider, authority):
    genuine = authority.issue("genuine")
    own = authority.make("own", "ecdsa", IS_SERVER)
    below = authority.make("below", "ecdsa", IS_SERVER, "genuine")
    listed = [thumbprint_of(authority.intermediate.chain)]
    for settings, thumbprints in [
        ({"tls": genuine}, []),
        ({"tls": genuine, "host": "localhost"}, listed),
        ({"tls": Pair("attached", own.chain + authority.intermediate.chain, own.key)}, listed),
        ({"tls": Pair("signed by a server", below.chain + genuine.chain, below.key)}, listed),
    ]:
        federation = Federation(node, new_provider(**settings), thumbprints=thumbprints)
        assert_refused(federation, None, PROVIDER_FAILS, "certificate")
        assert not federation.provider.requests


def test_a_provider_with_tls_cannot_name_keys_without(node, new_provider, authority):
    pair = authority.issue("server")
    provider, plain = new_provider(tls=pair), new_provider()
    provider.configuration["jwks_uri"] = f"{plain.origin}/keys"
    federation = Federation(node, provider, thumbprints=[thumbprint_of(pair.chain)])
    assert_refused(federation, None, PROVIDER_FAILS, "jwks_uri with https")
    assert not plain.requests
