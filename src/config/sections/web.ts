import { z } from "zod";
import { httpUrl, optionalParts, seconds, secret, secretFields } from "../fields.ts";

const mebibyte = 1024 * 1024;

export const publicServices = {
  brave: "https://api.search.brave.com/res/v1",
  wikipedia: "https://{language}.wikipedia.org/w/api.php",
  arxiv: "https://export.arxiv.org/api/query",
  doi: "https://doi.org",
} as const;

const webSearch = z.strictObject({
  provider: z.enum(["searxng", "brave"]).describe("The search service."),
  url: httpUrl().optional().describe(`Its base URL. SearXNG needs one; Brave's is ${publicServices.brave}.`),
  apiKey: secret().optional().describe("Brave's subscription token."),
});

const smtpOauth = z.strictObject({
  tokenUrl: httpUrl().describe("The token endpoint."),
  clientId: z.string().min(1).describe("The client's id."),
  clientSecret: secret().describe("The client's secret."),
  scopes: z
    .array(z.string())
    .default([])
    .describe("The scopes to ask for. Microsoft 365 needs `https://outlook.office365.com/.default`."),
  refreshToken: secret().optional().describe("Gets tokens for the user who granted it, not for the client itself."),
});

const smtpFields = z.strictObject({
  host: z.string().min(1).describe("The mail server."),
  port: z.int().min(1).max(65_535).default(587).describe("Its port."),
  security: z
    .enum(["tls", "starttls", "none"])
    .optional()
    .describe("Default: `tls` on port 465, `none` on loopback, and otherwise `starttls`."),
  user: z.string().optional().describe("The account to log in as."),
  password: secret().optional().describe("Its password."),
  oauth: smtpOauth.optional().describe("Logs in with XOAUTH2 in place of a password, as Microsoft 365 requires."),
  from: z.string().includes("@", "must be an email address").describe("The sender of every message."),
  allowedRecipients: z
    .array(z.string().regex(/^[^@\s*]*@[^@\s*]+$/, "must be an address, or a domain such as @example.com"))
    .optional()
    .describe("Addresses, and domains as `@example.com`, that mail may go to. Default: any."),
});

const smtp = smtpFields.check(({ value, issues }) => {
  const refuse = (key: string, message: string): number =>
    issues.push({ code: "custom", input: value, path: [key], message });
  if (value.oauth && !value.user) refuse("user", "is required with oauth: it is the mailbox that sends");
  if (value.oauth && value.password) refuse("password", "cannot be used with oauth");
});

const webhook = z.strictObject({
  url: httpUrl().register(secretFields).describe("Where the payload is posted. The model never sees it."),
  description: z.string().optional().describe("What it is for, and what payload it takes. The model reads this."),
  secret: secret().optional().describe("Signs each request as Standard Webhooks specifies."),
  headers: z.record(z.string(), z.string()).default({}).describe("Sent with each request."),
});

export const webSections = {
  web: z
    .strictObject({
      userAgent: z.string().optional().describe("Sent by the web tools. Default: `Toolkeep/<version>`."),
      contact: z
        .string()
        .regex(/^(?=[!-'*-~]+$)(https?:\/\/.+|[^@]+@[^@]+)$/, "must be an email address or a URL")
        .optional()
        .describe(
          "Your email address or URL, added to the User-Agent for Wikipedia, which limits or blocks clients without one.",
        ),
      wikipediaUrl: httpUrl().default(publicServices.wikipedia).describe("A MediaWiki `api.php`."),
      arxivUrl: httpUrl().default(publicServices.arxiv).describe("The arXiv query API."),
      arxivIntervalSeconds: z.number().min(0).default(3).describe("The least time between two requests to arXiv."),
      doiUrl: httpUrl().default(publicServices.doi).describe("The DOI resolver."),
      parseSeconds: seconds()
        .max(25)
        .default(15)
        .describe("Parsing a page, feed, sitemap or PDF stops after this long."),
      parseMemoryBytes: z
        .int()
        .min(64 * mebibyte)
        .default(512 * mebibyte)
        .describe("The memory that parsing one document may take."),
    })
    .prefault({})
    .describe("The web and research tools."),
  webSearch: webSearch.register(optionalParts).optional().describe("The service behind `web_search`."),
  smtp: smtp.register(optionalParts).optional().describe("The mail server behind `send_email`."),
  webhooks: z
    .record(z.string(), webhook.register(optionalParts))
    .default({})
    .describe("Where `send_webhook` may post, by name."),
};
