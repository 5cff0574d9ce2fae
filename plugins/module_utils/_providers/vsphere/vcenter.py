"""A session with vCenter, through pyvmomi: one login, one paged fetch, and tasks that run side by side."""

from __future__ import annotations

import socket
import ssl
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from http.client import HTTPException
from typing import Any

from ansible.module_utils.basic import missing_required_lib
from ansible.module_utils.common.parameters import env_fallback

from ..._core import tls
from ..._core.arguments import TLS, text
from ..._core.findings import FindingError

try:
    from pyVim.connect import Disconnect, SmartConnect
    from pyVmomi import vim, vmodl

    HAS_PYVMOMI = True
except ImportError:
    HAS_PYVMOMI = False

TIMEOUT = 120
TASK_SECONDS = 300
PAGE = 500
CONNECTION = {
    **TLS,
    "address": text(fallback=(env_fallback, ["VMWARE_HOST"])),
    "port": {"type": "int", "fallback": (env_fallback, ["VMWARE_PORT"])},
    "username": text(fallback=(env_fallback, ["VMWARE_USER"])),
    "password": text(fallback=(env_fallback, ["VMWARE_PASSWORD"]), no_log=True),
}
Managed = Any  # one of pyvmomi's objects, whose classes are made at run time
Properties = dict[str, Managed]


class ConnectionOptions(tls.TlsOptions):
    address: str | None
    port: int | None
    username: str | None
    password: str | None


def can_connect(params: ConnectionOptions) -> bool:
    return bool(params["address"] and params["username"] and params["password"])


@contextmanager
def session(params: ConnectionOptions) -> Iterator[VCenter]:
    """Logs out whatever happens."""
    name = f"vCenter at {params['address']}" if params["address"] else "vCenter"
    if not can_connect(params):
        fix = "set `platform.address`, and day0_credentials.vsphere or the VMWARE_* variables"
        raise FindingError("platform.credentials", name, "an address, a user name and a password are needed", fix)
    if not HAS_PYVMOMI:
        fix = "run `pip install pyvmomi` for the Python that runs Ansible"
        raise FindingError("platform.library", "pyvmomi", missing_required_lib("pyvmomi"), fix)
    instance, usual_timeout = None, socket.getdefaulttimeout()
    try:
        socket.setdefaulttimeout(TIMEOUT)  # pyvmomi sets none on the call that asks for the API's version
        with _as_refusals(name):
            context = ssl.create_default_context(cafile=params["ca_path"])
            if params["ca_path"]:
                tls.trust_as_named(context)
            if not params["validate_certs"]:
                context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            login = {"user": params["username"], "pwd": params["password"], "httpConnectionTimeout": TIMEOUT}
            instance = SmartConnect(host=params["address"], port=params["port"] or 443, sslContext=context, **login)
            content = instance.RetrieveContent()
        yield VCenter(content, name)
    finally:
        socket.setdefaulttimeout(usual_timeout)
        if instance:
            with suppress(Exception):
                Disconnect(instance)


@contextmanager
def _as_refusals(name: str) -> Iterator[None]:
    try:
        yield
    except vim.fault.InvalidLogin:
        fix = "check the user name and password; one of several vCenters may have its own, under `vcenters`"
        raise FindingError("platform.credentials", name, "it refused the credentials", fix) from None
    except vmodl.MethodFault as error:
        raise FindingError(
            "platform.api", name, f"it refused a call: {explain(error)}", "remove the cause, then run again"
        ) from None
    except (OSError, HTTPException) as error:
        fix = "set `platform.ca_path`, and `platform.address` to a name that the certificate holds"
        raise tls.untrusted(name, error, fix) or FindingError(
            "platform.unreachable", name, f"it does not answer ({error})", "check `platform.address`"
        ) from None
    except Exception as error:
        # For an answer that is not SOAP, pyvmomi raises a bare Exception, or its parser's error.
        if type(error).__name__ not in ("Exception", "ParserError", "ExpatError"):
            raise
        fix = "check `platform.address`, and any proxy on the way; then run again"
        raise FindingError("platform.api", name, "it does not answer as vCenter", fix) from None


def explain(fault: Managed) -> str:
    privilege = getattr(fault, "privilegeId", None)
    return f"{privilege} is missing" if privilege else str(fault.msg or type(fault).__name__)


class VCenter:
    def __init__(self, content: Managed, name: str) -> None:
        self.content, self.name = content, name

    def calling(self) -> AbstractContextManager[None]:
        """Turns the SDK's errors into refusals that name this vCenter. Every call to it is made within."""
        return _as_refusals(self.name)

    def inventory(self, wanted: Mapping[str, Sequence[str]]) -> dict[Managed, Properties]:
        """These properties of every object of these types."""
        collector = vmodl.query.PropertyCollector
        types = {getattr(vim, kind): paths for kind, paths in wanted.items()}
        view = self.content.viewManager.CreateContainerView(self.content.rootFolder, list(types), True)
        through = collector.TraversalSpec(type=vim.view.ContainerView, path="view")
        return self._fetch([collector.ObjectSpec(obj=view, skip=True, selectSet=[through])], types)

    def _fetch(self, objects: list[Managed], types: Mapping[Managed, Sequence[str]]) -> dict[Managed, Properties]:
        collector, service = vmodl.query.PropertyCollector, self.content.propertyCollector
        properties = [collector.PropertySpec(type=kind, pathSet=list(paths)) for kind, paths in types.items()]
        spec = collector.FilterSpec(objectSet=objects, propSet=properties)
        found: dict[Managed, Properties] = {}
        page = service.RetrievePropertiesEx([spec], collector.RetrieveOptions(maxObjects=PAGE))
        while page:
            found |= {entry.obj: {value.name: value.val for value in entry.propSet} for entry in page.objects}
            page = page.token and service.ContinueRetrievePropertiesEx(page.token)
        return found

    def lacking(self, needs: Mapping[Managed, Sequence[str]]) -> dict[str, list[Managed]]:
        """Each missing privilege, with the objects that it is missing on."""
        asked = sorted({privilege for privileges in needs.values() for privilege in privileges})
        key, missing = self.content.sessionManager.currentSession.key, dict[str, list[Managed]]()
        for entry in self.content.authorizationManager.HasPrivilegeOnEntities(list(needs), key, asked):
            for answer in entry.privAvailability:
                if not answer.isGranted and answer.privId in needs[entry.entity]:
                    missing.setdefault(answer.privId, []).append(entry.entity)
        return missing

    def wait_for(self, tasks: Mapping[Managed, str]) -> dict[str, str]:
        """What went wrong, by each task's label."""
        objects = [vmodl.query.PropertyCollector.ObjectSpec(obj=task) for task in tasks]
        deadline = time.monotonic() + TASK_SECONDS
        while True:
            infos = {tasks[task]: found["info"] for task, found in self._fetch(objects, {vim.Task: ["info"]}).items()}
            unfinished = {
                label: "the task has not ended" for label, info in infos.items() if info.state in ("queued", "running")
            }
            if not unfinished or time.monotonic() > deadline:
                return unfinished | {label: explain(info.error) for label, info in infos.items() if info.error}
            time.sleep(0.3)
