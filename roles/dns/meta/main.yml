---
galaxy_info:
  author: The day0.network authors
  description: Publish the cluster's DNS records
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
allow_duplicates: true
