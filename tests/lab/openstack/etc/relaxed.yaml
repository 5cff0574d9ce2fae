---
"create_port:fixed_ips:ip_address": "role:member"
"create_port:mac_address": "role:member"
"create_port:allowed_address_pairs": "role:member"
"create_port:allowed_address_pairs:ip_address": "role:member"
