---
galaxy_info:
  author: The day0.network authors
  description: Put a load balancer in front of the cluster
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
allow_duplicates: true
