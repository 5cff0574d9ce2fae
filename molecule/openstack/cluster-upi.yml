---
# A second cluster, in another project, as the installer's UPI guide goes.
name: upi
base_domain: example.net
version: "4.18"
platform: {type: openstack, cloud: neighbour, create_network: true, external_network: public}
infra_id: /run/lab/install/metadata.json
networks: {machine: 10.1.0.0/24, admin: 198.51.100.0/24}
endpoints: {api_public: auto, ingress_public: auto}
nodes:
  - {name: bootstrap, role: bootstrap}
  - {name: master0, role: control_plane}
  - {name: master1, role: control_plane}
  - {name: master2, role: control_plane}
  - {name: worker0, role: worker}
load_balancer: {provider: octavia, driver: ovn}
