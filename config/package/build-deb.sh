#!/bin/sh
# Usage: build-deb.sh ROOT FOLDER
# Packs what stage.sh built into FOLDER. The package is for the Debian release that it is built on.
set -eu
umask 022
root=$1
here=$(dirname "$0")
python=$root/opt/bayesmilter/bin/python

case $(readlink -f "$python") in
    /usr/bin/python3.*) interpreter=$(basename "$(readlink -f "$python")") ;;
    *) echo "A package must be built with Debian's own Python: unset PYTHON." >&2; exit 1 ;;
esac
# Stay with this Python when /usr/bin/python3 moves on to the next.
ln -sf "/usr/bin/$interpreter" "$root/opt/bayesmilter/bin/python3"
version=${PACKAGE_VERSION:-$("$python" -B -m bayesmilter --version | cut -d ' ' -f 2)}
libmilter=$(dpkg-query -Wf '${Depends}' libmilter-dev | grep -o 'libmilter[0-9][^ ,]*')

install -D -m 644 LICENSE "$root/usr/share/doc/bayesmilter/copyright"
install -D -t "$root/DEBIAN" "$here/postinst" "$here/prerm" "$here/postrm"
echo /etc/bayesmilter/bayesmilter.toml >"$root/DEBIAN/conffiles"
cat >"$root/DEBIAN/control" <<END
Package: bayesmilter
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root" | cut -f 1)
Depends: $interpreter, $libmilter, libstdc++6, passwd, procps, init-system-helpers
Suggests: postfix | sendmail, dovecot-sieve
Section: mail
Priority: optional
Description: statistical mail filter for Postfix and Sendmail
 A milter that gives each message a calibrated probability of being spam,
 and learns from a site's own mail.
END
mkdir -p "$2"
dpkg-deb --root-owner-group -Zxz --build "$root" "$2"
