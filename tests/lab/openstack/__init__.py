"""Real Keystone, Neutron with OVN, and Designate with BIND, on the sandbox's loopback."""
