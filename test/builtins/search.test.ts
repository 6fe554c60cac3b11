import { describe, expect, test } from "vitest";
import { publicServices } from "../../src/config/sections/web.ts";
import { userAgentFor } from "../../src/sources/builtins/shared/http/user-agent.ts";
import { startGateway } from "../support/gateway.ts";
import { json, redirect, reply, sent, site } from "./web-support.ts";

/** A service on loopback, and a gateway whose one way there is the tool's own setting. */
async function setUp(name, path, settingsFor) {
  const served = await site({});
  const gateway = await startGateway({ builtins: [name, "http_get"], ...settingsFor(served.url) });
  async function ask(args, answer) {
    served.routes[path] = answer;
    const outcome = await gateway.call(name, args);
    return { result: sent(outcome), notes: outcome.notes, request: served.asked.at(-1) };
  }
  return { ...served, gateway, ask };
}

describe("web_search", () => {
  const searxng = () =>
    setUp("web_search", "/sx/search", (url) => ({ webSearch: { provider: "searxng", url: `${url}/sx/` } }));
  const brave = () =>
    setUp("web_search", "/v1/web/search", (url) => ({
      webSearch: { provider: "brave", url: `${url}/v1`, apiKey: "brave-token" },
    }));

  test("asks SearXNG, which no other tool may reach", async () => {
    const { ask, gateway, url } = await searxng();
    const results = [{ url: "https://a.test/", title: "A", content: "About a", publishedDate: null, engine: "x" }];
    const { result, request } = await ask(
      { query: "a&b=c", page: 2, recency: "year" },
      json({ results, unresponsive_engines: [] }),
    );
    expect(result).toEqual({ results: [{ title: "A", url: "https://a.test/", snippet: "About a" }] });
    expect(request.query).toEqual({ q: "a&b=c", format: "json", pageno: "2", time_range: "year" });
    expect((await gateway.call("http_get", { url })).error.code).toBe("NETWORK_BLOCKED");
  });

  test("tells apart SearXNG's empty answer, silent engines, disabled JSON and a login page", async () => {
    const { ask } = await searxng();
    const query = { query: "a" };
    expect(await ask(query, json({ results: [] }))).toMatchObject({ result: { results: [] }, notes: undefined });
    const silent = json({ results: [], unresponsive_engines: [["bing", "timeout"]] });
    expect((await ask(query, silent)).notes).toEqual([expect.stringContaining("bing: timeout")]);
    expect((await ask(query, reply("Forbidden", "text/html", 403))).result.message).toContain("search.formats");
    expect((await ask(query, reply("<form>"))).result.code).toBe("UPSTREAM_ERROR");
  });

  test("sends the headers that SearXNG's limiter checks, and says how to pass its hourly limit", async () => {
    const { ask } = await searxng();
    const { result, request } = await ask({ query: "a" }, reply("Too Many Requests", "text/html", 429));
    expect(request.headers).toMatchObject({
      accept: expect.stringContaining("text/html"),
      "accept-encoding": expect.stringContaining("gzip"),
      "accept-language": expect.stringMatching(/\S/),
      "user-agent": expect.stringMatching(/^Toolkeep/),
    });
    expect(result).toMatchObject({ code: "RATE_LIMITED", message: expect.stringContaining("pass_ip") });
  });

  test("asks Brave, whose pages count from 0", async () => {
    const { ask } = await brave();
    const hit = {
      title: "A &amp; B",
      url: "https://a.test/",
      description: "It&#x27;s <strong>a</strong>.",
      page_age: "2026-01-02T03:04:05",
    };
    const { result, request } = await ask(
      { query: "a", page: 2, recency: "day" },
      json({ type: "search", web: { results: [hit] } }),
    );
    expect(result.results).toEqual([{ title: "A & B", url: hit.url, snippet: "It's a.", published: "2026-01-02" }]);
    expect(request).toMatchObject({
      query: { q: "a", offset: "1", freshness: "pd" },
      headers: { "x-subscription-token": "brave-token" },
    });
    expect((await ask({ query: "a" }, json({ type: "search", query: {} }))).result).toEqual({ results: [] });
  });

  test("reads Brave's limits and its refusal of a token", async () => {
    const { ask } = await brave();
    const limited = async (remaining) => {
      const headers = {
        "x-ratelimit-limit": "1, 2000",
        "x-ratelimit-remaining": remaining,
        "x-ratelimit-reset": "1, 86400",
      };
      return (await ask({ query: "a" }, json({ type: "ErrorResponse" }, 429, headers))).result;
    };
    expect(await limited("0, 12")).toMatchObject({ code: "RATE_LIMITED", retryAfterSeconds: 1 });
    expect((await limited("1, 0")).retryAfterSeconds).toBe(86_400);
    const refused = json({ type: "ErrorResponse", error: { code: "SUBSCRIPTION_TOKEN_INVALID" } }, 422);
    expect((await ask({ query: "a" }, refused)).result.message).toContain("web_search.api_key");
  });

  test.each([
    [undefined, "`web_search`"],
    [{ provider: "searxng" }, "`web_search.url`"],
  ])("with %j names the missing setting", async (webSearch, key) => {
    const gateway = await startGateway({ builtins: ["web_search"], webSearch });
    expect((await gateway.call("web_search", { query: "a" })).error.message).toContain(key);
  });

  test("names Brave's missing key", async () => {
    const { ask, asked } = await setUp("web_search", "/", (url) => ({ webSearch: { provider: "brave", url } }));
    expect([(await ask({ query: "a" })).result.message, asked]).toEqual([
      expect.stringContaining("`web_search.api_key`"),
      [],
    ]);
  });
});

