"""Providers and roles, for the tests of single sign-on."""

import json
import uuid

import boto3
from botocore import UNSIGNED
from botocore.config import Config
from node import ACCESS_KEY, ROOT_KEYS, SECRET_KEY
from oidc import CLIENT_ID

BAD_TOKEN = (400, "InvalidIdentityToken")
PROVIDER_FAILS = (400, "IDPCommunicationError")
ONCE = Config(retries={"total_max_attempts": 1}, parameter_validation=False)


def document(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


def start_with_sign_on(new_node, provider, secret=None):
    """Starts a node whose console signs people in through the provider."""
    flags = ["--oidc-provider", provider.url, "--oidc-client-id", CLIENT_ID]
    env = ROOT_KEYS | ({"TALUS_OIDC_CLIENT_SECRET": secret} if secret else {})
    return new_node(*flags, env=env).start()


def sign_on(node, grant=None):
    """Takes the first step, or with a grant the second. Returns the status and the answer."""
    method, body = ("POST", json.dumps(grant).encode()) if grant else ("GET", None)
    reply = node.admin_wire.send(method, "/console/sign-on", body=body)
    return reply.status, json.loads(reply.body)


class Federation:
    """Registers a provider, and a role that its tokens may assume and that may read all objects.
    The keys of `conditions` are claims, without the provider's name. Both are in the account of
    the `iam` client, which by default is root's."""

    def __init__(self, node, provider, conditions=None, thumbprints=(), iam=None):
        self.node = node
        self.provider = provider
        self.iam = iam or self.client("iam", ACCESS_KEY, SECRET_KEY)
        self.sts = self.client("sts", config=ONCE.merge(Config(signature_version=UNSIGNED)))
        self.provider_arn = self.iam.create_open_id_connect_provider(
            Url=provider.url, ClientIDList=[CLIENT_ID], ThumbprintList=list(thumbprints)
        )["OpenIDConnectProviderArn"]
        self.role = f"r-{uuid.uuid4().hex}"
        self.role_arn = self.iam.create_role(
            RoleName=self.role, AssumeRolePolicyDocument=self.trust_policy(conditions)
        )["Role"]["Arn"]
        reading = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::*"}
        self.iam.put_role_policy(
            RoleName=self.role, PolicyName="read", PolicyDocument=document(reading)
        )

    def client(self, service, *keys, config=ONCE):
        session = boto3.Session(*keys, region_name="us-east-1")
        return session.client(service, endpoint_url=self.node.url, config=config)

    def trust_policy(self, conditions):
        condition = {
            operator: {f"{self.provider.name}:{claim}": value for claim, value in claims.items()}
            for operator, claims in (conditions or {"StringEquals": {"aud": CLIENT_ID}}).items()
        }
        who = {"Effect": "Allow", "Principal": {"Federated": self.provider_arn}}
        return document(who | {"Action": "sts:AssumeRoleWithWebIdentity", "Condition": condition})

    def assume(self, token=None):
        return self.sts.assume_role_with_web_identity(
            RoleArn=self.role_arn,
            RoleSessionName="test",
            WebIdentityToken=token or self.provider.token(),
        )

    def s3(self, token=None):
        given = self.assume(token)["Credentials"]
        keys = [given[name] for name in ["AccessKeyId", "SecretAccessKey", "SessionToken"]]
        return self.client("s3", *keys)

    def refusal(self, token=None):
        """The status and the code, and the message."""
        try:
            self.assume(token)
        except self.sts.exceptions.ClientError as caught:
            error, status = caught.response["Error"], caught.response["ResponseMetadata"]
            return (status["HTTPStatusCode"], error["Code"]), error["Message"]
        raise AssertionError("the token was accepted")
