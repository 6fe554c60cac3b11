apiVersion: v1
kind: Namespace
metadata:
  name: toolkeep
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: toolkeep }
automountServiceAccountToken: false
