---
bugfixes:
  - >-
    haproxy_listeners - two load balancers can now be provisioned with keepalived 2.3, as on Debian 13. On an existing pair,
    the next run changes one path in keepalived's file and reloads both services.
  - >-
    kea_reservations - a run is no longer refused where AppArmor confines Kea and ``/etc/kea`` is closed to other users, as
    on Debian 13 and Ubuntu 26.04.
  - >-
    kea_reservations - boot files for ``dhcp.pool`` no longer use keys that Kea 3 logs as deprecated. There, the next run
    rewrites them and restarts Kea.
  - >-
    dnsmasq_records, dnsmasq_reservations - a run is no longer refused where dnsmasq's AppArmor profile is enforced.
  - >-
    The error ``<section>.rejected`` names the program that rejected the configuration. It blamed HAProxy for keepalived.
    Its field ``tool`` is now ``program``.
  - >-
    dnsmasq_records - on a dnsmasq that serves others, the PTR that it makes from a node's own lease is no longer a
    ``dns.conflict``.
