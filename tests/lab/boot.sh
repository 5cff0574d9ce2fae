#!/bin/bash
# boot.sh CGROUP ROOT NAME MAC ADDRESS... keeps one systemd host running.
# Each boot gets a new network namespace, so a reboot forgets sysctls and nftables as a real one does.
set -eu
cgroup=$1 root=$2 name=$3 mac=$4

if [ -z "${BOOTING:-}" ]; then
    echo $$ >"$cgroup/cgroup.procs"
    [ -n "${LAB_UNTUNED:-}" ] || cp "${0%/*}/python/sitecustomize.py" "$root"/etc/python3.*/
    mkdir -p /run/lab/compiled
    rm -f "$root/etc/apt/apt.conf.d/70debconf" # it collects answers before each install, and nobody gives any
    while true; do
        status=0
        BOOTING=1 unshare --net --mount "$0" "$@" || status=$?
        ip link delete "v-$name" 2>/dev/null || true
        [ $status = 133 ] || exit $status # 133: the host asked for a reboot
    done
fi

echo 0 >/proc/sys/net/ipv4/ip_forward
ip link add eth0 address "$mac" type veth peer "v-$name" netns 1
nsenter --target 1 --net ip link set "v-$name" master lab0 up
echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad
for address in "${@:5}"; do ip address add "$address" dev eth0; done
ip link set eth0 up
ip route add default via "$GATEWAY"

mkdir -p /run/systemd "$cgroup/boot-$$"
mount -t tmpfs tmpfs /run/systemd
echo $$ >"$cgroup/boot-$$/cgroup.procs"
export SYSTEMD_NSPAWN_API_VFS_WRITABLE=network SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1
readarray -t options < <(printf %s "$OPTIONS")
exec systemd-nspawn --quiet --boot --directory "$root" --machine "$name" --register=no --keep-unit \
    --console=passive --resolv-conf=off --timezone=off --link-journal=no --capability=CAP_NET_ADMIN \
    --bind=/run/lab/compiled:/var/cache/compiled "${options[@]}"
