"""The playbooks as users run them, where no server is needed."""

import json
import re
import shutil
import socket
import threading
import time

import jsonschema
import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible_collections.day0.network.plugins.module_utils._core.checks import engine
from ansible_collections.day0.network.plugins.plugin_utils._engine import progress

from lab import hosts
from lab.shell import CACHE, CHECKOUT, STATE, run
from support.clusters import cluster
from support.input_samples import AGENT_CONFIG, HELPERNODE
from support.planning import INSTALL_CONFIG, plan
from support.playbooks import play

pytestmark = pytest.mark.ansible

SCHEMA = CHECKOUT / "docs/description.schema.json"


def in_folder(folder, **keys):
    """Return a cluster whose only work is local: manifests in the installer's folder."""
    (folder / "installer").mkdir(exist_ok=True)
    return cluster(cni="antrea", sysctls="machine_config", manifests="installer", **keys)


def delivered(folder):
    return sorted(path.name for path in folder.glob("installer/*/*"))


def test_plan_writes_the_same_bytes_to_the_default_folder_and_a_summary(tmp_path):
    (tmp_path / "my install-config.bak").write_text(INSTALL_CONFIG)
    command = ("ansible-playbook", "day0.network.plan", "-e", '{"day0_cluster": "my install-config.bak"}')
    written = []
    for options in ((), ("--check",)):
        output = run(*command, *options, cwd=tmp_path).stdout
        written.append((tmp_path / "day0-out/okd.example.com/plan.json").read_bytes())
        shutil.rmtree(tmp_path / "day0-out")
    assert written[0] == written[1]
    assert json.loads(written[0])["schema"] == 1
    assert all(text in output for text in ("plan of okd.example.com: ", "Fix: ", "/report.json", "changed=0"))


@pytest.mark.parametrize(
    ("options", "said"),
    [((), "No cluster description"), (("-e", '{"day0_cluster": {"name": "{{ nope }}"}}'), "'nope' is undefined")],
)
def test_even_a_run_without_input_leaves_a_report(tmp_path, options, said):
    assert run("ansible-playbook", "day0.network.provision", *options, cwd=tmp_path, check=False).returncode
    (finding,) = json.loads((tmp_path / "day0-out/_unnamed/report.json").read_text())["findings"]
    assert finding["status"] == "fail"
    assert said in finding["message"]


@pytest.mark.parametrize("playbook", ["plan", "provision", "verify", "rehearse", "teardown"])
def test_limit_is_refused(tmp_path, playbook):
    played = play(playbook, tmp_path, "-i", "a,b,", "--limit", "a", description=in_folder(tmp_path), succeeds=False)
    assert played.one(engine.LIMIT_GIVEN)
    assert delivered(tmp_path) == []


def task_count(played):
    assert "skipping" not in played.output
    return played.output.count("\nTASK [")


def test_tags_choose_sections_and_a_run_on_the_controller_shows_few_tasks(tmp_path):
    description = in_folder(tmp_path)
    assert play("provision", tmp_path, "--tags=dns", description=description).report["changes"] == []
    skipping = play("provision", tmp_path, "--skip-tags=sysctls,verify", description=description)
    assert (skipping.report["changes"], task_count(skipping)) == ([], 5)
    choosing = play("provision", tmp_path, "--tags=sysctls", description=description)
    assert (choosing.changed, task_count(choosing)) == (1, 6)
    assert len(delivered(tmp_path)) == 2


def test_tags_of_the_sections_are_listed(tmp_path):
    output = play("provision", tmp_path, "--list-tags").output
    assert "[always, dhcp, dns, load_balancer, security_groups, sysctls, verify]" in output


def test_teardown_needs_only_the_name_and_the_providers(driver, tmp_path):
    description = in_folder(tmp_path)
    driver.provision(description)
    broken = description | {"networks": {"machine": "nonsense"}, "nodes": "gone.csv"}
    driver.fails(broken | {"sysctls": "machine_confg"}, "teardown")
    assert delivered(tmp_path)
    play("teardown", tmp_path, description=broken)
    assert delivered(tmp_path) == []


def test_write_that_fails_stops_the_later_ones_and_the_report_says_how_far_it_got(tmp_path):
    description = in_folder(tmp_path, security_groups={"provider": "nftables", "delivery": "machine_config"})
    (tmp_path / "installer/openshift/.99-day0-worker-nftables.yaml.day0").mkdir(
        parents=True
    )  # blocks its temporary file
    played = play("provision", tmp_path, description=description, succeeds=False)
    assert [path.name for path in tmp_path.glob("installer/*/99-*")] == ["99-day0-master-nftables.yaml"]
    written = [change["name"].rpartition("day0-")[2] for change in played.report["changes"]]
    left = [change["name"].rpartition("day0-")[2] for change in played.report["not_written"]]
    assert written == ["master-nftables.yaml"]
    assert left == ["worker-nftables.yaml", "master-sysctls.yaml", "worker-sysctls.yaml"]
    assert "1 error, 1 change, 3 not written" in played.output
    assert played.changed == 1


