# The config that Compose, Kubernetes and systemd share. Add your APIs, MCP servers and rules here.
name: toolkeep

server:
  public_url: ${PUBLIC_URL}
  trusted_proxies: 1 # one more for each load balancer in front that adds to X-Forwarded-For
  # Each deployment waits 35 s before it kills the process, which must be longer than these two together.
  stop_delay_s: 6 # for the proxy to see /readyz fail
  drain_s: 20

store:
  url: ${DATABASE_URL}
  key: ${TOOLKEEP_STORE_KEY} # the same in every replica

auth:
  sign_in: # at the provider, allow the redirect to PUBLIC_URL/auth/callback
    issuer: ${SSO_ISSUER}
    client_id: ${SSO_CLIENT_ID}
    client_secret: ${SSO_CLIENT_SECRET}

roles:
  staff: { members: ["group:toolkeep-users"], tier: read_write }
  ops: { members: ["group:toolkeep-admins"], can: [approve, audit, manage] }
