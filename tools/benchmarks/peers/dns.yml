---
- name: Records by dynamic update
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Keep each record
      community.general.nsupdate:
        server: "{{ described.dns.address }}"
        port: "{{ described.dns.port }}"
        key_name: "{{ secrets.rfc2136.key_name }}"
        key_secret: "{{ secrets.rfc2136.key_secret }}"
        key_algorithm: hmac-sha256
        zone: "{{ '0.0.10.in-addr.arpa' if item.type == 'PTR' else 'example.com' }}"
        record: "{{ item.name }}."
        type: "{{ item.type }}"
        value: "{{ item.value }}"
        ttl: 300
      loop: "{{ records }}"
