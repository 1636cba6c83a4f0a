"""The alert rules and the dashboard, with a real Prometheus."""

import json
import re
import subprocess
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from cluster import reserve_port
from node import ROOT, clean_environment, wait_until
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


@pytest.fixture
def query(used, tmp_path):
    """Asks a Prometheus that scrapes the node, and is set up as the manual says."""
    config = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/monitoring.md").read_text(), re.S)[1]
    config = config.replace("127.0.0.1:9001", used.start().admin_address)
    config = config.replace("/usr/share/doc/talus", str(ROOT))
    quick = "global: {scrape_interval: 200ms, evaluation_interval: 200ms}\n"
    (tmp_path / "prometheus.yml").write_text(quick + config)
    with reserve_port() as holder:
        wire = Wire(f"127.0.0.1:{holder.getsockname()[1]}", "", "")
        command = ["prometheus", f"--config.file={tmp_path}/prometheus.yml"]
        command += [f"--storage.tsdb.path={tmp_path}/tsdb", f"--web.listen-address={wire.address}"]

        def ask(expression):
            with suppress(ConnectionError):
                reply = wire.send("GET", f"/api/v1/query?{urlencode({'query': expression})}")
                assert reply.status in (200, 503), reply
                return reply.status == 200 and json.loads(reply.body)["data"]["result"]

        with subprocess.Popen(command, env=clean_environment()) as prometheus:
            yield ask
            prometheus.kill()


def test_prometheus_feeds_every_panel_and_sees_rot(used, query):
    used.wire.ok("PUT", "/data/more", used.data)
    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        for target in panel["targets"]:
            expression = target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1m")
            wait_until(lambda: query(expression), f"there is data for {expression}")
    assert query("talus_objects")[0]["value"][1] == "2"
    assert not query('ALERTS{alertstate="firing"}')
    rot(used.folder, used.data)
    used.admin("scrub", "run")
    for name in ["TalusCorruptChunk", "TalusDataLost"]:
        wait_until(lambda: query(f'ALERTS{{alertname="{name}",alertstate="firing"}}'), name)
