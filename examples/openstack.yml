---
# OpenShift on OpenStack. The cloud assigns the nodes' addresses and MACs, and the nodes hold the VIPs.
name: ocp
base_domain: example.com
version: "4.18"
platform: {type: openstack, cloud: member, create_network: true, external_network: public}
networks:
  machine: 10.0.0.0/24
  admin: 198.51.100.0/24
  ntp: 198.51.100.123
endpoints: {managed_by: cluster, api_public: auto, ingress_public: auto}
nodes:
  - {name: bootstrap, role: bootstrap}
  - {name: master0, role: control_plane}
  - {name: master1, role: control_plane}
  - {name: master2, role: control_plane}
  - {name: worker0, role: worker}
  - {name: worker1, role: worker}
  - {name: worker2, role: worker}
dns: {provider: designate}
