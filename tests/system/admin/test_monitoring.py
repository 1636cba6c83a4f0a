"""The alert rules and the dashboard, with a real Prometheus."""

import json
import re
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from authority import Authority
from channels import CHANNEL_FLAGS
from cluster import reserve_port
from node import MIB, ROOT, clean_environment, wait_until
from sites import add_remote, command, new_bucket, put_rules, root_client, rule
from tamper import rot
from wire import Wire

ALERTS = ROOT / "docs" / "monitoring" / "alerts.yml"
ALERT_TESTS = ROOT / "tests" / "monitoring" / "alerts_test.yml"
DASHBOARD = ROOT / "docs" / "monitoring" / "grafana.json"


def alert_names(path):
    return set(re.findall(r"\bTalus[A-Z]\w+", path.read_text()))


def test_each_alert_fires_when_it_should():
    assert alert_names(ALERT_TESTS) == alert_names(ALERTS)
    assert alert_names(ROOT / "docs" / "monitoring.md") == alert_names(ALERTS)
    subprocess.run(["promtool", "test", "rules", ALERT_TESTS], check=True)


def test_they_use_only_metrics_that_exist(node):
    families = set(re.findall(r"^# TYPE (\w+)", node.metrics_text(), re.MULTILINE))
    used = re.findall(r"talus_\w+", ALERTS.read_text() + DASHBOARD.read_text())
    assert {name.removesuffix("_bucket") for name in used} <= families


@contextmanager
def prometheus(nodes, folder):
    """Yields a function that asks a Prometheus, which is set up as the manual says."""
    config = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/monitoring.md").read_text(), re.S)[1]
    config = config.replace("127.0.0.1:9001", '", "'.join(node.admin_address for node in nodes))
    config = config.replace("/usr/share/doc/talus", str(ROOT))
    quick = "global: {scrape_interval: 1s, evaluation_interval: 1s}\n"
    (folder / "prometheus.yml").write_text(quick + config)
    with reserve_port() as holder:
        wire = Wire(f"127.0.0.1:{holder.getsockname()[1]}", "", "")
        line = ["prometheus", f"--config.file={folder}/prometheus.yml"]
        line += [f"--storage.tsdb.path={folder}/tsdb", f"--web.listen-address={wire.address}"]

        def ask(endpoint, **parameters):
            with suppress(ConnectionError):
                reply = wire.send("GET", f"/api/v1/{endpoint}?{urlencode(parameters)}")
                assert reply.status in (200, 503), reply
                return reply.status == 200 and json.loads(reply.body)["data"]

        with subprocess.Popen(line, env=clean_environment()) as server:
            try:
                yield lambda *words, **named: wait_until(lambda: ask(*words, **named), "it answers")
            finally:
                server.kill()


def await_samples(ask, expression):
    return wait_until(lambda: ask("query", query=expression)["result"], f"data for {expression}")


def labels_of(samples):
    return set.intersection(*(set(sample["metric"]) for sample in samples))


def check_names(ask, expression):
    """An alert that is quiet gives no samples, so each of its selectors is asked alone. Returns the
    labels that they have."""
    grouped = re.findall(r"\b(?:by|on) \(([^)]*)\)", expression)
    wanted = set(re.findall(r"\w+", " ".join(grouped)))
    labels = set()
    for selector in re.findall(r"\b(?:talus_\w+|up\b)(?:\{.*?\})?", expression):
        labels |= labels_of(await_samples(ask, selector))
        name = selector.split("{")[0]
        for label, choices in re.findall(r'(\w+)(?:=~|!=|=)"(.*?)"', selector):
            for choice in choices.split("|"):
                await_samples(ask, f'{name}{{{label}=~"{choice}"}}')
    assert wanted <= labels, expression
    return wanted or labels


def check_dashboard(ask):
    dashboard = json.loads(DASHBOARD.read_text())
    variable = dashboard["templating"]["list"][1]["query"]
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable).groups()
    assert label in labels_of(await_samples(ask, metric))
    for target in (target for panel in dashboard["panels"] for target in panel["targets"]):
        expression = target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1m")
        check_names(ask, expression)
        legend = set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))
        assert legend <= labels_of(await_samples(ask, expression)), expression


def check_alerts(ask):
    rules = wait_until(lambda: ask("rules")["groups"], "the rules are loaded")[0]["rules"]
    assert {alert["name"] for alert in rules} == alert_names(ALERTS)
    for alert in rules:
        labels = check_names(ask, alert["query"])
        # 'and on' keeps all the labels of its left side.
        if " and on " in alert["query"]:
            labels = check_names(ask, alert["query"].split(" and on ")[0])
        assert set(re.findall(r"\$labels\.(\w+)", alert["annotations"]["summary"])) <= labels
        ask("query", query=alert["query"])


def use_every_feature(node, other):
    """Some metrics have no sample without a quota, a remote or a webhook."""
    command(node, "quota", "set", "data", "--size", "1GiB")
    s3 = root_client(node)
    source = new_bucket(s3)
    put_rules(s3, source, add_remote(node, other.url), rule(new_bucket(root_client(other))))
    command(node, "channel", "create", "events", "--public")
    command(node, "channel", "attach", "events", f"{other.url}/hook")


def test_every_panel_and_alert_names_what_live_nodes_have(cluster, rng):
    nodes = cluster.grow(3, *CHANNEL_FLAGS)
    nodes[0].fill(rng, 3, MIB)
    pair = Authority(cluster.folder).issue("s3.test")
    pem = cluster.folder / "pair.pem"
    pem.write_bytes(pair.chain + pair.key)
    with_tls = cluster.add("--tls-cert", pem, "--tls-key", pem, join=[])
    use_every_feature(nodes[0], cluster.add(join=[]))
    with prometheus([*nodes, with_tls], cluster.folder) as ask:
        check_dashboard(ask)
        check_alerts(ask)


def test_prometheus_sees_rot(used, tmp_path):
    with prometheus([used.start()], tmp_path) as ask:
        assert await_samples(ask, "talus_objects")[0]["value"][1] == "1"
        assert not ask("query", query='ALERTS{alertstate="firing"}')["result"]
        rot(used.folder, used.data)
        used.admin("scrub", "run")
        for name in ["TalusCorruptChunk", "TalusDataLost"]:
            await_samples(ask, f'ALERTS{{alertname="{name}",alertstate="firing"}}')
