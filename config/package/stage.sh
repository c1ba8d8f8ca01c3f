#!/bin/sh
# Usage: stage.sh ROOT PREFIX
# Builds the installed files under the empty folder ROOT, for `setup.sh install` and the Debian package alike.
set -eu
umask 022
root=$1
prefix=$root$2
home=$root/opt/bayesmilter
cd "$(dirname "$0")/../.."

chmod 755 "$root"
"$PYTHON" -m venv "$home"
"$home/bin/python" -m pip install '.[report,postgresql,web]'
mkdir -p "$prefix/bin" "$prefix/share/man/man1" "$prefix/share/bash-completion/completions"
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
"$home/bin/python" -m pip install --no-deps --target "$tools" argparse-manpage shtab
PYTHONPATH=$tools "$home/bin/python" -B config/package/describe.py man >"$prefix/share/man/man1/bayesmilter.1"
gzip -9n "$prefix/share/man/man1/bayesmilter.1"
PYTHONPATH=$tools "$home/bin/python" -B config/package/describe.py bash >"$prefix/share/bash-completion/completions/bayesmilter"
MPLCONFIGDIR=$tools "$home/bin/python" -B config/package/prune.py
# strip can damage a library that was patched to find those that came with it, in NAME.libs.
find "$home" -name '*.so' ! -path '*.libs/*' -exec sh -c 'grep -qF "\$ORIGIN" "$0" || strip --strip-unneeded "$0"' {} \;

# A virtual environment's scripts name the folder that it was made in.
find "$home/bin" -type f ! -name 'bayesmilter*' -delete
rm -f "$home"/lib/python*/site-packages/bayesmilter-*.dist-info/direct_url.json
sed -i "s|$root||" "$home"/bin/bayesmilter* "$home/pyvenv.cfg"
ln -s /opt/bayesmilter/bin/bayesmilter "$prefix/bin/bayesmilter"

install -D -m 644 -t "$prefix/lib/systemd/system" systemd/*
install -D -m 640 config/bayesmilter.toml "$root/etc/bayesmilter/bayesmilter.toml"
mkdir -p "$home/share"
cp -R config/* docs ./*.md LICENSE "$home/share"
rm -r "$home/share/package"
install -D -t "$home/libexec" config/package/accounts.sh
chmod -R u=rwX,go=rX "$home"
