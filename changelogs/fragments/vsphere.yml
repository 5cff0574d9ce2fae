breaking_changes:
  - >-
    A provider now refuses a library that is older than ``requirements.txt`` allows, and names the version that it needs.
    To upgrade, run the ``pip`` command in the message. ``requests`` may now be as old as 2.25, but not 2.32.0 to 2.32.2.
  - >-
    vSphere - ``dhcp: static`` now gives VMs their kernel arguments only for OpenShift with ``install_method: upi``, since
    other installs do not read them. For the others, the next run removes the key, which changes no node's address, and
    says that the addresses are not yet delivered. To upgrade, deliver the files in ``manifests/static/``. If your image
    does read ``guestinfo.afterburn.initrd.network-kargs``, call ``vsphere_vms`` with ``static: true`` after provisioning.
bugfixes:
  - vSphere - port groups that share a name, or have a slash in it, can be used. A port group's id is accepted too.
  - vSphere - VMs in a vApp are found, and someone else's VM that cannot be read no longer ends the run.
  - >-
    vSphere - a run checks a standard switch's MTU and VLAN, names two more privileges that pinning a MAC may need, and
    says that a running VM must be powered off and on for ``disk.EnableUUID``.
  - HTTPS to an IP address no longer crashes with version 1 of ``urllib3``, which Debian 12 has.
  - With some versions of ``requests``, an error could show an API key that ended in a line break.
  - >-
    NSX - a changed DHCP binding, or a ``provision`` soon after a ``teardown``, no longer fails on an object that NSX has
    not purged yet. A stale revision is retried, and a group that has an IP address twice no longer changes at each run.
  - >-
    NSX - ``verify`` follows ``JUMP_TO_APPLICATION``, reads policies that apply to segments or ports, and fails if the
    distributed firewall is off or a node is on its exclusion list.
  - >-
    NSX - bindings work with a gateway's DHCP. They are refused on a segment with a DHCP relay, and a new one is refused
    for the DHCP server's IP address or one in a DHCP range.
