"""Clients of IAM, STS and S3 for one set of keys, and the users and roles that they make."""

import functools
import json
import uuid

import boto3
from botocore.config import Config
from identities import command, is_allowed
from node import ACCESS_KEY, SECRET_KEY

ROOT_ACCOUNT = "000000000000"
ALL_OF_S3 = "arn:aws:iam::aws:policy/AmazonS3FullAccess"
ALL_OF_IAM = "arn:aws:iam::aws:policy/IAMFullAccess"
ENDED = (400, "InvalidToken")
NO_ENTITY = (404, "NoSuchEntity")
IN_USE = (409, "DeleteConflict")
INVALID = (400, "ValidationError")
MALFORMED = (400, "MalformedPolicyDocument")


def fresh(start="n"):
    return f"{start}-{uuid.uuid4().hex[:10]}"


def document(*statements):
    return json.dumps({"Version": "2012-10-17", "Statement": statements})


def allow(action, resource="*", condition=None):
    made = {"Effect": "Allow", "Action": action, "Resource": resource}
    return made | ({"Condition": condition} if condition else {})


def deny(*arguments, **named):
    return allow(*arguments, **named) | {"Effect": "Deny"}


def trusts(who, action="sts:AssumeRole", condition=None):
    made = {"Effect": "Allow", "Principal": {"AWS": who}, "Action": action}
    return made | ({"Condition": condition} if condition else {})


class Keys:
    """`name` and `arn` are those of the user or the role, where the maker knows them."""

    def __init__(self, node, access_key=ACCESS_KEY, secret=SECRET_KEY, token=None, **about):
        self.node = node
        self.keys = (access_key, secret, token)
        self.access_key = access_key
        self.name = about.get("name")
        self.arn = about.get("arn")

    def client(self, service, signature=None):
        config = Config(
            signature_version=signature or ("s3v4" if service == "s3" else "v4"),
            s3={"addressing_style": "path"},
            retries={"total_max_attempts": 1},
            parameter_validation=False,
        )
        names = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"]
        keys = dict(zip(names, self.keys))
        return boto3.client(service, "us-east-1", endpoint_url=self.node.url, config=config, **keys)

    @functools.cached_property
    def iam(self):
        return self.client("iam")

    @functools.cached_property
    def sts(self):
        return self.client("sts")

    @functools.cached_property
    def s3(self):
        return self.client("s3")

    def at(self, node):
        return Keys(node, *self.keys, name=self.name, arn=self.arn)

    def new_bucket(self):
        """It holds one object, "key"."""
        name = fresh("b")
        self.s3.create_bucket(Bucket=name)
        self.s3.put_object(Bucket=name, Key="key", Body=b"old")
        return name

    def reads(self, bucket, key="key"):
        return is_allowed(self.s3.get_object, Bucket=bucket, Key=key)

    def writes(self, bucket, key="new"):
        return is_allowed(self.s3.put_object, Bucket=bucket, Key=key, Body=b"new")

    def new_user(self, *statements, **settings):
        user = self.iam.create_user(**{"UserName": fresh("u")} | settings)["User"]
        name = user["UserName"]
        if statements:
            self.give(name, *statements)
        key = self.iam.create_access_key(UserName=name)["AccessKey"]
        pair = key["AccessKeyId"], key["SecretAccessKey"]
        return Keys(self.node, *pair, name=name, arn=user["Arn"])

    def give(self, user, *statements):
        text = document(*statements)
        self.iam.put_user_policy(UserName=user, PolicyName="own", PolicyDocument=text)

    def new_policy(self, *statements, **settings):
        settings = {"PolicyName": fresh("p"), "PolicyDocument": document(*statements)} | settings
        return self.iam.create_policy(**settings)["Policy"]["Arn"]

    def new_role(self, trust, *statements, **settings):
        settings = {"RoleName": fresh("r"), "AssumeRolePolicyDocument": document(trust)} | settings
        role = self.iam.create_role(**settings)["Role"]
        if statements:
            self.give_role(role, *statements)
        return role

    def give_role(self, role, *statements):
        text = document(*statements)
        self.iam.put_role_policy(RoleName=role["RoleName"], PolicyName="own", PolicyDocument=text)

    def session_of(self, answer):
        given = answer["Credentials"]
        keys = [given[name] for name in ["AccessKeyId", "SecretAccessKey", "SessionToken"]]
        return Keys(self.node, *keys, arn=answer.get("AssumedRoleUser", {}).get("Arn"))

    def assume(self, role, **settings):
        settings = {"RoleArn": role["Arn"], "RoleSessionName": "job"} | settings
        return self.session_of(self.sts.assume_role(**settings))


def operators_user(node, *flags):
    made = command(node, "user", "create", fresh("o"), *flags)
    arn = f"arn:aws:iam::{ROOT_ACCOUNT}:user/{made['name']}"
    return Keys(node, made["access_key"], made["secret_key"], name=made["name"], arn=arn)


def new_account(node):
    """Returns its holder, whose `account` is the account's id."""
    holder = operators_user(node, "--can-create-buckets")
    holder.account = command(node, "user", "open-account", holder.name)["account"]
    return holder
