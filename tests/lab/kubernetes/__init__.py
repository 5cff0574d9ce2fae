"""A real kubeadm cluster on the lab's hosts."""
