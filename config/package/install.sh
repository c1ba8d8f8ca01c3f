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
/opt/bayesmilter/libexec/accounts.sh

units="bayesmilter-release.timer bayesmilter.service"
if [ -z "$previous" ] && command -v systemctl >/dev/null; then
    systemctl --quiet enable $units
fi
if [ ! -d /run/systemd/system ]; then
    echo "systemd is not running. To start the milter: runuser -u bayesmilter -- bayesmilter run"
    exit 0
fi
systemctl daemon-reload
systemctl try-restart bayesmilter-web.service || true
for unit in $units; do
    # An upgrade does not start a unit that the administrator has disabled.
    systemctl --quiet is-enabled "$unit" || systemctl --quiet is-active "$unit" || continue
    if ! systemctl restart "$unit"; then
        journalctl --no-pager --output cat --lines 1 "_SYSTEMD_UNIT=$unit" >&2
        exit 1
    fi
done
