#!/usr/bin/env bash
# Install the committed project outside the checkout, and run the README's main job and a few others with it.
# Usage: .ci/check_install.sh wheel|git PYTHON
set -euo pipefail
repository=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"$2" -m venv env
if [ "$1" = wheel ]; then
  env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$repository"
  env/bin/pip install --quiet --no-compile dist/*.whl
else
  env/bin/pip install --quiet --no-compile "git+file://$repository"
fi
cp -r "$repository/runs/demo" demo
env/bin/orf-ir fuse demo/runs -o fused.trec
env/bin/orf-ir evaluate fused.trec demo/runs --qrels demo/qrels.txt
env/bin/orf-ir fuse demo/runs -m copeland -o fused.trec
env/bin/orf-ir check fused.trec --topics demo/topics.tsv
env/bin/orf-ir compare demo/runs --qrels demo/qrels.txt --plot plot.png >/dev/null
env/bin/python -c 'import orf_ir; [getattr(orf_ir, name) for name in orf_ir.__all__]'
echo "$1 install works on $(env/bin/python --version)"
