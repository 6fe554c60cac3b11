# Traefik's routes. It fills in the variables itself.
# {{ $path := env "PUBLIC_PATH" }}
http:
  routers:
    toolkeep:
      # Under a path, clients also look for OAuth metadata at the root of the host.
      rule: >-
        Host(`{{ env "PUBLIC_HOST" | splitList ":" | first }}`) && (
        PathRegexp(`^{{ $path }}(/|$)`) ||
        Path(`/.well-known/oauth-authorization-server{{ $path }}`) ||
        Path(`/.well-known/oauth-protected-resource{{ $path }}/mcp`) )
      tls: {}
      middlewares: [next-replica]
      service: toolkeep
  middlewares:
    # Only a request that reached no replica is sent again, so no call runs twice.
    next-replica:
      retry: { attempts: 3 }
  services:
    toolkeep:
      loadBalancer:
        servers:
          - url: http://toolkeep-1:7337
          - url: http://toolkeep-2:7337
        healthCheck: { path: /readyz, interval: 4s, timeout: 3s }
        serversTransport: toolkeep
  serversTransports:
    toolkeep:
      # Toolkeep keeps an idle connection for 65 s, and the proxy must let go first.
      forwardingTimeouts: { dialTimeout: 2s, idleConnTimeout: 60s }
tls:
  certificates:
    - { certFile: /etc/traefik/certs/tls.crt, keyFile: /etc/traefik/certs/tls.key }
