---
galaxy_info:
  author: The day0.network authors
  description: Private; runs one step on each of its hosts
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
allow_duplicates: true
