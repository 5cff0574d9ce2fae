"""Judges one machine's requests to the API, Ignition and ingress."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils._core import wire
from ...module_utils._core.checks import verify_endpoints as checks
from ...module_utils._core.findings import Finding
from ...module_utils._probes.arguments import ExpectedEndpoint
from ...module_utils._probes.endpoints import api_endpoint, reaches_backend
from ...module_utils._probes.measurements import EndpointMeasurements, EndpointRequest, HttpReply
from .path import PathFinding, on_paths
from .source import JudgedSource


def judge_endpoints(measured: EndpointMeasurements, source: JudgedSource, paths: Sequence[str]) -> list[PathFinding]:
    return list(EndpointJudge(measured, source).findings(paths))


class EndpointJudge:
    def __init__(self, measured: EndpointMeasurements, source: JudgedSource) -> None:
        self.measured = measured
        self.source = source
        self.expected = source.expected
        self.endpoints = {endpoint["port"]: endpoint for endpoint in self.expected["endpoints"]}

    def findings(self, paths: Sequence[str]) -> Iterator[PathFinding]:
        for port in self.measured["ports_without_address"]:
            endpoint = self.endpoints[port]
            yield from on_paths([checks.ADDRESS_UNKNOWN.about(endpoint["name"])], paths, endpoint["step"])
        for port in self.measured["ports_out_of_reach"]:
            yield from on_paths([checks.INSIDE_ONLY.about(f"tcp/{port}")], paths, self.endpoints[port]["step"])
        for request in self.measured["requests"]:
            findings = [*self._judge_request(request), *self.source.doubts_about(request["server"])]
            yield from on_paths(findings, paths, self.endpoints[request["port"]]["step"])
        yield from on_paths(self._judge_public_api(), paths)

    def _is_running_api(self, endpoint: ExpectedEndpoint) -> bool:
        return endpoint["step"] == "api" and self.expected["phase"] == "running"

    def _must_answer(self, endpoint: ExpectedEndpoint) -> bool:
        return endpoint["port"] in self.measured["served_ports"] or self._is_running_api(endpoint)

    def _judge_request(self, request: EndpointRequest) -> Iterator[Finding]:
        endpoint, address, reply = self.endpoints[request["port"]], request["server"]["address"], request["reply"]
        not_allowed = self._source_not_allowed(endpoint, request)
        if not_allowed:
            yield not_allowed
        elif reply["state"] != wire.OPEN:
            yield self._not_connected(endpoint, request)
        elif self.measured["uses_proxy"] and reply["proxy_status"] != 200:
            status = reply["proxy_status"] or "none"
            yield checks.PROXY_REFUSES.about(endpoint["name"], port=endpoint["port"], status=status)
        else:
            if endpoint["is_balanced"]:
                open_ports = [other["port"] for other in self._requests_to(address, is_open=True)]
                yield checks.FRONTEND_ACCEPTS.about(address, ports=open_ports)
            yield self._judge_backend(endpoint, address, reply)

    def _requests_to(self, address: str, *, is_open: bool) -> list[EndpointRequest]:
        return [
            request
            for request in self.measured["requests"]
            if request["server"]["address"] == address and (request["reply"]["state"] == wire.OPEN) == is_open
        ]

    def _source_not_allowed(self, endpoint: ExpectedEndpoint, request: EndpointRequest) -> Finding | None:
        """Return a finding if the request would be an error, and the plan's list of sources explains it."""
        own_address = self.source.unplanned_address(endpoint, request["server"])
        address, reply = request["server"]["address"], request["reply"]
        would_be_error = self._must_answer(endpoint) or reply["state"] == wire.SILENT
        if self.measured["uses_proxy"] or not own_address or not would_be_error or not self._looks_filtered(reply):
            return None
        if self.source.is_probe_host:
            check = checks.PROBE_HOST_NOT_ALLOWED[self.source.stage]
            return check.about(address, source=own_address, port=endpoint["port"])
        if self.expected["manages_load_balancer"] and self._must_answer(endpoint):
            return checks.CLIENT_NOT_ALLOWED.about(address, source=own_address, port=endpoint["port"])
        return None

    def _looks_filtered(self, reply: HttpReply) -> bool:
        """Return True if a list of sources explains the reply. HAProxy accepts and closes, and Octavia is silent."""
        if reply["state"] == wire.OPEN:
            return reply["status"] is None
        return reply["state"] == wire.SILENT and self.expected["manages_load_balancer"]

    def _not_connected(self, endpoint: ExpectedEndpoint, request: EndpointRequest) -> Finding:
        server, state = request["server"], request["reply"]["state"]
        address = server["address"]
        if self.measured["uses_proxy"]:
            return checks.PROXY_UNREACHABLE.about("HTTPS_PROXY", state=state)
        if endpoint["is_balanced"]:
            closed = self._requests_to(address, is_open=False)
            state = closed[0]["reply"]["state"]
            if state == wire.UNTRIED:
                return checks.FRONTEND_UNTRIED.about(address)
            check = self.source.no_answer(checks.FRONTEND_NO_ANSWER, server, state)
            return check.about(address, ports=[other["port"] for other in closed], state=state)
        if not self._must_answer(endpoint):
            if address in self.expected["vips"] and not self.expected["is_openshift"]:
                return checks.VIP_NOT_ANNOUNCED_YET.about(address)
            return checks.NOT_SERVED_YET[self.source.stage].about(address)
        if state == wire.UNTRIED:
            return checks.NODE_ENDPOINT_UNTRIED.about(address)
        check = self.source.no_answer(checks.NODE_ENDPOINT_NO_ANSWER, server, state)
        return check.about(address, ports=[endpoint["port"]], state=state)

    def _judge_backend(self, endpoint: ExpectedEndpoint, address: str, reply: HttpReply) -> Finding:
        port = endpoint["port"]
        if reply["is_intercepted"]:
            return checks.ENDS_TLS.about(address, port=port)
        if self._is_running_api(endpoint):
            if not reply["status"]:
                return checks.API_NO_ANSWER.about(address, port=port)
            check = checks.API_READY if reaches_backend(endpoint, reply) else checks.API_NOT_READY
            return check.about(address, status=reply["status"])
        if reaches_backend(endpoint, reply):
            return checks.REACHES_BACKEND.about(address, port=port)
        if self._must_answer(endpoint):
            return checks.BACKEND_NOT_REACHED.about(address, port=port)
        if self.expected["phase"] == "running":
            return checks.NO_BACKEND_IN_RUNNING_CLUSTER.about(address, port=port)
        return checks.NO_BACKEND_YET[self.source.stage].about(address)

    def _judge_public_api(self) -> Iterator[Finding]:
        """Judge the API's public address. It works if it behaves as the inside address does."""
        public, api, address = self.measured["public_api"], api_endpoint(self.expected), self.expected["api_public"]
        if not public or not api:
            return
        requests = self.measured["requests"]
        inside_states = {request["reply"]["state"] for request in requests if request["port"] == api["port"]}
        if public["state"] == wire.OPEN or public["state"] in inside_states:
            check = checks.PUBLIC_API_REACHED
        elif public["is_in_dns"]:
            check = checks.PUBLIC_API_IN_DNS_UNREACHABLE
        elif self.expected["phase"] == "install":
            check = checks.PUBLIC_API_UNREACHABLE
        else:
            check = checks.UNUSED_PUBLIC_API_UNREACHABLE
        yield check.about(address, port=api["port"], state=public["state"])
