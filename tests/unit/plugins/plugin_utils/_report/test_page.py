"""The text of report.html. tests/integration/playbooks/test_report_page.py opens it in a browser."""

from ansible_collections.day0.network.plugins.module_utils._core.checks import common
from ansible_collections.day0.network.plugins.plugin_utils._report.page import page
from ansible_collections.day0.network.plugins.plugin_utils._report.report import make_report
from ansible_collections.day0.network.plugins.plugin_utils._report.run_info import start_of_run


def test_page_separates_what_was_written_from_what_was_not():
    made, unconfirmed, left = (
        {"section": "dns", "host": "services", "action": "create", "kind": "record", "name": name}
        for name in ("<first>", "second", "third")
    )
    changes = [made, unconfirmed | {"unconfirmed": True}]
    report = make_report("provision", start_of_run(None), [], changes=changes, not_written=[left])
    tables = page(report, None).split("<summary>")[1:]
    assert [table.partition("</summary>")[0].split()[0] for table in tables] == ["Changed:", "Under", "Not"]
    assert all(name in table for name, table in zip(("&lt;first&gt;", "second", "third"), tables, strict=True))


def test_page_names_every_subject_of_a_finding():
    names = [f"node{number}" for number in range(20)]
    report = make_report("provision", start_of_run(None), [common.VM_NOT_CREATED.about(names)])
    assert ", ".join(names) in page(report, None)
