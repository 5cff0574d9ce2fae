---
# etcd 3.4 has no /livez or /readyz.
spec:
  containers:
    - name: etcd
      livenessProbe: {httpGet: {path: /health}}
      readinessProbe: {httpGet: {path: /health}}
      startupProbe: {httpGet: {path: /health}, initialDelaySeconds: 1, periodSeconds: 2, failureThreshold: 120}
