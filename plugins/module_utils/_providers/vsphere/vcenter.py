"""A session with vCenter through pyvmomi: one login, paged bulk reads, and tasks that run side by side."""

from __future__ import annotations

import socket
import ssl
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from http.client import HTTPException
from typing import Any

from ..._core import tls
from ..._core.checks import vsphere
from ..._core.findings import FindingError
from ..._core.libraries import missing_library, require_version
from ..._core.waiting import wait_until
from .options import VsphereConnectionOptions

try:
    from pyVim.connect import Disconnect, SmartConnect
    from pyVmomi import vim, vmodl

    HAS_PYVMOMI = True
except ImportError:
    HAS_PYVMOMI = False

DEFAULT_PORT = 443
TIMEOUT = 120
TASK_SECONDS = 300
POLL_SECONDS = 0.3
PAGE_SIZE = 500
FETCH_RETRIES = 5
SdkObject = Any  # one of pyvmomi's objects, whose classes are made at run time
Properties = dict[str, SdkObject]  # by property path, such as `config.version`


def can_connect(params: VsphereConnectionOptions) -> bool:
    """Return True if the options hold an address and credentials."""
    return bool(params["address"] and params["username"] and params["password"])


@contextmanager
def session(params: VsphereConnectionOptions) -> Iterator[VCenter]:
    """Log in to vCenter, and log out again whatever happens."""
    if not params["address"]:
        raise FindingError(vsphere.ADDRESS_MISSING.about("vCenter"))
    port = params["port"] or DEFAULT_PORT
    endpoint = f"{params['address']}:{port}"
    if not can_connect(params):
        raise FindingError(vsphere.CREDENTIALS_MISSING.about(endpoint))
    require_version("pyvmomi")
    if not HAS_PYVMOMI:
        raise missing_library("pyvmomi")
    instance = None
    previous_timeout = socket.getdefaulttimeout()
    try:
        socket.setdefaulttimeout(TIMEOUT)  # pyvmomi sets none on the call that asks for the API's version
        with _errors_as_findings(endpoint):
            instance = SmartConnect(
                host=params["address"],
                port=port,
                user=params["username"],
                pwd=params["password"],
                sslContext=_tls_context(params),
                httpConnectionTimeout=TIMEOUT,
            )
            content = instance.RetrieveContent()
        yield VCenter(content, endpoint)
    finally:
        socket.setdefaulttimeout(previous_timeout)
        if instance:
            with suppress(Exception):
                Disconnect(instance)


def _tls_context(params: VsphereConnectionOptions) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=params["ca_path"])
    if params["ca_path"]:
        tls.trust_as_named(context)
    if not params["validate_certs"]:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


@contextmanager
def _errors_as_findings(endpoint: str) -> Iterator[None]:
    try:
        yield
    except vim.fault.InvalidLogin:
        raise FindingError(vsphere.CREDENTIALS_REFUSED.about(endpoint)) from None
    except vmodl.MethodFault as error:
        raise FindingError(vsphere.CALL_REFUSED.about(endpoint, reason=reason_of(error))) from None
    except (OSError, HTTPException) as error:
        reason = tls.certificate_problem(error)
        if reason:
            raise FindingError(vsphere.CERTIFICATE_NOT_TRUSTED.about(endpoint, reason=reason)) from None
        raise FindingError(vsphere.UNREACHABLE.about(endpoint, cause=str(error) or type(error).__name__)) from None
    except Exception as error:
        # For a response that is not SOAP, pyvmomi raises a bare Exception, or its parser's error.
        if type(error).__name__ not in ("Exception", "ParserError", "ExpatError"):
            raise
        raise FindingError(vsphere.NOT_VCENTER.about(endpoint)) from None


def reason_of(error: SdkObject) -> str:
    """Return vCenter's text for an error, or the error's type and the privilege if it names one."""
    privilege = getattr(error, "privilegeId", None)
    if privilege:
        return f"{error._wsdlName}: {privilege}"
    return str(error.msg or type(error).__name__)


def is_unfinished(task_info: SdkObject) -> bool:
    return task_info.state in ("queued", "running")


class VCenter:
    """One logged-in session. Make every call to it inside `calling`."""

    def __init__(self, content: SdkObject, endpoint: str) -> None:
        self.content = content
        self.endpoint = endpoint  # the address and the port

    def calling(self) -> AbstractContextManager[None]:
        """Return a context that turns the SDK's errors into findings that name this vCenter."""
        return _errors_as_findings(self.endpoint)

    def fetch_all(self, paths_by_type: Mapping[str, Sequence[str]]) -> dict[SdkObject, Properties]:
        """Return these properties of every object of these types. A property that cannot be read is left out."""
        collector = vmodl.query.PropertyCollector
        types = {getattr(vim, name): paths for name, paths in paths_by_type.items()}
        view = self.content.viewManager.CreateContainerView(self.content.rootFolder, list(types), True)
        traversal = collector.TraversalSpec(type=vim.view.ContainerView, path="view")
        objects = [collector.ObjectSpec(obj=view, skip=True, selectSet=[traversal])]
        for __ in range(FETCH_RETRIES):
            with suppress(vmodl.fault.ManagedObjectNotFound):  # someone has deleted an object during the fetch
                return self._fetch(objects, types)
        return self._fetch(objects, types)

    def _fetch(self, objects: list[SdkObject], types: Mapping[SdkObject, Sequence[str]]) -> dict[SdkObject, Properties]:
        collector = vmodl.query.PropertyCollector
        service = self.content.propertyCollector
        properties = [collector.PropertySpec(type=sdk_type, pathSet=list(paths)) for sdk_type, paths in types.items()]
        spec = collector.FilterSpec(objectSet=objects, propSet=properties)
        found: dict[SdkObject, Properties] = {}
        page = service.RetrievePropertiesEx([spec], collector.RetrieveOptions(maxObjects=PAGE_SIZE))
        while page:
            for content in page.objects:
                found[content.obj] = {value.name: value.val for value in content.propSet}
            page = service.ContinueRetrievePropertiesEx(page.token) if page.token else None
        return found

    def missing_privileges(self, needed: Mapping[SdkObject, Sequence[str]]) -> dict[str, list[SdkObject]]:
        """Take the privileges that each object needs, and return each missing one with the objects that lack it."""
        privileges = sorted(set().union(*needed.values()))
        session_key = self.content.sessionManager.currentSession.key
        missing: dict[str, list[SdkObject]] = {}
        for result in self.content.authorizationManager.HasPrivilegeOnEntities(list(needed), session_key, privileges):
            for privilege in result.privAvailability:
                if not privilege.isGranted and privilege.privId in needed[result.entity]:
                    missing.setdefault(privilege.privId, []).append(result.entity)
        return missing

    def wait_for(self, tasks: Iterable[SdkObject]) -> dict[SdkObject, SdkObject]:
        """Wait until the tasks have ended or `TASK_SECONDS` have passed, and return the last `info` of each."""
        objects = [vmodl.query.PropertyCollector.ObjectSpec(obj=task) for task in tasks]
        infos: dict[SdkObject, SdkObject] = {}

        def all_have_ended() -> bool:
            for task, properties in self._fetch(objects, {vim.Task: ["info"]}).items():
                infos[task] = properties["info"]
            return not any(map(is_unfinished, infos.values()))

        wait_until(all_have_ended, TASK_SECONDS, POLL_SECONDS)
        return infos
