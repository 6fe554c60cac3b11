import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";

const self = ["'self'"];
const none = ["'none'"];

/** A page loads only our own files, is framed by nobody, and cannot turn text into markup. */
export const securityHeaders: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: none,
    scriptSrc: self,
    styleSrc: self,
    // Images in results come inside the JSON.
    imgSrc: [...self, "data:"],
    connectSrc: self,
    baseUri: self,
    formAction: none,
    frameAncestors: none,
    requireTrustedTypesFor: ["'script'"],
  },
  referrerPolicy: "same-origin",
  xFrameOptions: "DENY",
  // That is for whoever ends TLS to decide: it binds the whole host.
  strictTransportSecurity: false,
});
