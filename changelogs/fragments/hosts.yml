minor_changes:
  - A host's state is now kept in ``/etc/day0/state``, with the configuration that is made from it. Each cluster's next run
    moves its state from ``/var/lib/day0``, and restarts nothing for that.
  - Lost state is no longer rebuilt from a DHCP or DNS server's files. While that server serves another cluster whose state is
    lost, a run leaves it alone and names the cluster to provision first.
  - When a change on a host is rolled back, its cause is reported as an error of its own, beside ``<section>.rolled_back``.
