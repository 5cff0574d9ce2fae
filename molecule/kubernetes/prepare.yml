---
- name: Give the site a name server of its own
  hosts: services
  gather_facts: false
  tasks:
    - name: Name the web server beyond the gateway
      ansible.builtin.shell: |
        mkdir /etc/dnsmasq.d
        printf "%s\n" local=/example.org/ host-record=intranet.example.org,198.51.100.1 >/etc/dnsmasq.d/site.conf
        apt-get install -qy dnsmasq
      changed_when: true
