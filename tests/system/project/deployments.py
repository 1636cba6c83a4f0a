"""Reads the shipped Compose and Kubernetes files, and makes the volumes and secrets they name."""

import os
import re
from dataclasses import dataclass

import yaml
from cluster import CLUSTER_SECRET
from node import ACCESS_KEY, ROOT, SECRET_KEY

FILES = ROOT / "docs" / "container"
SECRETS = {"root-access-key": ACCESS_KEY, "root-secret-key": SECRET_KEY}
SECRETS["cluster-secret"] = CLUSTER_SECRET


@dataclass
class Plan:
    host: str
    args: list
    env: dict
    mounts: dict
    ready_check: list
    grace_seconds: int


def make_folder(path, owner, group, mode):
    path.mkdir(exist_ok=True)
    os.chown(path, owner, group)
    path.chmod(mode)
    return path


def make_secret(path, group, mode):
    path.write_text(SECRETS[path.name] + "\n")
    os.chown(path, 0, group)
    path.chmod(mode)
    return path


def plan_service(name, service, image, folder):
    mounts = {}
    for volume, target in (line.split(":") for line in service["volumes"]):
        covered = (image.root / target.lstrip("/")).stat()
        mounts[target] = make_folder(folder / volume, covered.st_uid, covered.st_gid, 0o700)
    for secret in service["secrets"]:
        mounts[f"/run/secrets/{secret}"] = make_secret(folder / secret, 0, 0o644)
    check = service["healthcheck"]["test"]
    assert check == image.config["Healthcheck"]["Test"]
    grace_seconds = 60 * int(service["stop_grace_period"].removesuffix("m"))
    env = service["environment"]
    return Plan(name, service.get("command"), env, mounts, check[1:], grace_seconds)


def expand_variables(variables, pod_name):
    env = {}
    for variable in variables:
        if "valueFrom" in variable:
            assert variable["valueFrom"] == {"fieldRef": {"fieldPath": "metadata.name"}}
        value = variable.get("value", pod_name)
        env[variable["name"]] = re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], value)
    return env


def plan_pod(name, spec, image, folder):
    pod = spec["template"]["spec"]
    (container,) = pod["containers"]
    assert pod["securityContext"]["runAsUser"] == image.user
    group = pod["securityContext"]["fsGroup"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    mounts = {}
    for mount in container["volumeMounts"]:
        # The kubelet leaves a volume to root, and opens it to the pod's group.
        path = make_folder(folder / f"{name}-{mount['name']}", 0, group, 0o2775)
        mounts[mount["mountPath"]] = path
        if mount["name"] not in volumes:
            make_folder(path / "lost+found", 0, 0, 0o700)
        elif secret := volumes[mount["name"]].get("secret"):
            for key in SECRETS:
                make_secret(path / key, group, secret["defaultMode"])
    return Plan(
        f"{name}.{spec['serviceName']}",
        container.get("args"),
        expand_variables(container["env"], name),
        mounts,
        container["readinessProbe"]["exec"]["command"],
        pod["terminationGracePeriodSeconds"],
    )


def read_plans(name, image, folder):
    documents = list(yaml.safe_load_all((FILES / name).read_text()))
    if services := documents[0].get("services"):
        return [plan_service(*service, image, folder) for service in services.items()]
    (chosen,) = (document for document in documents if document["kind"] == "StatefulSet")
    pods = [f"{chosen['metadata']['name']}-{n}" for n in range(chosen["spec"]["replicas"])]
    return [plan_pod(pod, chosen["spec"], image, folder) for pod in pods]
