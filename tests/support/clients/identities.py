"""Identity policies and admin commands, for the tests of identities."""

import json

from botocore.exceptions import ClientError


def rule(effect, action, path="*", condition=None):
    paths = [path] if isinstance(path, str) else path
    made = {"Effect": effect, "Action": action, "Resource": [f"arn:aws:s3:::{p}" for p in paths]}
    return made | ({"Condition": condition} if condition else {})


def policy_file(folder, *statements):
    path = folder / "policy.json"
    path.write_text(json.dumps({"Version": "2012-10-17", "Statement": statements}))
    return path


def command(node, *arguments, status=0):
    result = node.admin(*arguments, "--json")
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout)


def is_allowed(call, *arguments, **named):
    """An error that is about the request, such as a missing key, shows that it was let in."""
    try:
        call(*arguments, **named)
    except ClientError as error:
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        assert status < 500, error
        return status != 403
    return True


def bucket_names(s3):
    return [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]