def test_files_encrypted_with_vault_are_read_with_the_runs_secret(tmp_path):
    vault = VaultLib([("default", VaultSecret(b"open sesame"))])
    (tmp_path / "password").write_text("open sesame")
    (tmp_path / "config").write_bytes(vault.encrypt(INSTALL_CONFIG))
    (tmp_path / "cluster.yml").write_bytes(vault.encrypt("install_config: config"))
    (tmp_path / "hosts.day0.yml").write_text("{plugin: day0.network.cluster, cluster: cluster.yml}")
    tasks = [{"debug": {"msg": "looked up {{ lookup('day0.network.plan', 'cluster.yml').cluster.name }}"}}]
    site = [{"import_playbook": "day0.network.plan"}, {"hosts": "localhost", "gather_facts": False, "tasks": tasks}]
    (tmp_path / "site.yml").write_text(json.dumps(site))
    options = ("-eday0_cluster=cluster.yml", "-ihosts.day0.yml", "--vault-password-file=password", "-vvv")
    output = play("site.yml", tmp_path, *options).output
    assert all(
        text in output for text in ("plan of okd.example.com: ", "looked up okd", "hosts.day0.yml inventory source")
    )
    assert "CANARY" not in output


SECRETS = "\nhidden:\n  password: CANARY\n  token: \"{{ lookup('pipe', 'touch evaluated') }}\"\n"


@pytest.mark.parametrize("damage", ["", "  bad: [CANARY\n"], ids=["sound", "broken"])
def test_no_secret_in_a_file_reaches_any_output_and_nothing_is_evaluated(tmp_path, damage):
    proxy = "proxy: {httpProxy: 'http://user:CANARY@proxy.example.com:3128'}\n"
    files = {
        "install_config": INSTALL_CONFIG + proxy,
        "agent_config": AGENT_CONFIG,
    }
    files["helpernode_vars"] = HELPERNODE + "staticips: true\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text + SECRETS + damage)
    (tmp_path / "nodes.csv").write_text("name,role,ip,password\nw0,worker,10.0.0.20,CANARY\n")
    description = {"name": "okd", "base_domain": "example.com", "nodes": "nodes.csv", **{name: name for name in files}}
    played = play("plan", tmp_path, "-vvv", description=description, succeeds=not damage)
    written = [path.read_text() for path in played.folder.rglob("*") if path.is_file()]
    assert len(written) >= 2
    assert "canary" not in (played.output + "".join(written)).lower()
    assert not list(tmp_path.rglob("evaluated")) + list(CHECKOUT.glob("playbooks/evaluated"))


def test_nodes_come_from_the_real_inventory(tmp_path):
    (tmp_path / "hosts.ini").write_text("[masters]\nm0 ansible_host='10.0.0.{{ 5 + 5 }}' mac=52:54:00:12:34:56\n")
    description = cluster(nodes={"groups": {"control_plane": "masters"}})
    played = play("plan", tmp_path, "-i", "hosts.ini", description=description)
    nodes = json.loads((played.folder / "plan.json").read_text())["cluster"]["nodes"]
    assert nodes == [{"name": "m0", "role": "control_plane", "ip": ["10.0.0.10"], "mac": "52:54:00:12:34:56"}]


def test_unreachable_host_is_a_finding(lab, tmp_path):
    description = cluster(dns={"provider": "dnsmasq", "host": "down"})
    options = ("-i", "down,", "-e", "ansible_host=127.0.0.1 ansible_port=1")
    played = play("provision", tmp_path, *options, description=description, succeeds=False)
    assert played.find(status="fail") == [played.one(engine.MODULE_DID_NOT_RUN, subjects="down")]
    assert "Connection refused" in played.errors[0]


def test_verify_does_not_wait_for_each_node_that_drops_ssh(boot, tmp_path):
    silent, _ = boot("master0", "worker0")
    silent.sh("ip address add 10.0.0.11/24 dev eth0; ip address add 10.0.0.12/24 dev eth0")
    silent.install("nftables")
    silent.run("nft", "table inet t { chain c { type filter hook input priority 0; policy drop; }; }")
    played = play("verify", tmp_path, "-i", hosts.INVENTORY, "--timeout=3", description=cluster(), succeeds=False)
    assert [finding["subjects"] for finding in played.find("node.visit")] == [["master0"], ["master1", "master2"]]
    assert "timed out" in played.one("node.visit", subjects="master0")["message"]
    assert played.find("time.nodes", subjects="worker0", status="pass"), "the node that answers is still checked"


