import { type ReactNode, useState } from "react";
import { isDeeperThan, isJsonObject } from "../../../src/lib/json.ts";
import type { Descriptions } from "../../../src/model/schema/descriptions.ts";
import { whole } from "./format.ts";
import { Block, Name, Text } from "./text.tsx";

const maxLaidOutLength = 20_000;
const maxLaidOutDepth = 5;

interface Props {
  label: string;
  of: unknown;
  descriptions?: Descriptions;
}

/** A JSON value, laid out to be read. Nothing of it is ever left out: one too large for that is shown as JSON. */
export function Value({ label, of: value, descriptions = {} }: Props): ReactNode {
  const [wantsJson, setWantsJson] = useState(false);
  const json = JSON.stringify(value, null, 2) ?? "null";
  const isLarge = json.length > maxLaidOutLength || isDeeperThan(value, maxLaidOutDepth);
  return (
    <div className="value">
      <div className="value-head">
        <span>{label}</span>
        {isLarge ? (
          <span>{whole(json.length)} characters; scroll for all</span>
        ) : (
          <button type="button" className="link" aria-pressed={wantsJson} onClick={() => setWantsJson(!wantsJson)}>
            JSON
          </button>
        )}
      </div>
      {isLarge || wantsJson ? (
        <>
          <Block label={label}>{json}</Block>
          <DescriptionList of={descriptions} />
        </>
      ) : (
        <div className="value-body">
          <Node value={value} prefix="" descriptions={descriptions} />
        </div>
      )}
    </div>
  );
}

/** For arguments that are shown as JSON, where their descriptions have no place. */
export function DescriptionList({ of: descriptions }: { of: Descriptions }): ReactNode {
  const entries = Object.entries(descriptions);
  return (
    entries.length > 0 && (
      <ul className="descriptions small muted">
        {entries.map(([path, text]) => (
          <li key={path}>
            <Name>{path}</Name>: <Text>{text}</Text>
          </li>
        ))}
      </ul>
    )
  );
}

function Node({
  value,
  prefix,
  descriptions,
}: {
  value: unknown;
  prefix: string;
  descriptions: Descriptions;
}): ReactNode {
  if (typeof value === "string" && value.trim() !== "" && !looksLikeJson(value)) return <Text>{value}</Text>;
  const entries = isJsonObject(value) || Array.isArray(value) ? Object.entries(value) : [];
  if (entries.length === 0)
    return (
      <span className="literal">
        <Text>{JSON.stringify(value)}</Text>
      </span>
    );
  return (
    <dl className={Array.isArray(value) ? "pairs items" : "pairs"}>
      {entries.map(([key, child]) => (
        <div key={key}>
          <dt>
            <Name>{key}</Name>
          </dt>
          <dd>
            <Node value={child} prefix={`${prefix}${key}.`} descriptions={descriptions} />
            {Object.hasOwn(descriptions, prefix + key) && (
              <small className="about">
                <Text>{descriptions[prefix + key] ?? ""}</Text>
              </small>
            )}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Such a string keeps its quotes, so that "5" is not taken for 5. */
function looksLikeJson(text: string): boolean {
  return /^(true|false|null|-?[\d.]+|\[\]|\{\})$/.test(text);
}
