#!/usr/bin/env bash
# Checks each file here with its own program. `./dev lint` installs those and runs this.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The programs need not be installed for their units to be checked.
for unit in systemd/*.service; do
  copy=$scratch/${unit##*/}
  cat "$unit" systemd/hardening.conf | sed -E 's,=/usr/bin/portcullis-(server|proxy),=/bin/true,' >"$copy"
  systemd-analyze security --offline=true --threshold=20 "$copy" | tail -n 1
done
cp systemd/*.timer "$scratch"
systemd-analyze verify "$scratch"/portcullis-* 2>&1 | (! grep portcullis)

promtool check config compose/prometheus.yaml
promtool test rules monitoring/alerts_test.yaml
python3 - >"$scratch/panels.yaml" <<'PYTHON'
import json
panels = json.load(open("monitoring/dashboard.json"))["panels"]
rules = [{"record": f"panel{p['id']}", "expr": p["targets"][0]["expr"].replace("$__rate_interval", "5m")} for p in panels]
print(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
PYTHON
promtool check rules "$scratch/panels.yaml"

POSTGRES_PASSWORD=check docker-compose -f compose/compose.yaml config >"$scratch/compose.yaml"
[ "$(grep -c '^ *build:' "$scratch/compose.yaml")" = 1 ]

values=(--set server.database=postgresql://portcullis@db/portcullis --set proxy.replicas=2 --set proxy.gpu=true)
helm lint --quiet --strict helm/portcullis "${values[@]}"
helm template check helm/portcullis "${values[@]}" >"$scratch/chart.yaml"
grep -q 'nvidia.com/gpu: 1' "$scratch/chart.yaml"
