---
namespace: day0
name: network
version: 0.3.0
readme: README.md
authors:
  - The day0.network authors
description: Makes a network ready for an OpenShift, OKD or Kubernetes install, from one description of the cluster.
license:
  - GPL-3.0-or-later
tags: [networking, infrastructure, cloud, openshift, kubernetes, openstack, dns, dhcp]
repository: https://example.org/day0/network  # a reserved name, until the project has a home
build_ignore:
  - "*.tar.gz"
  - ".*"
  - Makefile
  - day0-out
  - molecule
  - pyproject.toml
  - tests
  - tools
