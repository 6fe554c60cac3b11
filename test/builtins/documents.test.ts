import { deflateSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createGateway } from "../../src/index.ts";
import { startGateway } from "../support/gateway.ts";
import { json, pdfOf, redirect, reply, sent, site } from "./web-support.ts";

const builtins = ["web_read", "web_links", "web_tables", "pdf_read", "feed_read", "sitemap_read"];
const options = { builtins, egress: { allow: ["127.0.0.1"] }, toolOverrides: { "*": { timeoutSeconds: 55 } } };

// One gateway, so that the tests share its parsing process.
let gateway: Awaited<ReturnType<typeof createGateway>>;
beforeAll(async () => {
  gateway = await createGateway({ ...options, onLog: () => undefined });
});
afterAll(() => gateway.close());

async function read(name, answer, args = {}, through = gateway) {
  const { url } = await site({ "/docs/page": answer });
  const outcome = await through.call(name, { url: `${url}/docs/page`, ...args });
  return { url, notes: outcome.notes, result: sent(outcome) };
}

describe("web_read", () => {
  const prose =
    "Sourdough rises slowly, because wild yeast is in no hurry, and that is where its taste comes from. ".repeat(8);
  const article = `<!doctype html><html><head><title>Baking bread</title><meta name="author" content="The bakery">
    <script>track()</script></head><body><nav><a href="/">Home</a></nav><article><h2>Rising</h2><p>${prose}
    See <a href="flour">flour</a>.<img src="data:image/png;base64,AAAA"></p><pre><code class="language-sh">bake --hot</code></pre>
    <table><tr><th>Flour</th><th>Hours</th></tr><tr><td>Rye | dark</td><td>12</td></tr></table></article></body></html>`;

  test("gives the main text as Markdown, or on request the whole page", async () => {
    const { result, url } = await read("web_read", reply(article));
    expect(result).toMatchObject({ url: `${url}/docs/page`, title: "Baking bread", byline: "The bakery" });
    expect(result.text).toContain("## Rising");
    expect(result.text).toContain(`[flour](${url}/docs/flour)`);
    expect(result.text).toContain("```sh\nbake --hot\n```");
    expect(result.text).toContain("| Flour | Hours |\n| --- | --- |\n| Rye \\| dark | 12 |");
    expect(result.text).not.toMatch(/Home|track|base64/);
    expect((await read("web_read", reply(article), { whole_page: true })).result.text).toContain("[Home]");
  });

  test.each([
    ["a bare fragment", reply("<p>Café</p>")],
    ["a page without a body tag", reply("<!DOCTYPE html><html><head><title>T</title></head><p>Café")],
    ["Latin-1 by its meta tag", reply(Buffer.from('<meta charset="iso-8859-1"><p>Café', "latin1"))],
    ["UTF-16 with a BOM", reply(Buffer.from("\uFEFF<p>Café", "utf16le"))],
    ["Latin-1 by its header", reply(Buffer.from("<p>Café", "latin1"), "text/html; charset=iso-8859-1")],
    ["UTF-8 by its header, over a meta tag", reply('<meta charset="iso-8859-1"><p>Café', "text/html; charset=utf-8")],
    ["text after the body's end", reply("<html><body></body></html><p>Café")],
    ["plain text", reply("Café", "text/plain")],
  ])("reads %s", async (_form, answer) => {
    expect((await read("web_read", answer)).result.text).toBe("Café");
  });

  test.each([
    ["<p>10<sup>3</sup> for <del>$10</del> $8", "10^3 for ~~$10~~ $8"],
    [
      '<table><tr><th>File<tr><td><a href="https://example.com/a(1)">A</a> or <a href="https://example.com/b"><img alt="B"></a></table>',
      "| File |\n| --- |\n| [A](https://example.com/a\\(1\\)) or [B](https://example.com/b) |",
    ],
    ["<pre>a_b\n  c*d<br>e</pre>", "```\na_b\n  c*d\ne\n```"],
    ["<table><tr><td>Mon<td>9<tr><td>Tue<td>8</table>", "|  |  |\n| --- | --- |\n| Mon | 9 |\n| Tue | 8 |"],
  ])("keeps the meaning of %j", async (html, text) => {
    expect((await read("web_read", reply(html), { whole_page: true })).result.text).toBe(text);
  });

  test("finds the title of a page without a head", async () => {
    expect((await read("web_read", reply(`<title>Bread</title><p>${prose}`))).result.title).toBe("Bread");
  });

  test("gives a directory whole, and not just its footer", async () => {
    const entries = Array.from({ length: 60 }, (_, at) => `<li><a href="/${at}">Bakery number ${at}</a>`).join("");
    const page = `<ul class="menu">${entries}</ul><div><p>Kept by the guild, its friends, and others, since long ago.</p></div>`;
    expect((await read("web_read", reply(page))).result.text).toContain("Bakery number 59");
  });

  test("says so when a page is empty, and points from a PDF to pdf_read", async () => {
    expect((await read("web_read", reply('<div id="app"></div>'))).notes).toEqual([
      expect.stringContaining("JavaScript"),
    ]);
    expect((await read("web_read", pdfOf([]))).result.message).toContain("Use pdf_read");
  });
});

