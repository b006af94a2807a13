#!/bin/sh
# Install the last commit as a wheel, as an sdist, as a plain archive and from a git URL, each into a
# fresh environment outside the checkout, and run the demo from each.

set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$checkout" source
python3 -m venv builder
builder/bin/pip install --quiet build
builder/bin/python -m build --outdir dist source >build.log 2>&1 || {
    cat build.log >&2
    exit 1
}
git -C source archive --prefix plain/ -o ../dist/plain.zip HEAD
rm -rf source

for package in dist/*.whl dist/*.tar.gz dist/plain.zip "git+file://$checkout"; do
    python3 -m venv --clear user
    user/bin/pip install --quiet "$package"
    rm -rf demo
    started=$(date +%s)
    user/bin/svmhtk demo demo >demo.log 2>&1 || {
        cat demo.log >&2
        exit 1
    }
    echo "$package: $(user/bin/svmhtk --version), $(grep -o 'Acc=[0-9.]*' demo.log) in $(($(date +%s) - started)) s"
done