def test_node_behind_a_jump_host_is_verified(boot, tmp_path):
    _, hidden = boot("services", "master0")
    hidden.install("nftables")
    rules = "type filter hook input priority 0; ip saddr 10.0.0.1 drop;"
    hidden.run("nft", f"table inet t {{ chain c {{ {rules} }}; }}")
    jump = f"ssh {hosts.SSH_ARGUMENTS} -i {STATE}/key -W %h:%p root@10.0.0.2"
    inventory = {"all": {"hosts": {"master0": {"ansible_ssh_extra_args": f"-o ProxyCommand='{jump}'"}}}}
    (tmp_path / "jump.json").write_text(json.dumps(inventory))
    options = ("-i", hosts.INVENTORY, "-i", "jump.json")
    played = play("verify", tmp_path, *options, description=cluster(probe="services"))
    assert played.find("time.nodes", subjects="master0", status="pass")


def test_probe_host_without_root_measures_what_it_can(boot, tmp_path):
    (services,) = boot("services")
    services.sh("useradd -m -p '*' guest; cp -r /root/.ssh /home/guest; chown -R guest /home/guest")
    description, options = cluster(dhcp="external", probe="services"), ("-i", hosts.INVENTORY, "-eansible_user=guest")
    played = play("verify", tmp_path, *options, description=description)
    assert "services" in [finding["measured_from"] for finding in played.find("dhcp.offer", status="skipped")]
    assert "did not run" not in str(played.report["findings"])


def test_slow_call_says_what_it_waits_for(lab, tmp_path):
    def answer_nothing(server):
        with server.accept()[0]:
            time.sleep(progress.FIRST_PAUSE + 0.5)
            server.close()  # so that the provider's retries are refused at once

    with socket.create_server(("127.0.0.1", 0)) as silent:
        threading.Thread(target=answer_nothing, args=(silent,)).start()
        description = cluster(dns={"provider": "powerdns", "url": f"http://127.0.0.1:{silent.getsockname()[1]}"})
        options = ("-e", json.dumps({"day0_credentials": {"powerdns": {"api_key": "key"}}}))
        played = play("provision", tmp_path, *options, description=description, succeeds=False)
    assert "Waiting for dns: powerdns_records (" in played.output


@pytest.mark.parametrize("core", ["2.16", "2.22"])
def test_oldest_and_the_newest_ansible_core(lab, boot, tmp_path, core):
    (services,) = boot("services")
    program = CACHE / f"core{core}/bin/ansible-playbook"
    assert f"[core {core}." in run(program, "--version").stdout
    description = in_folder(tmp_path, dns={"provider": "dnsmasq", "host": "services"}, probe="services")
    options = ("-i", hosts.INVENTORY, "-e", f"ansible_python_interpreter={services.add_python(CACHE / 'python3.9')}")

    def report(playbook, **more):
        return play(playbook, tmp_path, *options, description=description, program=program, **more).report

    shows_stats = {"ANSIBLE_SHOW_CUSTOM_STATS": "1"}
    planned = play("plan", tmp_path, *options, description=description, program=program, environment=shows_stats)
    assert planned.report["plan"]["records"]
    assert re.search(r'RUN: \{\s*"day0_results": \{\s*"okd.example.com"', planned.output)
    found = report("provision", succeeds=False)["findings"]  # not ready, since this site has no way to a registry
    assert ("dns.reverse", "pass") in [(finding["check"], finding["status"]) for finding in found]
    assert services.dig("10.0.0.2", "api.okd.example.com") == ["10.0.0.2"]
    # Here the controller's work, the manifests, comes first. The host's must not inherit that local connection.
    assert report("teardown")["changes"]
    assert services.sh("find /etc -name '*day0*'") == ""


@pytest.mark.parametrize("example", sorted(CHECKOUT.glob("examples/*.yml")), ids=lambda path: path.name)
def test_every_example_plans(example):
    assert plan(example).errors == []
    jsonschema.validate(yaml.safe_load(example.read_text()), json.loads(SCHEMA.read_text()))


def test_description_is_also_looked_for_beside_the_users_playbook(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/cluster.yml").write_text(json.dumps(cluster(name="beside")))
    looked_up = {"debug": {"msg": "looked up {{ lookup('day0.network.plan', 'cluster.yml').cluster.name }}"}}
    plays = [
        {"hosts": "localhost", "gather_facts": False, "roles": ["day0.network.plan"], "tasks": [looked_up]},
        {"import_playbook": "day0.network.plan"},
    ]
    (tmp_path / "site/site.yml").write_text(json.dumps(plays))

    def names():
        output = play("site/site.yml", tmp_path, "-eday0_cluster=cluster.yml").output
        return re.findall(r"(?:plan of|looked up) (\w+)", output)

    assert names() == ["beside"] * 3
    (tmp_path / "cluster.yml").write_text(json.dumps(cluster(name="typed")))
    assert names() == ["typed"] * 3
