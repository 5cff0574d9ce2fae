"""A double of the Assisted Installer's API, for the calls that the collection makes.

OPERATIONS restates what swagger.yaml in openshift/assisted-service (Apache-2.0, commit 063b25795) says of them, and
every request is held to it. With DAY0_ASSISTED_SWAGGER set to that file, a test compares the two.
"""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import jsonschema
import yaml

TOKEN, OFFLINE_TOKEN = "assisted-canary-token", "assisted-canary-offline"
FOLDER = {"type": "string", "enum": ["manifests", "openshift"]}
FILE_NAME = {"type": "string", "pattern": r"^[^\/]*\.(json|ya?ml(\.patch_?[a-zA-Z0-9_]*)?)$"}
TEXT = {"type": "string"}


def _object(required, **properties):
    return {"type": "object", "required": required, "properties": properties, "additionalProperties": False}


NO_QUERY, FILE_QUERY = _object([]), _object(["file_name"], folder=FOLDER, file_name=TEXT)
# By method and path under /v2/clusters/{cluster_id}: status, query and body.
OPERATIONS = {
    ("GET", ""): (200, NO_QUERY, None),
    ("GET", "/manifests"): (200, NO_QUERY, None),
    ("GET", "/manifests/files"): (200, FILE_QUERY, None),
    ("POST", "/manifests"): (
        201,
        NO_QUERY,
        _object(["file_name", "content"], folder=FOLDER, file_name=FILE_NAME, content=TEXT),
    ),
    ("PATCH", "/manifests"): (
        200,
        NO_QUERY,
        _object(["folder", "file_name"], folder=FOLDER, file_name=FILE_NAME, updated_content=TEXT),
    ),
    ("DELETE", "/manifests"): (200, FILE_QUERY, None),
    ("PATCH", "/install-config"): (201, NO_QUERY, TEXT),
}


class AssistedService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.clusters, self.failures = f"http://127.0.0.1:{self.server_port}", {}, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add(self, identity, name, domain):
        self.clusters[identity] = {
            "name": name,
            "base_dns_domain": domain,
            "status": "ready",
            "overrides": {},
            "files": {},
        }
        return self.clusters[identity]

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def _serve(self):
        status, answer = self._answer(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def _answer(self, text):
        url = urlsplit(self.path)
        if self.server.failures:
            return self.server.failures.pop(0), {"reason": "try later"}
        if url.path == "/token":
            known = dict(parse_qsl(text)).get("refresh_token") == OFFLINE_TOKEN
            return (200, {"access_token": TOKEN}) if known else (400, {"error": "invalid_grant", "echo": text})
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {}
        match = re.fullmatch(r"/api/assisted-install/v2/clusters/([^/]+)(.*)", url.path)
        if not match or match[1] not in self.server.clusters:
            return 404, {"reason": "Object Not Found"}
        status, query_schema, body_schema = OPERATIONS[self.command, match[2]]
        query, body = dict(parse_qsl(url.query)), json.loads(text or "null")
        jsonschema.validate(query, query_schema)
        jsonschema.validate(body, body_schema or {"type": "null"})
        cluster = self.server.clusters[match[1]]
        if self.command != "GET" and cluster["status"] != "ready":
            return 400, {"reason": "not in pre-installation states"}
        return status, self._act(cluster, match[2], query or body)

    def _act(self, cluster, path, given):
        files = cluster["files"]
        if path == "":
            shown = {key: cluster[key] for key in ("name", "base_dns_domain", "status")}
            return {
                **shown,
                "install_config_overrides": json.dumps(cluster["overrides"]) if cluster["overrides"] else "",
            }
        if path == "/install-config":
            cluster["overrides"] = json.loads(given)
            return ""
        if given is None:
            return [{"folder": folder, "file_name": name} for folder, name in files]
        key = (given.get("folder", "manifests"), given["file_name"])
        if self.command in ("GET", "DELETE"):
            return files[key] if self.command == "GET" else files.pop(key) and ""
        assert (key in files) == (self.command == "PATCH")
        files[key] = base64.b64decode(given.get("content") or given["updated_content"]).decode()
        assert yaml.safe_load(files[key])["kind"]
        return {"folder": key[0], "file_name": key[1]}
