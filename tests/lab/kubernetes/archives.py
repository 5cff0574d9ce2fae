"""Container images, made from the programs in a Debian tree. The nodes import them, so nothing is ever pulled."""

from __future__ import annotations

import hashlib
import io
import json
import os
import re
import shutil
import tarfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ..shell import CACHE, LabError, run

PROGRAMS = Path(__file__).with_name("programs.txt")  # from conda-forge
DOWNLOADED = CACHE / "kubernetes/bin"
FOLDER = "srv/kubernetes"  # in the tree, and on each node
VERSION = "v1.34.3"
REPOSITORY = "lab.invalid"
CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
ON_A_NODE = ("kubeadm", "kubelet", "kubectl", "containerd", "containerd-shim-runc-v2", "ctr", "runc")
IPTABLES = [f"ip{version}tables{verb}" for version in ("", "6") for verb in ("", "-save", "-restore")]


def finish(tree: Path) -> None:
    if not DOWNLOADED.exists():
        raise LabError("Kubernetes' programs are not downloaded: run `make lab-kubernetes`")
    for program in DOWNLOADED.iterdir():
        shutil.copy(program, tree / "usr/bin")
    folder = tree / FOLDER
    (folder / "bin").mkdir(parents=True)
    for program in _paths(tree, ON_A_NODE):
        os.link(tree / program.lstrip("/"), folder / "bin" / Path(program).name)
    shutil.copytree(tree / "usr/lib/cni", folder / "cni", copy_function=os.link)
    for name in CONTROL_PLANE:
        _archive(tree, f"{name}:{VERSION}", _paths(tree, [name]))
    extensions = [f"/{path.relative_to(tree)}" for path in tree.glob("usr/lib/*/xtables/*")]
    as_kubeadm_calls_it = {"usr/local/bin/kube-proxy": "/usr/bin/kube-proxy"}
    files = [*_paths(tree, ["kube-proxy", *IPTABLES]), *extensions]
    _archive(tree, f"kube-proxy:{VERSION}", files, links=as_kubeadm_calls_it)
    _archive(tree, "etcd:3.4.23-0", _paths(tree, ["etcd"]))
    _archive(tree, "coredns:v1.8.4", _paths(tree, ["coredns"]), ["coredns"])
    applets = set(run("chroot", tree, "busybox", "--list").stdout.split()) - {"busybox"}
    links = {f"usr/bin/{applet}": "busybox" for applet in sorted(applets)}
    _archive(tree, "pause:3.10.1", ["/usr/bin/busybox"], ["sleep", "2147483647"], links)


def _paths(tree: Path, programs: Iterable[str]) -> list[str]:
    return run("chroot", tree, "env", "PATH=/usr/sbin:/usr/bin", "which", *programs).stdout.split()


def _archive(
    tree: Path, tag: str, files: list[str], entrypoint: Sequence[str] = (), links: Mapping[str, str] | None = None
) -> None:
    layer = _layer(tree, files, links or {})
    config = {
        "architecture": run("chroot", tree, "dpkg", "--print-architecture").stdout.strip(),
        "os": "linux",
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
        "config": {"Env": ["PATH=/usr/sbin:/usr/bin"], "Entrypoint": list(entrypoint)},
    }
    manifest = [{"Config": "config.json", "RepoTags": [f"{REPOSITORY}/{tag}"], "Layers": ["layer.tar"]}]
    members = {"layer.tar": layer, "config.json": json.dumps(config).encode()}
    members["manifest.json"] = json.dumps(manifest).encode()
    with tarfile.open(tree / FOLDER / f"{tag.partition(':')[0]}.tar", "w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def _layer(tree: Path, files: list[str], links: Mapping[str, str]) -> bytes:
    """With the libraries that they load. conda-forge's static programs still name the loader, so busybox's come too."""
    listing = run("chroot", tree, "ldd", "/usr/bin/busybox", *files, check=False).stdout
    paths = sorted({*files, *re.findall(r"(/\S+) \(0x", listing)})
    real_paths = run("chroot", tree, "realpath", *paths).stdout.split()
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", dereference=True) as layer:
        for path, real in zip(paths, real_paths, strict=True):
            layer.add(tree / real.lstrip("/"), path.lstrip("/"))
        for name, target in links.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            layer.addfile(link)
    return content.getvalue()
