#!/bin/bash
# Install the last commit in several ways, each in a fresh environment outside the checkout.
#
# usage: check_installs.sh [WAY ...]    (default: all of them)
#
#   wheel      audited, and then installed and run with no compiler on PATH
#   sdist      archive      git
#   oldest     the oldest Python, build tools and dependencies that pyproject.toml allows
#   newest     the newest Python, with the wheel that this one builds for the stable ABI
#   clang      checked (with Cython's bounds checks)
#
# Each runs the demo, align and listen. The last four also run the tests of the kernels.
# OLDEST_PYTHON and NEWEST_PYTHON name those interpreters, if the ones on PATH will not do.

set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

quietly() {
    "$@" >log 2>&1 || {
        cat log >&2
        exit 1
    }
}

install() {
    quietly user/bin/pip install "$@"
}

build() {
    quietly python3 -m venv builder
    quietly builder/bin/pip install build auditwheel patchelf
    quietly builder/bin/python -m build "$1" --outdir dist source
}

# Print the requirements of one table of pyproject.toml, each held to its lowest version.
lowest() {
    sed -n "/^\[$1\]/,/^\[/p" source/pyproject.toml | grep -v "== 'win32'" |
        grep -oE '"[A-Za-z0-9_-]+>=[0-9.]+"' | tr -d '"' | sed 's/>=/==/'
}

install_wheel() {
    build --wheel
    PATH=$scratch/builder/bin:$PATH quietly auditwheel repair --wheel-dir audited dist/*.whl
    wheel=$(echo audited/*.whl)
    basename "$wheel"
    # docopt, which num2words needs, is pure Python and has no wheel.
    quietly env PATH="$scratch/user/bin" pip install --only-binary :all: --no-binary docopt \
        "${wheel}[english]"
    path=$scratch/user/bin
}

install_sdist() {
    build --sdist
    install "$(echo dist/*.tar.gz)[english]"
}

install_archive() {
    git -C source archive --prefix plain/ -o ../plain.zip HEAD
    install "plain.zip[english]"
}

install_git() {
    install "git+file://$checkout"
    install "svmhtk[english]" # as our messages advise
}

install_oldest() {
    quietly "${OLDEST_PYTHON:-python3.10}" -m venv --clear user
    { lowest build-system && lowest project; } >tools.txt
    install wheel --requirement tools.txt
    lowest project.optional-dependencies | cat - tools.txt >constraints.txt
    install --no-build-isolation --constraint constraints.txt "./source[test]"
}

install_newest() {
    build --wheel
    newest=$(compgen -c python3. | grep -E '^python3\.[0-9]+$' | sort -V | tail -n 1)
    quietly "${NEWEST_PYTHON:-$newest}" -m venv --clear user
    install "$(echo dist/*.whl)[test]"
}

install_clang() {
    CC=clang build --wheel
    install "$(echo dist/*.whl)[test]"
}

install_checked() {
    SVMHTK_BOUNDSCHECK=1 install "./source[test]"
}

[ $# -gt 0 ] || set -- wheel sdist archive git oldest newest clang checked
for way in "$@"; do
    declare -F "install_$way" >/dev/null || {
        echo "no such way: $way" >&2
        exit 2
    }
    echo "== $way"
    rm -rf source dist audited
    git clone --quiet "$checkout" source
    python3 -m venv --clear user
    path=$PATH
    "install_$way"
    user/bin/python --version
    rm -rf source/svmhtk source/cython_ext/*/ # so that only what was installed can run
    env PATH="$path" user/bin/python source/tools/builds/try_install.py
    if [ -x user/bin/pytest ]; then
        # A kernel cannot raise an IndexError, and so it reports one as unraisable.
        quietly user/bin/pytest --quiet --numprocesses auto -m "kernels and not slow" \
            -W error::pytest.PytestUnraisableExceptionWarning source/tests
        tail -n 1 log
    fi
done