describe("wikipedia_search", () => {
  const wikipedia = () =>
    setUp("wikipedia_search", "/de/api.php", (url) => ({ web: { wikipediaUrl: `${url}/{language}/api.php` } }));
  const query = { query: "brot", language: "de" };

  test("gives Wikipedia the contact, and asks for one when it is refused without", async () => {
    const refusal = reply("Please set a user-agent", "text/plain", 403);
    expect((await (await wikipedia()).ask(query, refusal)).result.message).toContain("web.contact");
    const { ask } = await setUp("wikipedia_search", "/api.php", (url) => ({
      web: { wikipediaUrl: `${url}/api.php`, contact: "ops@example.com" },
    }));
    const { result, request } = await ask(query, refusal);
    expect(request.headers["user-agent"]).toMatch(/^Toolkeep\/[\d.]+ \(ops@example\.com\)$/);
    expect(result.message).not.toContain("web.contact");
  });

  test.each([
    ["https://de.wikipedia.org/wiki/Brot", "Acme/2 (ops@example.com)"],
    ["https://www.wikidata.org/", "Acme/2 (ops@example.com)"],
    ["https://wikipedia.org.example.com/", "Acme/2"],
    ["https://notwikipedia.org/", "Acme/2"],
  ])("the User-Agent for %s is %s", (url, expected) => {
    const web = { userAgent: "Acme/2", contact: "ops@example.com", wikipediaUrl: publicServices.wikipedia };
    expect(userAgentFor(web, new URL(url))).toBe(expected);
  });

  test("gives articles, and how to get more", async () => {
    const { ask, url } = await wikipedia();
    const search = [{ ns: 0, title: "Brot / Wer?", snippet: '<span class="searchmatch">Brot</span>e &amp; mehr' }];
    const { result, notes, request } = await ask(
      { ...query, limit: 1, offset: 1 },
      json({ query: { searchinfo: { totalhits: 5 }, search } }),
    );
    expect(result).toEqual({
      total: 5,
      results: [{ title: "Brot / Wer?", url: `${url}/wiki/Brot_/_Wer%3F`, snippet: "Brote & mehr" }],
    });
    expect(request.query).toMatchObject({
      action: "query",
      list: "search",
      srsearch: "brot",
      srlimit: "1",
      sroffset: "1",
    });
    expect(notes).toEqual(["3 more. Call again with offset 2."]);
    const empty = json({ query: { searchinfo: { totalhits: 0, suggestion: "boot" }, search: [] } });
    expect((await ask(query, empty)).result).toEqual({ total: 0, results: [], did_you_mean: "boot" });
  });

  test("fails on an error sent under 200, and on a language that would change the URL", async () => {
    const { ask } = await wikipedia();
    const failing = json({ error: { code: "ratelimited", info: "Please wait." } });
    expect((await ask(query, failing)).result.code).toBe("RATE_LIMITED");
    expect((await ask({ ...query, language: "a.test/" }, failing)).result.code).toBe("INVALID_INPUT");
  });
});

