import { expect, test } from "vitest";
import { isNamedLikeDeletion } from "../../src/sources/deletion.ts";
import { Plan } from "../../src/sources/graphql/plan.ts";
import { convertSchema } from "../../src/sources/graphql/schema/convert.ts";
import { Schema } from "../../src/sources/graphql/schema/schema.ts";
import { shop } from "./shop.ts";

/** What each tool sends when it is given no arguments, without its operation's name. */
function sentBy(sdl, namespaces?) {
  const { tools, types } = convertSchema({ name: "shop", label: "It", bytes: Buffer.from(sdl), namespaces });
  return tools.map((tool) => new Plan(tool, new Schema(types)).document({}).query.replace(/ \w+/, ""));
}

test.each([
  [
    "fields that need no arguments",
    "type Mutation { cache: CacheMutation } type CacheMutation { warm: Boolean, purge: Boolean }",
    ["mutation{cache{warm}}", "mutation{cache{purge}}"],
  ],
  [
    "an editor of one record",
    "type Mutation { post(id: ID): Editor } type Editor { id: ID, delete: Boolean }",
    ["mutation{post{id}}", "mutation{post{delete}}"],
  ],
  [
    "one inside another",
    "type Mutation { admin: Admin } type Admin { a: JobOps, b: Mail } type JobOps { x: ID, y: ID } type Mail { x: ID, to(a: ID!): ID }",
    ["mutation{admin{a{x}}}", "mutation{admin{a{y}}}", "mutation{admin{b{x}}}", "mutation{admin{b{to}}}"],
  ],
  [
    "one that a query returns too",
    "type Query { jobs: JobOps } type Mutation { jobs: JobOps } type JobOps { cancel(id: ID!): ID }",
    ["mutation{jobs{cancel}}"],
  ],
  [
    "a record with actions",
    "type Query { cache: Cache } type Mutation { cache: Cache } type Cache { purge: Boolean }",
    ["mutation{cache{purge}}"],
  ],
  [
    "one that only a query leads to",
    "type Query { me: Me } type Me { name: ID, do: MeMutations } type MeMutations { quit: ID } extend type Query { do: MeMutations }",
    ["query{me{name}}"],
  ],
  [
    "a list of them, or an interface",
    "type Query { any: Job } type Mutation { all: [JobOps] } interface Job { kill: ID } type JobOps implements Job { kill: ID } extend type Query { a: ID }",
    ["query{a}"],
  ],
])("no tool runs a namespace's field but that field's own: %s", (_name, sdl, sent) => {
  expect(sentBy(sdl)).toEqual(sent);
});

test("payloads and records are no namespaces, though their fields begin with verbs", () => {
  const sdl = `
    type Query { repo: Repo, rights: Rights }
    type Mutation { login: Tokens, giveBack: GiveBack, fork: Repo, setRights: Rights, tidy: TidyPayload }
    type Tokens { refreshToken: ID, updateTime: ID }
    type GiveBack { refund: Refund }
    type Refund { id: ID }
    type Repo { id: ID, deleteBranchOnMerge: Boolean }
    type Rights { delete: Boolean }
    type TidyPayload { delete: Int, update: Int }`;
  expect(sentBy(sdl)).toEqual([
    "query{repo{id deleteBranchOnMerge}}",
    "query{rights{delete}}",
    "mutation{login{refreshToken updateTime}}",
    "mutation{giveBack{refund{id}}}",
    "mutation{fork{id deleteBranchOnMerge}}",
    "mutation{setRights{delete}}",
    "mutation{tidy{delete update}}",
  ]);
});

test("`namespaces` corrects a judgement either way, and a misspelt type gives no tools", async () => {
  const sdl = `
    type Query { genes: GeneMutations } type GeneMutations { count: Int }
    type Mutation { barn: Barn } type Barn { sweep: ID, burn: ID }`;
  expect(sentBy(sdl, { GeneMutations: false, Barn: true })).toEqual([
    "query{genes{count}}",
    "mutation{barn{sweep}}",
    "mutation{barn{burn}}",
  ]);
  const { names, health } = await shop({ namespaces: { CacheMutation: true } });
  expect([names(), health().message]).toEqual([[], expect.stringContaining('did you mean "CacheMutations"')]);
});

test("a deletion is known by the words of its name", () => {
  const deletions = ["bulkdelete", "scheduleKeyDeletion", "adminDropTable", "orders.remove", "delUser", "dropAll"];
  const others = ["restoreDeletedOrder", "undelete", "setDropOffPoint", "deliver", "addDropdown"];
  expect([...deletions, ...others].filter(isNamedLikeDeletion)).toEqual(deletions);
});
