#!/usr/bin/env bash
# Usage, as root: try_fresh_debian.sh [FOLDER]
# Does what a new user does, in fresh Debian 12 folders: run, install, and the package, then each under a real
# systemd and Postfix with no network. It takes about ten minutes, and keeps its base system in FOLDER.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=${1:-/var/tmp/bayesmilter-fresh}
RELEASE=758d6d1  # 0.1.0
mkdir -p "$work"
cd "$work"

step() { printf '\n=== %s s: %s\n' $SECONDS "$*"; }

# inside TREE COMMAND: in a chroot, with this machine's network for apt and pip.
inside() {
    unshare --mount --pid --fork --kill-child sh -ec '
        mount --bind "$0" "$0"; mount --rbind /dev "$0/dev"; mount -t proc none "$0/proc"
        exec env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive chroot "$0" bash -ec "$1"
    ' "$work/$1" "$2"
}

# booted TREE SCENARIO: runs that part of under_systemd.sh. What it changes is thrown away.
booted() {
    local group status=0
    group=$(mktemp -d -p "$(findmnt -nt cgroup2 -o TARGET | head -n 1)" bayesmilter.XXXXXX)
    install -D "$checkout/tests/ops/under_systemd.sh" "$1/usr/local/sbin/under_systemd.sh"
    install -D -t "$1/root/rigs" "$checkout/tests/rigs/generated_mail.py"
    cat >"$1/etc/systemd/system/trial.service" <<END
[Unit]
Requires=multi-user.target
After=multi-user.target
SuccessAction=exit
FailureAction=exit
[Service]
Type=oneshot
ExecStart=under_systemd.sh $2
StandardOutput=tty
TimeoutStartSec=600
END
    sh -c 'echo $$ >"$0/cgroup.procs"; exec unshare --mount --cgroup --pid --fork --mount-proc "$@"' "$group" sh -ec '
        mount -t tmpfs none /run; mount -t cgroup2 none /sys/fs/cgroup
        LD_LIBRARY_PATH=$(echo "$PWD"/nspawn/usr/lib/*/systemd) nspawn/usr/bin/systemd-nspawn --quiet --register=no \
            --keep-unit --private-network --volatile=overlay --hostname=mx --directory "$0" \
            --boot systemd.unit=trial.service systemd.show_status=no systemd.mask=console-getty.service
    ' "$1" </dev/null || status=$?
    find "$group" -depth -type d -delete
    return $status
}

fresh() {
    rm -rf "$1"
    cp -a base "$1"
}

add_postfix() {
    inside "$1" 'apt-get -qq update || true
        echo "postfix postfix/main_mailer_type select Local only" | debconf-set-selections
        apt-get -qq install --no-install-recommends postfix dnsmasq-base man-db >/dev/null'
}

if [ ! -e base/ready ]; then
    step "making a Debian 12 system"
    rm -rf base nspawn
    debootstrap --include=sudo,dbus,ca-certificates bookworm base >debootstrap.log
    # Reach the package archives as this machine does, and let no package start a server in a chroot.
    for path in /etc/apt/apt.conf.d /etc/pip.conf /usr/local/share/ca-certificates; do
        [ ! -e $path ] || cp -a --parents $path base
    done
    printf '#!/bin/sh\n[ -d /run/systemd/system ] || exit 101\n' | install /dev/stdin base/usr/sbin/policy-rc.d
    inside base 'update-ca-certificates >/dev/null; useradd -m admin; echo "admin ALL=NOPASSWD: ALL" >/etc/sudoers.d/admin
        echo 127.0.0.1 mx.example.org mx "$(hostname)" >>/etc/hosts; echo mx >/etc/hostname'
    apt-get -qq download systemd-container libsystemd-shared
    for package in ./*systemd*.deb; do dpkg-deb -x "$package" nspawn && rm "$package"; done
    touch base/ready
fi

step "./setup.sh run"
fresh source
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" --null -T - -c | tar -C source/home/admin -x --one-top-level=bayesmilter
inside source 'chown -R admin: /home/admin'
echo 'deb file:/no/such/archive stable main' >source/etc/apt/sources.list.d/unreachable.list
as_admin() { inside source "runuser -l admin -c 'set -e; cd bayesmilter; $1'"; }
as_admin './setup.sh run >../out 2>&1 &
    until grep -qs "listening on" ../out; do kill -0 $! || { cat ../out; exit 1; }; sleep 0.2; done
    cat ../out; grep "score -" ../out | sh; kill $!; wait $!'

step "./setup.sh install, twice"
as_admin './setup.sh install'
step "the second time"
echo "# edited" >>source/etc/bayesmilter/bayesmilter.toml
as_admin './setup.sh install; sudo grep -q "# edited" /etc/bayesmilter/bayesmilter.toml'

step "./setup.sh test, on a few tests of each rig"
as_admin './setup.sh test -q tests/rigs/test_rigs.py; test -z "$(find . ! -user admin)"'

step "the installed service"
add_postfix source
booted source serve

step "./setup.sh package"
as_admin './setup.sh package; mv dist/*.deb ../old.deb; PACKAGE_VERSION=99 ./setup.sh package; mv dist/*.deb ../new.deb'

step "the package, on a machine without a compiler"
fresh target
cp source/home/admin/*.deb target/opt
add_postfix target
inside target 'apt-get -qq install --no-install-recommends /opt/old.deb >/dev/null; dpkg --purge bayesmilter
    userdel bayesmilter; rm -r /var/lib/bayesmilter /var/spool/bayesmilter'
booted target package

step "an upgrade from the last release, while mail flows"
mkdir source/home/admin/released
git -C "$checkout" archive $RELEASE | tar -C source/home/admin/released -x
inside source 'chown -R admin: /home/admin'
as_admin 'cd ../released; ./setup.sh package'
cp source/home/admin/released/dist/*.deb target/opt/released.deb
booted target upgrade
step "all passed"
