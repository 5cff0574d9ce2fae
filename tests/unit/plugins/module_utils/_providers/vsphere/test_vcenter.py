"""What the vCenter simulator cannot show about a session."""

from types import SimpleNamespace

import pytest
from ansible_collections.day0.network.plugins.module_utils._providers.vsphere.vcenter import VCenter
from pyVmomi import vim, vmodl


def page(name, token):
    return SimpleNamespace(objects=[SimpleNamespace(obj=name, propSet=[])], token=token)


def fetch(*responses):
    """Return what is fetched from a vCenter that gives these pages and errors in turn."""
    remaining = list(responses)

    def respond(*arguments):
        response = remaining.pop(0)
        if isinstance(response, Exception):
            raise response
        return response

    collector = SimpleNamespace(RetrievePropertiesEx=respond, ContinueRetrievePropertiesEx=respond)
    views = SimpleNamespace(CreateContainerView=lambda *_: vim.view.ContainerView("view"))
    content = SimpleNamespace(propertyCollector=collector, viewManager=views, rootFolder=None)
    return list(VCenter(content, "").fetch_all({"Folder": ["name"]}))


def test_every_page_of_a_fetch_is_read():
    assert fetch(page("first", "more"), page("second", None)) == ["first", "second"]


def test_fetch_starts_again_if_an_object_is_deleted_meanwhile():
    assert fetch(page("deleted", "more"), vmodl.fault.ManagedObjectNotFound(), page("kept", None)) == ["kept"]


def test_fetch_does_not_start_again_for_ever():
    with pytest.raises(vmodl.fault.ManagedObjectNotFound):
        fetch(*[vmodl.fault.ManagedObjectNotFound()] * 20)
