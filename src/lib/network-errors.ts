/** The codes of a connection that was never made, or whose handshake failed, so nothing can have been sent on it. */
export const neverSent: RegExp =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$|^PROXY_|^ERR_TLS_|^ERR_SSL_WRONG|^UNABLE_TO_VERIFY|CERT/;

/** The codes of a connection that broke, perhaps after the other side had acted. */
export const lostAfterSending: RegExp = /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;
