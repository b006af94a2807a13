#!/bin/bash
# Cross-compile the checkout for AArch64, check its hot loops, and test its kernels under emulation.
#
# usage: aarch64.sh WORK [gcc | clang] [PYTEST_ARGUMENT ...]
#
# It needs Debian with its own version of Python, and:
#   dpkg --add-architecture arm64 && apt update && apt install qemu-user g++-aarch64-linux-gnu clang

set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${1:?usage: aarch64.sh WORK [gcc | clang] [PYTEST_ARGUMENT ...]}"
cd "$1"
work=$PWD
compiler=${2:-gcc}
shift $(($# < 2 ? 1 : 2))
python=$(python3 -c 'import sys; print("python%d.%d" % sys.version_info[:2])')

if [ ! -d root ]; then
    apt-cache depends --recurse --important "$python:arm64" "lib$python-dev:arm64" libstdc++6:arm64 \
        libgomp1:arm64 | grep -E '^[a-z].*:arm64$' | sort -u | xargs apt-get download --quiet
    for package in *.deb; do
        dpkg --extract "$package" unpacking && rm "$package"
    done
    mv unpacking root
fi

cross() {
    CC=$1 LDSHARED="$1 -shared" CXX=aarch64-linux-gnu-g++ \
        LDCXXSHARED="aarch64-linux-gnu-g++ -shared" _PYTHON_HOST_PLATFORM=linux-aarch64 \
        CPPFLAGS="-I$work/root/usr/include/$python -idirafter $work/root/usr/include" \
        python3 -m pip wheel --quiet --no-deps --no-cache-dir --wheel-dir "$2" "$3"
}

cc=aarch64-linux-gnu-gcc
[ -d libsvm ] || cross $cc libsvm libsvm-official # which has no wheel for this processor
[ "$compiler" = gcc ] || cc="clang --target=aarch64-linux-gnu"
rm -rf source ours site
mkdir source
git -C "$checkout" ls-files -z | tar -C "$checkout" --null -T - -c | tar -C source -x
cross "$cc" ours ./source
rm -rf source/svmhtk

platforms=(--platform=linux_aarch64 --platform=manylinux{2014,_2_{24..36}}_aarch64)
python3 -m pip install --quiet --target site --only-binary :all: "${platforms[@]}" \
    ours/*.whl libsvm/*.whl pytest av distributed matplotlib praatio scikit-learn

python3 "$checkout/tools/builds/neon_loops.py" site/svmhtk_kernels/simd_baseline.*.so
PYTHONPATH=$work/site qemu-aarch64 -L root "root/usr/bin/$python" -m pytest --quiet \
    -m "kernels and not slow" "$@" source/tests
