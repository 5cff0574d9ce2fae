---
- name: default
  description: The lab's one BIND server
  ns_records: [{hostname: localhost., priority: 1}]  # a name that the controller resolves to this server
  nameservers: [{host: 127.0.0.1, port: 53}]
  targets:
    - type: bind9
      masters: [{host: 127.0.0.1, port: 5354}]
      options: {host: 127.0.0.1, port: 53, rndc_host: 127.0.0.1, rndc_port: 953, rndc_key_file: /etc/lab/rndc.key}
