---
# From ansible-core 2.21, a loop hands one item's connection on to the next, unless a variable names another. After an
# item on the controller, a host's work would run there too. Only a role's default yields to the inventory.
ansible_connection: "{{ hostvars[inventory_hostname].day0_run.connection }}"
