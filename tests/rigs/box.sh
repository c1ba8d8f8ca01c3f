#!/bin/sh
# Usage: box.sh TREE COMMAND...
# The first process of the box's namespaces: lays TREE over the machine's files, then runs COMMAND.
set -eu
[ $$ = 1 ] || { echo "box.sh must be started by rigs/box.py" >&2; exit 1; }
tree=$1
shift

ip link set lo up
echo mx.example.org >/proc/sys/kernel/hostname
mount -t tmpfs -o mode=755 none /run
for folder in usr etc; do
    mkdir -p "/run/box/$folder/upper" "/run/box/$folder/work"
    mount -t overlay none "/$folder" \
        -o "lowerdir=$tree/$folder:/$folder,upperdir=/run/box/$folder/upper,workdir=/run/box/$folder/work"
done
# The machine's own mail servers, if it has any, stay out of sight.
for folder in /var/spool /var/mail /var/log /var/lib/bayesmilter /etc/bayesmilter /etc/mail; do
    [ ! -d $folder ] || mount -t tmpfs -o mode=755 none $folder
done

rm -f /etc/postfix/main.cf /etc/resolv.conf /etc/hosts
printf 'nameserver 127.0.0.1\noptions timeout:1 attempts:1\n' >/etc/resolv.conf
printf '127.0.0.1 localhost mx.example.org\n::1 localhost\n' >/etc/hosts
for user in postfix dovecot dovenull postgres; do
    id $user >/dev/null 2>&1 || useradd --system --user-group $user
done
groupadd --system --force postdrop
chgrp postdrop /usr/sbin/postdrop
chmod g+s /usr/sbin/postdrop

# No exec: this shell stays, to reap the orphans of killed servers.
"$@"