test("web_links gives each target once, resolved, filtered and paged", async () => {
  const page = reply(`<base href="/v2/"><a href="a#x">First</a><a href="a">Again</a><a href="/docs/page#top">Top</a>
    <a href="javascript:go()">Go</a><A HREF="https://other.test/b?x=1&amp;y=2"><img alt="Logo"></A><a href="/c"><h3>Third</h3><p>one\n more</p></a>`);
  const { result, url } = await read("web_links", page);
  expect(result.links).toEqual([
    { url: `${url}/v2/a`, text: "First" },
    { url: "https://other.test/b?x=1&y=2", text: "Logo" },
    { url: `${url}/c`, text: "Third one more" },
  ]);
  const paged = await read("web_links", page, { same_site: true, limit: 1 });
  expect([paged.result.total, paged.notes]).toEqual([2, ["1 more. Call again with offset 1."]]);
  expect((await read("web_links", page, { contains: "LOGO" })).result.total).toBe(1);
});

test("web_tables spreads spans, joins header rows and skips layout", async () => {
  const page =
    reply(`<h2>Prices</h2><table><tr><td><table><thead><tr><th rowspan=2>Loaf<th colspan=2>Price<tr><th>S<th>L</thead>
    <tbody><tr><th>Rye<td rowspan=2>3<td>5<br>or 6<tr><th>Spelt</tbody></table></td></tr></table>
    <table><tr><td>Menu</td></tr></table><table><caption>Hours</caption><tr><td>Mon</td><td>9</td></tr></table>`);
  expect((await read("web_tables", page)).result.tables).toEqual([
    {
      title: "Prices",
      headers: ["Loaf", "Price / S", "Price / L"],
      rows: [
        ["Rye", "3", "5 or 6"],
        ["Spelt", "3", ""],
      ],
    },
    { title: "Hours", rows: [["Mon", "9"]] },
  ]);
});

test.each([
  ["a head of plain cells", "<thead><tr><td>A<td>B</thead><tr><td>x<td>1", [["x", "1"]]],
  ["rows in a form", "<form><tr><th>A<th>B</tr><tr><td>x<td>1</tr></form>", [["x", "1"]]],
  ["a hidden sort key", '<tr><th>A<th>B<tr><td>x<td><span style="display: none">007</span>1', [["x", "1"]]],
  ["a picture and a power", '<tr><th>A<th>B<tr><td><img alt="Yes"><td>10<sup>3</sup>', [["Yes", "10^3"]]],
  [
    "a section's heading",
    "<tr><th>A<th>B<tr><th colspan=2>Rye<tr><td>x<td>1",
    [
      ["Rye", "Rye"],
      ["x", "1"],
    ],
  ],
])("web_tables reads %s", async (_, html, rows) => {
  expect((await read("web_tables", reply(`<table>${html}</table>`))).result.tables).toEqual([
    { headers: ["A", "B"], rows },
  ]);
});

