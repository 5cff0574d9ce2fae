---
galaxy_info:
  author: The day0.network authors
  description: Prove that the network is ready for the cluster
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
allow_duplicates: true
