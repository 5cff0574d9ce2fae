"""A test double of the Assisted Installer's API, for the calls that the collection makes.

OPERATIONS restates what swagger.yaml in openshift/assisted-service (Apache-2.0, commit 063b25795) says of them, and
every request is held to it. With DAY0_ASSISTED_SWAGGER set to that file, a test compares the two.
"""

import base64
import json

import jsonschema
import yaml

from .server import Double, Failure

TOKEN, OFFLINE_TOKEN = "assisted-canary-token", "assisted-canary-offline"
SERVICE_ACCOUNT = {"client_id": "assisted-client", "client_secret": "assisted-canary-secret"}
FOLDER = {"type": "string", "enum": ["manifests", "openshift"]}
FILE_NAME = {"type": "string", "pattern": r"^[^\/]*\.(json|ya?ml(\.patch_?[a-zA-Z0-9_]*)?)$"}
TEXT = {"type": "string"}


def _object(required, **properties):
    return {"type": "object", "required": required, "properties": properties, "additionalProperties": False}


NO_QUERY, FILE_QUERY = _object([]), _object(["file_name"], folder=FOLDER, file_name=TEXT)
# By method and path under /v2/clusters/{cluster_id}: query and body.
OPERATIONS = {
    ("GET", ""): (NO_QUERY, None),
    ("GET", "/manifests"): (NO_QUERY, None),
    ("GET", "/manifests/files"): (FILE_QUERY, None),
    ("POST", "/manifests"): (
        NO_QUERY,
        _object(["file_name", "content"], folder=FOLDER, file_name=FILE_NAME, content=TEXT),
    ),
    ("PATCH", "/manifests"): (
        NO_QUERY,
        _object(["folder", "file_name"], folder=FOLDER, file_name=FILE_NAME, updated_content=TEXT),
    ),
    ("DELETE", "/manifests"): (FILE_QUERY, None),
    ("PATCH", "/install-config"): (NO_QUERY, TEXT),
}


class AssistedService(Double):
    routes = {"POST /token": "_token", r"\w+ /api/assisted-install/v2/clusters/([^/]+)(.*)": "_cluster"}

    def __init__(self):
        super().__init__()
        self.clusters = {}
        self.authorization = f"Bearer {TOKEN}"  # the agent installer's service takes only the bare token

    def add(self, identity, name, domain):
        self.clusters[identity] = {
            "name": name,
            "base_dns_domain": domain,
            "status": "ready",
            "overrides": {},
            "files": {},
        }
        return self.clusters[identity]

    def _token(self, request):
        if request.values["grant_type"] == "client_credentials":
            if request.values != {"grant_type": "client_credentials", **SERVICE_ACCOUNT}:
                raise Failure(401, "unauthorized_client", request.values)
        elif request.values["refresh_token"] != OFFLINE_TOKEN:
            raise Failure(400, "invalid_grant", request.values)
        return {"access_token": TOKEN}

    def _cluster(self, request, identity, path):
        if request.headers["Authorization"] != self.authorization:
            raise Failure(401)
        query_schema, body_schema = OPERATIONS[request.method, path]
        jsonschema.validate(request.values, query_schema)
        jsonschema.validate(request.body, body_schema or {"type": "null"})
        if request.method != "GET" and self.clusters[identity]["status"] != "ready":
            raise Failure(400, "not in pre-installation states")
        return self._act(request.method, self.clusters[identity], path, request.values or request.body)

    def _act(self, method, cluster, path, given):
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
        if method == "GET":
            return files[key]
        if method == "DELETE":
            del files[key]
            return ""
        assert (key in files) == (method == "PATCH")
        files[key] = base64.b64decode(given.get("content") or given["updated_content"]).decode()
        assert yaml.safe_load(files[key])["kind"]
        return {"folder": key[0], "file_name": key[1]}