describe("arxiv_search", () => {
  const arxiv = (arxivIntervalSeconds) =>
    setUp("arxiv_search", "/query", (url) => ({ web: { arxivUrl: `${url}/query`, arxivIntervalSeconds } }));
  const feed = (total, entries, status = 200) =>
    reply(
      `<?xml version="1.0" encoding="utf-8"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"><title>Query</title>
      <opensearch:totalResults xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"> ${total} </opensearch:totalResults>${entries}</feed>`,
      "application/atom+xml",
      status,
    );
  const paper = `<entry><id>http://arxiv.org/abs/2601.00010v2</id><title>On\n  dough</title><published>2026-01-02T00:00:00Z</published>
    <summary> If $a &lt; b$,\n it rises. </summary>${"<author><name>Lab</name></author>".repeat(12)}<arxiv:primary_category term="cs.LG"/>
    <link title="pdf" href="http://arxiv.org/pdf/2601.00010v2" rel="related"/><arxiv:doi>10.1000/1</arxiv:doi></entry>`;

  test("gives papers for words, fields or an id, and arXiv's own error", async () => {
    const { ask } = await arxiv(0);
    const { result, request, notes } = await ask({ query: 'wild "sour dough"', sort: "newest" }, feed(9, paper));
    expect(request.query).toMatchObject({ search_query: 'all:wild AND all:"sour dough"', sortBy: "submittedDate" });
    expect(notes).toEqual(["8 more. Call again with offset 1."]);
    expect(result.papers).toEqual([
      {
        id: "2601.00010v2",
        title: "On dough",
        authors: [...Array(10).fill("Lab"), "and 2 more"],
        published: "2026-01-02",
        category: "cs.LG",
        abstract: "If $a < b$, it rises.",
        pdf_url: "http://arxiv.org/pdf/2601.00010v2",
        doi: "10.1000/1",
      },
    ]);
    expect(await ask({ query: "ti:a OR ti:b" }, feed(0, ""))).toMatchObject({
      result: { total: 0, papers: [] },
      request: { query: { search_query: "ti:a OR ti:b" } },
    });
    for (const query of ["arXiv: 1706.03762v2", "https://arxiv.org/pdf/1706.03762v2.pdf"]) {
      expect((await ask({ query }, feed(0, ""))).request.query.id_list).toBe("1706.03762v2");
    }
    const error =
      "<entry><id>http://arxiv.org/api/errors#id</id><title>Error</title><summary>incorrect id format</summary></entry>";
    expect(await ask({ query: "arXiv:1234.12345" }, feed(1, error, 400))).toMatchObject({
      result: { code: "INVALID_INPUT", message: expect.stringContaining("incorrect id format") },
      request: { query: { id_list: "1234.12345" } },
    });
  });

  test("keeps its distance between requests", async () => {
    const { ask, asked } = await arxiv(600);
    expect((await ask({ query: "a" }, reply("Down", "text/plain", 503))).result.code).toBe("UPSTREAM_ERROR");
    expect((await ask({ query: "b" }, feed(0, ""))).result.code).toBe("RATE_LIMITED");
    expect(asked).toHaveLength(1);
  });
});

describe("doi_lookup", () => {
  const resolver = () => setUp("doi_lookup", "/10.1000/a%3Cb%3E%231", (url) => ({ web: { doiUrl: url } }));
  const doi = "10.1000/a<b>#1";

  test("follows the resolver to the agency's metadata, from any way of writing a DOI", async () => {
    const { ask, routes } = await resolver();
    routes["/agency"] = json({
      DOI: doi,
      type: "article-journal",
      title: "On <i>rye</i>",
      author: [{ given: "A.", family: "Baker" }, { literal: "The Lab" }],
      issued: { "date-parts": [[2026, 3]] },
      "container-title": ["Bread"],
      volume: 7,
      issue: null,
      abstract: "<jats:p>It rises.</jats:p>",
    });
    for (const written of [doi, `doi: ${doi}`, "https://doi.org/10.1000/a%3Cb%3E%231"]) {
      const { result, request } = await ask({ doi: written }, redirect("/agency"));
      expect(request.headers.accept).toBe("application/vnd.citationstyles.csl+json");
      expect(result).toEqual({
        doi,
        type: "article-journal",
        title: "On rye",
        authors: ["A. Baker", "The Lab"],
        published: "2026-03",
        container: "Bread",
        volume: "7",
        abstract: "It rises.",
      });
    }
  });

  test("tells apart no DOI, an unknown one and one without metadata", async () => {
    const { ask } = await resolver();
    for (const text of ["rye", "10.1000/.."]) expect((await ask({ doi: text })).result.code).toBe("INVALID_INPUT");
    expect((await ask({ doi })).result).toMatchObject({
      code: "NOT_FOUND",
      message: expect.stringContaining("not registered"),
    });
    for (const answer of [reply("", "text/plain", 204), reply("", "text/plain", 406), reply("<h1>Publisher</h1>")]) {
      expect((await ask({ doi }, answer)).result.message).toContain("no metadata");
    }
  });
});
