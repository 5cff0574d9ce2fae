"""The controller's jobs. tests/integration/providers/test_concurrent_providers.py runs several at once."""

import json

from ansible_collections.day0.network.plugins.module_utils._core.checks import common
from ansible_collections.day0.network.plugins.plugin_utils._engine.calls import provider_class

from support.clusters import cluster


def test_unexpected_exception_is_an_error_that_quotes_nothing(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(provider_class("installer_manifests"), "apply", lambda *_: {}["CANARY"])
    run = driver.attempt("provision", cluster(cni="antrea", sysctls=None, manifests=str(tmp_path)), crashes=True)
    assert run.find(status="fail") == [run.one(common.UNEXPECTED_ERROR, error="KeyError")]
    assert (run.changes, len(run.report["not_written"])) == ([], 2)
    assert "CANARY" not in json.dumps(run.report)
