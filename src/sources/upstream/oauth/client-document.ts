import type { OAuthClientMetadata } from "@modelcontextprotocol/client";

/** Where the gateway serves its client ID metadata document for a server. That URL is its client id there. */
export function clientDocumentUrl(gatewayUrl: string, server: string): string {
  return `${gatewayUrl}/connect/${server}/client.json`;
}

/** Toolkeep as a public client, in its document or in a registration. */
export function clientMetadataFor(redirectUri: string): OAuthClientMetadata {
  const { protocol, hostname } = new URL(redirectUri);
  return {
    client_name: "Toolkeep",
    application_type: protocol === "http:" && /^(127\.0\.0\.1|localhost|\[::1\])$/.test(hostname) ? "native" : "web",
    redirect_uris: [redirectUri],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
  };
}
