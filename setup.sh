#!/usr/bin/env bash
# Sets bayesmilter up on Debian or Ubuntu. It never installs, changes or starts a mail server.
set -euo pipefail

usage() {
    cat <<'END'
usage: ./setup.sh COMMAND

  run             try it: serve on loopback as this user, until Ctrl-C
  test [ARGS...]  run the tests, with ARGS for pytest
  install         install or upgrade the service, its user and its config
  package         build a Debian package in dist/

PYTHON names another interpreter than /usr/bin/python3. It must be 3.11 or later.
END
}

cd "$(dirname "$(readlink -f "$0")")"
export PYTHON=${PYTHON:-/usr/bin/python3}
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_USE_PEP517=1
BUILD_PACKAGES=(ca-certificates gcc libc6-dev libmilter-dev python3 python3-dev python3-venv)
TEST_PACKAGES=(chromium debian-archive-keyring git iproute2 mount passwd procps util-linux)

say() { printf '==> %s\n' "$*" >&2; }
fail() { printf 'setup.sh: %s\n' "$*" >&2; exit 1; }

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        fail "this step needs root, and sudo is not installed: $*"
    fi
}

need_packages() {
    if ! command -v apt-get >/dev/null; then
        say "There is no apt here. Make sure that you have the equivalents of: $*"
        return
    fi
    local package missing=()
    for package; do
        dpkg-query -Wf '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    say "Installing system packages: ${missing[*]}"
    as_root apt-get -qq update || say "apt could not update every source; trying with what it has"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends --no-remove \
        -o DPkg::Lock::Timeout=120 "${missing[@]}" >/dev/null
}

need_compiler_and_python() {
    need_packages "${BUILD_PACKAGES[@]}" "$@"
    "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
        fail "$PYTHON is not Python 3.11 or later; set PYTHON to one that is"
}

compiled_sources() {
    local types
    for types in milter/bayesmilter/*/*.pxd; do
        cat "$types" "${types%.pxd}.py"
    done
}

# need_venv NAME TARGET: .venv holds pip's TARGET, as pyproject.toml now describes it and with today's compiled modules.
need_venv() {
    local stamp=.venv/$1.stamp wanted
    wanted=$(echo "$PWD" "$PYTHON"; "$PYTHON" --version; cat pyproject.toml; compiled_sources | sha256sum)
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
    say "Installing Python packages into $PWD/.venv (pyproject.toml lists them)"
    rm -f .venv/*.stamp
    "$PYTHON" -m venv .venv
    .venv/bin/python -m pip install --editable "$2"
    echo "$wanted" | tee .venv/run.stamp >"$stamp"
}

run() {
    need_compiler_and_python
    need_venv run '.[report]'
    local folder=${XDG_STATE_HOME:-$HOME/.local/state}/bayesmilter
    local config=$folder/bayesmilter.toml
    if [ ! -e "$config" ]; then
        mkdir -p "$folder"
        .venv/bin/python - "$folder/state" >"$config" <<'END'
import json, re, sys
line = f"state_dir = {json.dumps(sys.argv[1], ensure_ascii=False)}"
print(re.sub(r"(?m)^#? ?state_dir = .*", lambda _: line, open("config/bayesmilter.toml").read()), end="")
END
    fi
    local program=("$PWD/.venv/bin/bayesmilter" --config "$config") command lines
    command=$(printf '%q ' "${program[@]}")
    lines=$("${program[@]}" check --lines)
    cat <<END

To score a message, in another terminal:
  printf 'Subject: You have won\\n\\nClaim your free prize now!\\n' | ${command}score -
To send a test message through the running milter, and check the set-up:
  ${command}check

$lines

END
    say "Serving with $config. Ctrl-C stops it."
    exec "${program[@]}" run
}

run_tests() {
    need_compiler_and_python "${TEST_PACKAGES[@]}"
    need_venv test '.[test]'
    say "The tests unpack real mail servers into root's ~/.cache, and run them in private namespaces"
    # As root they leave no file in the checkout, which this user could not remove.
    as_root env PYTHONPYCACHEPREFIX=/var/cache/bayesmilter-tests HYPOTHESIS_STORAGE_DIRECTORY=/run/hypothesis \
        .venv/bin/python -m pytest -p no:cacheprovider "$@"
}

stage() {
    need_compiler_and_python "${@:2}"
    staged=$(mktemp -d)
    trap 'rm -rf "$staged"' EXIT
    say "Building bayesmilter with its Python packages (pyproject.toml lists them)"
    config/package/stage.sh "$staged" "$1"
}

install_service() {
    if dpkg-query -Wf '${Status}' bayesmilter 2>/dev/null | grep -q 'ok installed'; then
        fail "the Debian package is installed; upgrade it with ./setup.sh package"
    fi
    stage /usr/local passwd procps
    say "Installing /opt/bayesmilter, the user bayesmilter, /etc/bayesmilter and the systemd units"
    as_root config/package/install.sh "$staged"
    say "Installed. \`sudo bayesmilter check\` tests it, and prints the lines for your mail server."
}

build_package() {
    stage /usr
    config/package/build-deb.sh "$staged" dist
}

case ${1:-} in
    run) run ;;
    test) run_tests "${@:2}" ;;
    install) install_service ;;
    package) build_package ;;
    -h | --help) usage ;;
    *) usage >&2; exit 2 ;;
esac
