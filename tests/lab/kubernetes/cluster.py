"""Installs the cluster with kubeadm, and runs pods in it."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Sequence
from typing import Any

from ..shell import wait_for
from . import overlay
from .archives import REPOSITORY
from .node import Node

FIRST = Node("master0")
# The first is about the machine's kernel configuration and cgroups, which a host cannot see.
UNCHECKED = "--ignore-preflight-errors=SystemVerification,NumCPU"
WEB_PORT = 8000


def kubectl(*words: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return FIRST.run(
        "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "--cache-dir=/run/kubectl", *words, **options
    )


def install(others: Sequence[Node]) -> None:
    printed = FIRST.run("kubeadm", "init", "--config=/etc/kubeadm/init.yaml", "--upload-certs", UNCHECKED).stdout
    (certificate_key,) = re.findall(r"--certificate-key (\w+)", printed)
    # CoreDNS 1.8.4 does not know `disable`.
    settings = kubectl("--namespace=kube-system", "get", "configmap/coredns", "--output=yaml").stdout
    kubectl("replace", "--filename=-", input=re.sub(r"(?m)^ *disable .*\n", "", settings))
    _join_the_overlay(FIRST)
    for node in others:
        join(node, certificate_key)


def join(node: Node, certificate_key: str = "") -> None:
    command = FIRST.run("kubeadm", "token", "create", "--print-join-command").stdout.split()
    if node.is_master:
        command += ["--control-plane", f"--certificate-key={certificate_key}", "--patches=/etc/kubeadm/patches"]
    node.run(*command, UNCHECKED)
    _join_the_overlay(node)


def _join_the_overlay(node: Node) -> None:
    def subnets() -> dict[str, str]:
        listed = json.loads(kubectl("get", "nodes", "--output=json").stdout)["items"]
        return {entry["metadata"]["name"]: entry["spec"]["podCIDR"] for entry in listed if "podCIDR" in entry["spec"]}

    wait_for(f"{node.name} to be given a subnet", lambda: node.name in subnets())
    overlay.create(node, subnets()[node.name])
    overlay.connect(subnets())


def serve_from(nodes: Sequence[Node]) -> None:
    """Start a pod and a Service on each node, named after it. The pod serves its name, and a file of many packets."""
    items = [item for node in nodes for item in (_pod(node.name), _service(node.name))]
    kubectl("create", "--filename=-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    kubectl("wait", "--for=condition=Ready", "nodes,pods", "--all", "--all-namespaces", "--timeout=300s")


def _pod(name: str) -> dict[str, Any]:
    script = f"mkdir /www; cd /www; hostname >name; seq 100000 >large; echo {name} is up; exec httpd -f -p {WEB_PORT}"
    container = {"name": "web", "image": f"{REPOSITORY}/pause:3.10.1", "command": ["sh", "-c", script]}
    spec = {"nodeName": name, "containers": [container], "automountServiceAccountToken": False}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"pod": name}}, "spec": spec}


def _service(name: str) -> dict[str, Any]:
    spec = {"type": "NodePort", "selector": {"pod": name}, "ports": [{"port": 80, "targetPort": WEB_PORT}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def field(resource: str, path: str) -> str:
    return kubectl("get", resource, f"--output=jsonpath={{{path}}}").stdout
