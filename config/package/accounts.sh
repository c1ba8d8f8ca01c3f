#!/bin/sh
# Creates the user and the folders, for `setup.sh install` and the Debian package alike.
set -eu
PATH=$PATH:/usr/sbin

if ! getent passwd bayesmilter >/dev/null; then
    useradd --system --user-group --home-dir /var/lib/bayesmilter --shell /usr/sbin/nologin bayesmilter
fi
[ -d /var/lib/bayesmilter ] || install -d -o bayesmilter -g bayesmilter -m 700 /var/lib/bayesmilter
# A drop box for Dovecot's hook: any mail user may add a file, and none may list or remove the others.
[ -d /var/spool/bayesmilter ] || install -d -o bayesmilter -g bayesmilter -m 3733 /var/spool/bayesmilter
# The config may hold a database password, so only root and the service read it.
[ ! -d /etc/bayesmilter ] || find /etc/bayesmilter -name bayesmilter.toml -group root -exec chgrp bayesmilter {} +