test("pdf_read gives the pages asked for, and says what is wrong with other files", async () => {
  const pdf = pdfOf(["One", "Two", "Three"].map((word) => `BT /F 12 Tf 50 700 Td (Page) Tj 0 -20 Td (${word}) Tj ET`));
  const { result, notes } = await read("pdf_read", pdf, { first_page: 2, max_pages: 1 });
  expect(result).toEqual({ title: "Annual report", page_count: 3, pages: [{ page: 2, text: "Page\nTwo" }] });
  expect(notes).toEqual(["For more, call again with first_page 3."]);
  expect((await read("pdf_read", pdf, { first_page: 4 })).result.message).toBe("The PDF ends at page 3.");
  expect((await read("pdf_read", pdfOf([""]))).notes).toEqual([expect.stringContaining("scanned")]);
  expect((await read("pdf_read", reply("<p>Sign in"))).result.message).toContain("not a PDF but a web page");
  expect((await read("pdf_read", reply("%PDF-1.4 cut", "application/pdf"))).result.code).toBe("UPSTREAM_ERROR");
});

describe("feed_read", () => {
  const feeds = {
    "RSS 2.0": `\uFEFF<?xml version="1.0"?>\r\n<rss version="2.0"><channel><title>News</title><item><title>Rye &amp; spelt</title>
      <link>/rye</link><pubDate>Tue, 03 Mar 2026 10:00:00 +0100</pubDate><description><![CDATA[<p>1 &lt; <b>2</b></p>]]></description></item></channel></rss>`,
    "RSS 1.0": `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">
      <channel><title>News</title></channel><item><title>Rye &amp; spelt</title><link>/rye</link><dc:date>2026-03-03T09:00:00Z</dc:date><description>1 &amp;lt; 2</description></item></rdf:RDF>`,
    Atom: `<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><title type="html">Rye &amp;amp; spelt</title><link rel="edit" href="/e"/>
      <link href="/rye"/><updated>2026-03-03T09:00:00Z</updated><summary>1 &lt; 2</summary></entry></feed>`,
    "JSON Feed": JSON.stringify({
      version: "https://jsonfeed.org/version/1.1",
      title: "News",
      items: [
        { id: "1", title: "Rye & spelt", url: "/rye", date_published: "2026-03-03T09:00:00Z", content_text: "1 < 2" },
      ],
    }),
  };

  test.each(Object.entries(feeds))("reads %s", async (_format, feed) => {
    const { result, url } = await read("feed_read", reply(feed, "application/octet-stream"));
    const item = { title: "Rye & spelt", url: `${url}/rye`, published: "2026-03-03T09:00:00.000Z", summary: "1 < 2" };
    expect(result).toEqual({ title: "News", total: 1, items: [item] });
  });

  test("reads entities in a title, and guesses no date", async () => {
    const item = "<item><title><![CDATA[It&#8217;s <3]]></title><pubDate>05.01.2026</pubDate></item>";
    const { result } = await read(
      "feed_read",
      reply(`<rss version="2.0"><channel>${item}</channel></rss>`, "text/xml"),
    );
    expect(result.items).toEqual([{ title: "It’s <3", published: "05.01.2026" }]);
  });

  test("given a page, names the page's feed", async () => {
    const { result, url } = await read(
      "feed_read",
      reply('<link rel="alternate" type="application/rss+xml" href="/rss">'),
    );
    expect(result).toMatchObject({ code: "INVALID_INPUT", message: expect.stringContaining(`${url}/rss`) });
  });
});

