import { text } from "node:stream/consumers";
import { createGraphQLError, createSchema, createYoga } from "graphql-yoga";
import { coreOf } from "../../src/gateway/gateway.ts";
import { serveHttp, startGateway } from "../support/gateway.ts";

export const typeDefs = `
  scalar JSON
  scalar URL
  enum Status { OPEN PAID LOST @deprecated }
  interface Node { id: ID! }
  type Customer implements Node { id: ID!, name: String!, ssn: String, friends: [Customer!]!, orders(first: Int!, status: Status): OrderConnection! }
  type Order implements Node {
    id: ID!
    status: Status!
    total: Float
    legacyCode: String @deprecated
    price(currency: String!): String
    customer: Customer!
  }
  type PageInfo { hasNextPage: Boolean!, endCursor: String, hasPreviousPage: Boolean!, startCursor: String }
  type OrderEdge { cursor: String!, node: Order }
  type OrderConnection { totalCount: Int!, edges: [OrderEdge], pageInfo: PageInfo! }
  type Coupon { status: Boolean, ssn: String, code: String! }
  union Hit = Order | Coupon
  type UserError { field: String, message: String! }
  type OrderPayload { clientMutationId: String, order: Order, userErrors: [UserError!]!, query: Query! }
  input Filter { status: Status, minTotal: Float = 0, and: [Filter!], id: ID }
  input Lookup @oneOf { id: ID, number: Int }
  input Receipt { recipient: String!, logo: URL, filter: Filter }
  type CacheMutations { warm: Boolean, purge: Boolean, evict(key: String!): String }

  type Query {
    "Looks up one order."
    order(id: ID!): Order
    orders(first: Int, last: Int, before: String, where: Filter): OrderConnection!
    customer(id: ID!): Customer
    node(id: ID!): Node
    search(text: String!): [Hit!]!
    echo(by: Lookup, where: Filter, meta: JSON): JSON
    export(fields: [String!]): Coupon
    stock: Int
    fail(code: String): Order
    admin: Mutation
  }
  type Mutation {
    createOrder(total: Float!, failIn: String): OrderPayload!
    "Takes an order away for good."
    orderDelete(id: ID!): Boolean
    restoreDeletedOrder(id: ID!): Boolean
    sendReceipt(input: Receipt!): Boolean
    stock(count: Int!): Int
    shareOrder(recipient: String!, note: String): OrderPayload
    cache: CacheMutations
  }
`;

const fail = (message, code?) => {
  throw createGraphQLError(message, { extensions: code ? { code } : {} });
};

/** A graphql-yoga server on loopback. `ran` lists the mutations that it carried out. `answer` takes its place while set. */
export async function yogaShop(options = {}) {
  const seen = { ran: [], requests: [], last: undefined, answer: undefined };
  const page = ({ first, last }) => ({
    totalCount: first ?? -last,
    edges: [{ cursor: "a", node: order("1") }],
    pageInfo: { hasNextPage: true, endCursor: "a", hasPreviousPage: false, startCursor: "a" },
  });
  const customer = (id) => ({
    __typename: "Customer",
    id,
    name: "Acme",
    ssn: "078-05-1120",
    friends: [],
    orders: page,
  });
  const order = (id) => ({
    __typename: "Order",
    id,
    status: id === "no-status" ? () => fail("The status is lost.") : "PAID",
    total: id === "secret" ? () => fail("Only finance sees totals.", "FORBIDDEN") : 39,
    legacyCode: "L",
    price: ({ currency }) => `39 ${currency}`,
    customer: customer("c1"),
  });
  const ran = (name, value) => seen.ran.push(name) && value;
  const resolvers = {
    Query: {
      order: (_, { id }) => (id === "none" ? null : order(id)),
      orders: (_, args) => page(args),
      customer: (_, { id }) => customer(id),
      node: (_, { id }) => order(id),
      search: () => [order("1"), { __typename: "Coupon", status: true, code: "X", ssn: "078-05-1120" }],
      echo: (_, args) => args,
      export: (_, { fields }) => ({ code: fields.join() }),
      fail: (_, { code }) => fail("No.", code),
    },
    Mutation: {
      createOrder(_, { total, failIn }) {
        if (total < 0) return { userErrors: [{ field: "total", message: "Too low." }] };
        if (failIn === "refusal") fail("Not yours.", "FORBIDDEN");
        seen.ran.push("createOrder");
        if (failIn === "resolver") throw new Error("The database went away.");
        return {
          order: order(failIn ?? "2"),
          userErrors: failIn === "payload" ? () => fail("Lost.", "FORBIDDEN") : [],
        };
      },
      orderDelete: () => ran("orderDelete", true),
      sendReceipt: () => ran("sendReceipt", true),
      cache: () => ({ purge: () => ran("purge", true), warm: () => ran("warm", true), evict: ({ key }) => key }),
    },
  };
  const yoga = createYoga({ schema: createSchema({ typeDefs, resolvers }), logging: false, ...options });
  const server = await serveHttp(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    seen.last = { url, headers, ...JSON.parse(body) };
    seen.requests.push(seen.last);
    if (seen.answer?.(response, seen.last) !== undefined) return;
    const reply = await yoga.fetch(`http://127.0.0.1${url}`, { method, headers, body });
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  return Object.assign(seen, { url: `${server.url}/graphql` });
}

/** A gateway with the GraphQL API `shop`, once that has had its first attempt to load. */
export async function shop({ gateway: options = {}, server: given = undefined, ...entry } = {}) {
  const server = given ?? (await yogaShop());
  const gateway = await startGateway({ graphql: [{ name: "shop", url: server.url, ...entry }], ...options });
  const { sources, registry } = coreOf(gateway);
  await sources.started();
  const tools = () => registry.catalogue.tools.filter(({ origin }) => origin.kind === "graphql");
  const call = (name, args = {}) => gateway.call(`shop.${name}`, args);
  return {
    server,
    gateway,
    call,
    names: () => tools().map(({ name }) => name.slice("shop.".length)),
    tool: (name) => tools().find((tool) => tool.name === `shop.${name}`),
    health: () => sources.statuses()[0],
    /** The value of a call, or its error. */
    async value(name, args = {}) {
      const outcome = await call(name, args);
      return outcome.ok ? outcome.value : outcome.error;
    },
  };
}
