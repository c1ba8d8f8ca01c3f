#!/usr/bin/env bash
# The part of try_fresh_debian.sh that runs in its container, beside Debian's own Postfix.
set -Eeuo pipefail
[ "$(systemd-detect-virt --container)" = systemd-nspawn ] || { echo "only for try_fresh_debian.sh" >&2; exit 1; }
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl --no-pager -n 60' ERR
export PAGER=cat PYTHONPATH=/root/rigs
python=python3.11
config=/etc/bayesmilter/bayesmilter.toml

eventually() {
    for _ in $(seq 300); do "$@" && return; sleep 0.2; done
    return 1
}
logged() { [ -n "$(journalctl --quiet --unit bayesmilter --grep "$1")" ]; }

# send EXPRESSION: hands a generated message to Postfix.
send() {
    rm -f /var/mail/admin
    $python -c "import smtplib; from generated_mail import *
smtplib.SMTP('127.0.0.1').sendmail('news@example.net', 'admin@localhost', $1.replace(b'\n', b'\r\n'))"
}

delivered_as() {
    eventually test -s /var/mail/admin
    [ "$(sed -n 's/^X-Spam-Verdict: //p' /var/mail/admin)" = "$1" ]
}

verdict_is() { send "$2" && delivered_as "$1"; }
console_address() { journalctl --unit bayesmilter-web --output cat | grep token=; }
status_has() { bayesmilter status --json | grep "$1"; }

attach() {
    bayesmilter check --postconf | sh
    postfix reload
}

start_resolver() {
    rm -f /etc/resolv.conf
    echo nameserver 127.0.0.1 >/etc/resolv.conf
    dnsmasq --no-resolv --local=/#/ --listen-address=127.0.0.1 --bind-interfaces
}

train() {
    $python -c "from pathlib import Path; from generated_mail import *
write_mbox(Path('/root/ham'), map(ham, range(1100))); write_mbox(Path('/root/spam'), map(spam, range(200)))"
    bayesmilter train --ham /root/ham --spam /root/spam 2>&1 | cat
    eventually verdict_is spam 'spam(900)'
}

teach_spam() {
    $python -c "from generated_mail import *; print(spam($1).decode())" |
        runuser -u admin -- /opt/bayesmilter/share/sieve/bayesmilter-teach spam
}

serve() {
    start_resolver
    systemctl is-active bayesmilter bayesmilter-release.timer postfix@-
    attach
    bayesmilter check
    verdict_is spam 'simple(GTUBE, "X-Spam-Verdict: ham")'

    echo "--- training as root"
    train
    bayesmilter evaluate --ham /root/ham --spam /root/spam --report /root/report.html >/dev/null
    grep -q "<svg\|<img" /root/report.html

    echo "--- the console"
    systemctl start bayesmilter-web
    eventually console_address
    $python -c "import sys; from urllib.request import *
assert b'Overview' in build_opener(HTTPCookieProcessor()).open(sys.argv[1]).read()" "$(console_address)"

    echo "--- a user's lesson, which the service builds in"
    teach_spam 901
    eventually status_has '"spam": 201,.*"build_pending": false'

    echo "--- a reload, with holding on"
    local supervisor
    supervisor=$(systemctl show --value -p MainPID bayesmilter)
    sed -i 's/^#hold = .*/hold = ["spam"]/; s/^#hold_hours = .*/hold_hours = 0.0005/' $config
    systemctl reload bayesmilter
    eventually logged "reloaded the config"
    [ "$(systemctl show --value -p MainPID bayesmilter)" = "$supervisor" ]
    bayesmilter check | grep "^ok.*release.timer"
    send 'simple(GTUBE)'
    postqueue -j | grep -c '"queue_name": "hold"'
    sleep 3
    systemctl start bayesmilter-release.service
    delivered_as spam
    sed -i '/^hold = /d' $config

    echo "--- a reload with a mistake fails, and the service goes on"
    echo "mistake =" >>$config
    if systemctl reload bayesmilter; then false; fi
    sed -i '$d' $config
    systemctl reload bayesmilter
    [ "$(systemctl show --value -p MainPID bayesmilter)" = "$supervisor" ]

    echo "--- a socket in the chroot"
    install -d -o bayesmilter -g postfix -m 2750 /var/spool/postfix/bayesmilter
    sed -i 's|^#listen = "inet.*|listen = "unix:/var/spool/postfix/bayesmilter/milter.sock"|' $config
    systemctl restart bayesmilter
    postconf smtpd_milters=
    attach
    bayesmilter check
    verdict_is spam 'simple(GTUBE)'

    echo "--- a milter that cannot start does not keep Postfix from starting"
    echo "mistake =" >>$config
    systemctl stop bayesmilter postfix@-
    timeout 60 systemctl start bayesmilter postfix@- || true
    verdict_is "" 'simple(GTUBE)'
    sed -i '$d' $config
    eventually verdict_is spam 'simple(GTUBE)'

    echo "--- a crash"
    systemctl kill --kill-whom=main --signal=KILL bayesmilter
    eventually verdict_is spam 'simple(GTUBE)'
    systemd-analyze security --threshold=19 bayesmilter.service | tail -n 1
    man bayesmilter | grep -c "bayesmilter train"
}

