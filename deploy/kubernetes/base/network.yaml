apiVersion: v1
kind: Service
metadata: { name: toolkeep }
spec:
  ports: [{ name: http, port: 80, targetPort: http }]
---
# The controller must not buffer event streams, and must wait at least 60 seconds for a response.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: toolkeep }
spec:
  tls: [{ hosts: [tools.example.com], secretName: toolkeep-tls }]
  rules:
    - host: tools.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: toolkeep, port: { name: http } }
---
# Toolkeep believes X-Forwarded-For, so only the ingress controller may reach it. Name that controller's namespace here.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: toolkeep }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: toolkeep }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: ingress }
      ports: [{ port: http }]
