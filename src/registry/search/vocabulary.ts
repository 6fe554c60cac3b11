/** What programmers say and general English does not. Nothing here may name one API's own things. */

export type Intent = "read" | "list" | "create" | "update" | "delete";

const list = (text: string): string[] => text.trim().split(/\s+/);

/** English function words. */
export const stopWords: ReadonlySet<string> = new Set(
  list(`a about after all also am an and another any are as at be because been before being between both but by can
    could d did do does each for from had has have he her here him his how i if in into is it its just like ll m many
    may me might more most much must myself of on only or other our please re s shall she should so some such t
    than that the their them then there these they this those through to too up us ve very was we were what when where
    whether which while who whom whose why will with would you your`),
);

/** Verbs that say only what kind of operation is meant, so a tool need not use the same one. */
export const plainVerbs: ReadonlyMap<string, Intent> = byIntent({
  read: "get show view see fetch retrieve read display describe tell what which who whose when where how",
  list: "list browse enumerate",
  create: "create add make new post insert",
  update: "update edit change modify set patch put",
  delete: "delete remove destroy erase drop",
});

/** Verbs that a tool may have as its own. Where none does, they still say what kind of operation is meant. */
export const tellingVerbs: ReadonlyMap<string, Intent> = byIntent({
  read: "check download export count",
  list: "search find query filter",
  create: "open start write send submit publish register upload attach invite generate",
  update: "rename close reopen move assign mark replace enable disable configure reset",
  delete: "clear purge revoke cancel",
});

/** Verbs of several words, each with the one word that a tool would use. */
export const phrasalVerbs: readonly (readonly [RegExp, string])[] = [
  [/\b(?:turn|switch) ((?:\S+ ){0,4}?)off\b/gi, "disable $1"],
  [/\b(?:turn|switch) ((?:\S+ ){0,4}?)on\b/gi, "enable $1"],
  [/\bset up\b/gi, "create"],
  [/\blook (?:up|for)\b/gi, "search"],
  [/\bget rid of\b/gi, "delete"],
];

export const abbreviations: ReadonlyMap<string, string> = new Map(
  `repo=repository, org=organization, organisation=organization, pr=pull request, env=environment, var=variable,
    config=configuration, db=database, dir=directory, doc=document, msg=message, info=information,
    admin=administrator, app=application, pkg=package, img=image, cert=certificate, stat=statistic, ref=reference,
    param=parameter, acct=account, addr=address, qty=quantity, txn=transaction, num=number, auth=authentication,
    sync=synchronize, spec=specification`
    .split(",")
    .map((pair) => pair.trim().split("=") as [string, string])
    .flatMap(([short, long]): [string, string][] => [
      [short, long],
      [`${short}s`, long.replace(/y$/, "ie").replace(/$/, "s")],
    ]),
);

/** The words of a line mean the same in software, though not in the prose that the lexicon was made from. */
export const synonyms: readonly (readonly string[])[] = `
  my me current authenticated
  start trigger run launch execute dispatch
  stop cancel abort
  delete remove destroy erase
  enable activate
  disable deactivate
  search find lookup query
  issue ticket bug
  folder directory
  copy duplicate clone
  setting configuration preference`
  .trim()
  .split("\n")
  .map(list);

function byIntent(verbs: Record<Intent, string>): Map<string, Intent> {
  return new Map(Object.entries(verbs).flatMap(([intent, text]) => list(text).map((verb) => [verb, intent as Intent])));
}
