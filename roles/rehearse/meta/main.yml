---
galaxy_info:
  author: The day0.network authors
  description: Rehearse the install with simulated nodes
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
allow_duplicates: true
