#!/usr/bin/env bash
# Installs the wheel, and then the repository's HEAD by its git URL, on every supported Python.
# Each install must do the main job from outside the checkout. Run it after ./setup.sh test.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_USE_PEP517=1
[ "$(id -u)" = 0 ] && as_root=() || as_root=(sudo)

find_python() {
    local candidate
    for candidate in "/usr/bin/python$1" "python$1" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin/python; do
        if "$candidate" -c 'import ensurepip' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "Python $1 is neither on the PATH nor in pyenv" >&2
    return 1
}

main_job() {
    echo "==> Python $version, from $1"
    "${as_root[@]}" "$version/bin/python" -B -m pytest -q -p no:cacheprovider "$checkout/tests/service/test_main_job.py"
}

"$checkout/.venv/bin/python" -m pip wheel --no-deps "$checkout"
for version in 3.11 3.12 3.13; do
    python=$(find_python $version)
    "$python" -m venv $version
    $version/bin/pip install bayesmilter-*.whl pytest dnspython psutil
    main_job "the wheel"
    $version/bin/pip uninstall --yes bayesmilter
    $version/bin/pip install "git+file://$checkout"
    main_job git
done
