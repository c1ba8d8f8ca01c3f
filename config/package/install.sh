#!/bin/sh
# Usage: install.sh ROOT
# Moves what stage.sh built into place, as root. An existing config and the state stay as they are.
set -eu
umask 022
root=$1
copy() { cp -R --preserve=timestamps "$@"; }  # Python's compiled files are tied to their sources' times

previous=
[ ! -d /opt/bayesmilter ] || previous=earlier
mkdir -p /opt
rm -rf /opt/bayesmilter.new /opt/bayesmilter.old
copy "$root/opt/bayesmilter" /opt/bayesmilter.new
[ -z "$previous" ] || mv /opt/bayesmilter /opt/bayesmilter.old
mv /opt/bayesmilter.new /opt/bayesmilter
# Some systems link folders such as /usr/local/share/man elsewhere.
tar -C "$root/usr/local" -c . | tar -C /usr/local -x --keep-directory-symlink --no-overwrite-dir --no-same-owner

if [ -e /etc/bayesmilter/bayesmilter.toml ]; then
    echo "Keeping your /etc/bayesmilter/bayesmilter.toml. This release's is in /opt/bayesmilter/share."
else
    copy "$root/etc/bayesmilter" /etc
fi
rm -rf /opt/bayesmilter.old
"$(dirname "$0")/postinst" configure "$previous"
