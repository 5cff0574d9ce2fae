"""What the vCenter simulator cannot show about a session."""

from types import SimpleNamespace

from ansible_collections.day0.network.plugins.module_utils._providers.vsphere.vcenter import VCenter
from pyVmomi import vim


def page(name, token):
    return SimpleNamespace(objects=[SimpleNamespace(obj=name, propSet=[])], token=token)


def test_every_page_of_a_fetch_is_read():
    collector = SimpleNamespace(
        RetrievePropertiesEx=lambda *_: page("first", "more"),
        ContinueRetrievePropertiesEx=lambda token: page("second", None),
    )
    views = SimpleNamespace(CreateContainerView=lambda *_: vim.view.ContainerView("view"))
    content = SimpleNamespace(propertyCollector=collector, viewManager=views, rootFolder=None)
    assert list(VCenter(content, "").fetch_all({"Folder": ["name"]})) == ["first", "second"]
