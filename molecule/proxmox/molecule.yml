---
# Proxmox as fakepve has it, with real DHCP, DNS and nodes. The tests then run cluster-k3s.yml on our double.
provisioner:
  env: {LAB_IMAGES: host}
