#!/bin/bash
# domain.sh TREE makes an Active Directory domain in the image, since that takes too long for each test run.
# It must start in new network, mount and process namespaces. domain.py has the same names and password.
set -eu
mount --rbind /dev "$1/dev"
mount -t proc proc "$1/proc"
mount -t tmpfs tmpfs "$1/run"
ip link set lo up
ip address add 10.0.0.2/32 dev lo

exec chroot "$1" env -i PATH=/usr/sbin:/usr/bin bash -eu <<'INSIDE'
password=Canary-for-the-lab-1
rm /etc/samba/smb.conf
: >/etc/resolv.conf
cat >/etc/krb5.conf <<END
[libdefaults]
default_realm = EXAMPLE.COM
dns_canonicalize_hostname = false
[realms]
EXAMPLE.COM = {
kdc = 10.0.0.2
}
END
samba-tool domain provision --realm EXAMPLE.COM --domain CORP --host-name dc1 --host-ip 10.0.0.2 \
    --adminpass $password --option "vfs objects = dfs_samba4 acl_xattr xattr_tdb"
samba-tool domain passwordsettings set --max-pwd-age 0
for user in day0 colleague disabled newcomer; do
    samba-tool user create $user $password $([ $user != newcomer ] || echo --must-change-at-next-login)
done
samba-tool user disable disabled
for user in day0 colleague Administrator; do
    samba-tool domain exportkeytab /root/$user.keytab --principal $user@EXAMPLE.COM
done

samba --interactive --model single --option "server services = rpc" </dev/null &
timeout 120 sh -c 'until ss -ltn | grep -q ":135 "; do sleep 0.2; done'
for zone in example.com.test 0.0.10.in-addr.arpa; do
    samba-tool dns zonecreate 10.0.0.2 $zone --username Administrator --password $password --use-kerberos off
done
INSIDE
