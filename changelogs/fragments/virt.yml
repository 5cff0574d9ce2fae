minor_changes:
  - Proxmox - in the list of changes, a value that is saved for teardown has the kind `state` instead of `note`.
  - >-
    Proxmox, NSX - with `day0_force`, a run now warns when it deletes an NSX policy that holds someone else's rules, moves
    a running VM back to its earlier network, or writes firewall rules while a node runs with another IP address.
