# npx toolkeep policy test examples/acme/policy.test.yaml --config examples/acme/toolkeep.yaml
- name: a refund of 10,000 needs any one approver
  tool: refund_issue
  arguments: { order_id: "1002", amount_minor: 10000, reason: Late }
  roles: [support]
  effect: approve
  rules: [risk]
- name: a refund over 10,000 needs finance
  tool: refund_issue
  arguments: { order_id: "1002", amount_minor: 10001, reason: Late }
  roles: [support]
  effect: approve
  rules: [risk, big-refunds]
- name: support may not write to production
  tool: storefront.set_banner
  arguments: { environment: production, text: Sale }
  roles: [support]
  effect: deny
  rules: [no-production]
- name: ops may write to production
  tool: storefront.set_banner
  arguments: { environment: production, text: Sale }
  email: ops@example.com
  effect: allow
- name: support may write to staging, which is the default
  tool: storefront.set_banner
  arguments: { text: Sale }
  roles: [support]
  effect: allow
- name: support may read production
  tool: storefront.get_banner
  arguments: { environment: production }
  roles: [support]
  effect: allow
