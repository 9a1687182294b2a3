"""The files in deploy/ against the real programs. deploy/check.sh checks their syntax."""

import re
from pathlib import Path

from conftest import run
from messaging import Deployment

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_dashboards_alerts_and_probes_name_only_metrics_that_exist(server, ann, start):
    proxy = Deployment(server, start).add_proxy()
    ann("sign", "--authority", "release", "-")
    served = {name.split("{")[0] for daemon in (server, proxy) for name in daemon.metrics()}
    texts = [path.read_text() for path in DEPLOY.rglob("*") if path.suffix in (".json", ".yaml", ".tpl")]
    named = set(re.findall(r"portcullis_(\w+)", "".join(texts)))
    assert len(named) > 10
    assert named <= served


def test_the_compose_settings_are_valid():
    run("portcullis-server", "run", "--dir", DEPLOY / "compose", code=1, says="/run/secrets/seal.key")