describe("sitemap_read", () => {
  const urlset = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc> https://shop.test/a?x=1&amp;y=2 </loc>
    <lastmod>2026-01-02</lastmod><image:image><image:loc>https://shop.test/a.png</image:loc></image:image></url>
    <url><loc><![CDATA[https://shop.test/blog]]></loc></url></urlset>`;
  const pages = [{ url: "https://shop.test/a?x=1&y=2", modified: "2026-01-02" }, { url: "https://shop.test/blog" }];

  test("finds a site's sitemap through robots.txt, or else in the usual place", async () => {
    const { url, routes } = await site({
      "/sitemap.xml": redirect("/map.gz"),
      "/map.gz": reply(gzipSync(urlset), "application/gzip"),
    });
    const list = async (args = {}) => sent(await gateway.call("sitemap_read", { url, ...args }));
    expect(await list()).toEqual({ total: 2, pages });
    routes["/robots.txt"] = reply(`User-agent: *\r\nSitemap: ${url}/map.gz\r\n`, "text/plain");
    routes["/sitemap.xml"] = undefined;
    expect(await list({ contains: "blog" })).toEqual({ total: 1, pages: [pages[1]] });
    routes["/robots.txt"] = reply(`Sitemap: ${url}/1\nsitemap:${url}/2`, "text/plain");
    expect(await list()).toEqual({ total: 2, sitemaps: [{ url: `${url}/1` }, { url: `${url}/2` }] });
  });

  test("reads an index and a text sitemap, and refuses a page", async () => {
    const index = reply("<sitemapindex><sitemap><loc>https://shop.test/1.xml</loc></sitemap></sitemapindex>");
    expect((await read("sitemap_read", index)).result.sitemaps).toEqual([{ url: "https://shop.test/1.xml" }]);
    expect((await read("sitemap_read", reply("https://shop.test/blog\r\n"))).result.pages).toEqual([pages[1]]);
    expect((await read("sitemap_read", reply("<html></html>"))).result.code).toBe("INVALID_INPUT");
  });
});

test.each(builtins)("%s reports a missing page, and is behind the guard", async (name) => {
  expect((await read(name, json({}, 404))).result.code).toBe("NOT_FOUND");
  const guarded = await startGateway({ builtins: [name] });
  expect((await read(name, reply("<p>Inside"), {}, guarded)).result.code).toBe("NETWORK_BLOCKED");
});

describe("a hostile document", () => {
  test("whose spans would make a billion cells is refused", async () => {
    const page = reply(`<table><tr>${"<td colspan=1000 rowspan=1000>x".repeat(1000)}${"<tr>".repeat(1000)}</table>`);
    expect((await read("web_tables", page)).result.message).toContain("more than 1000000 cells");
  });

  test("whose entities nest is not expanded", async () => {
    const entities = Array.from({ length: 10 }, (_, at) => `<!ENTITY e${at + 1} "${`&e${at};`.repeat(10)}">`).join("");
    const feed = `<!DOCTYPE rss [<!ENTITY e0 "ha">${entities}]><rss version="2.0"><channel><title>&e10;</title></channel></rss>`;
    expect((await read("feed_read", reply(feed, "text/xml"))).result.title).toBe("&e10;");
  });

  test("that unpacks past the sitemap limit is refused", async () => {
    const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(1_000_000))));
    expect((await read("sitemap_read", reply(bomb, "application/gzip"))).result.message).toContain("unpacks to more");
  });

  test("that inflates inside a PDF is stopped at the memory cap", async () => {
    const capped = await startGateway({ ...options, web: { parseMemoryBytes: 64 * 1024 * 1024 } });
    const bomb = pdfOf(
      [deflateSync(Buffer.alloc(150_000_000, " "), { level: 1 }).toString("latin1")],
      "/Filter /FlateDecode",
    );
    expect((await read("pdf_read", bomb, {}, capped)).result.message).toContain("web.parse_memory_bytes");
  });

  test("that is slow to parse is stopped at the time cap, and the next one is read", async () => {
    const capped = await startGateway({ ...options, web: { parseSeconds: 2 } });
    const { result } = await read("web_read", reply("<div>words, ".repeat(200_000)), {}, capped);
    expect(result).toMatchObject({ code: "TIMEOUT", message: expect.stringContaining("web.parse_s") });
    expect((await read("web_links", reply('<a href="/a">A</a>'), {}, capped)).result.total).toBe(1);
  });
});
