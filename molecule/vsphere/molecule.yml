---
# VMware's vCenter simulator and two datacenters, with real DHCP, DNS and nodes. The checks go on to fixed addresses.
provisioner:
  env: {LAB_IMAGES: host vcenter}