package() {
    dpkg --install /opt/old.deb
    serve
    local before
    before=$(cat $config; bayesmilter status --json)

    echo "--- an upgrade"
    dpkg --install /opt/new.deb
    [ "$(cat $config; bayesmilter status --json)" = "$before" ]
    verdict_is spam 'spam(900)'

    echo "--- removed, with Postfix still calling it"
    dpkg --remove bayesmilter
    [ ! -e /opt/bayesmilter ]
    [ "$(systemctl is-active bayesmilter || true)" = inactive ]
    verdict_is "" 'simple("Hello.", "X-Spam-Verdict: ham")'
    dpkg --install /opt/new.deb
    [ "$(cat $config; bayesmilter status --json)" = "$before" ]
    systemctl is-active bayesmilter

    echo "--- state from a newer release"
    systemctl stop bayesmilter
    sed -i '1s/^bayesmilter model [0-9]*/bayesmilter model 999/' /var/lib/bayesmilter/model
    $python -c "import sqlite3, sys
for path in sys.argv[1:]:
    database = sqlite3.connect(path); database.execute('UPDATE formats SET version = 999'); database.commit(); database.close()
" /var/lib/bayesmilter/*.sqlite
    before=$(cd /var/lib/bayesmilter; sha256sum model ./*.sqlite)
    dpkg --install /opt/old.deb
    { bayesmilter train --ham /root/ham 2>&1 || true; } | grep "newer bayesmilter"
    logged "newer bayesmilter"
    verdict_is spam 'simple(GTUBE)'

    echo "--- purged"
    dpkg --purge bayesmilter
    [ ! -e /etc/bayesmilter ]
    [ "$(cd /var/lib/bayesmilter; sha256sum model ./*.sqlite)" = "$before" ]
}

upgrade() {
    dpkg --install /opt/released.deb
    start_resolver
    attach
    train
    teach_spam 901
    eventually status_has '"spam": 201,.*"build_pending": false'

    rm /var/mail/admin
    $python -c "import os, smtplib, time; from generated_mail import *
number = 0
while not os.path.exists('/root/stop'):
    label = ('ham', 'spam')[number % 2]
    raw = b'X-Label: %b\n' % label.encode() + generate(label, 2000 + number, stored=False)
    with smtplib.SMTP('127.0.0.1') as client:
        client.sendmail('news@example.net', 'admin@localhost', raw.replace(b'\n', b'\r\n'))
    number += 1
    time.sleep(0.05)
print(number)" >/root/sent &
    sleep 3
    dpkg --install /opt/new.deb
    teach_spam 902
    eventually status_has '"ham": 1100, "spam": 202,.*"build_pending": false'
    sleep 3
    touch /root/stop
    wait $!

    all_delivered() { [ "$(grep -c '^X-Label:' /var/mail/admin)" = "$(cat /root/sent)" ]; }
    eventually all_delivered
    $python -c "import collections, mailbox
mail = list(mailbox.mbox('/var/mail/admin'))
fates = collections.Counter((each['X-Label'], each['X-Spam-Verdict']) for each in mail)
print(fates)
assert all(verdict in (label, None) for label, verdict in fates)
assert not mail[0]['Authentication-Results'] and mail[-1]['Authentication-Results']"
    bayesmilter check
    [ "$(bayesmilter find --since 1h --limit 9999 | wc -l)" -ge "$(grep -c '^X-Spam-Verdict:' /var/mail/admin)" ]
    journalctl --quiet --unit bayesmilter --priority warning
}

"$1"
echo "PASSED: $1"
