import { type ReactNode, useState } from "react";
import type { CreatedToken } from "../../api/types.ts";
import { Copyable } from "../../ui/copy.tsx";
import { Field, Select } from "../../ui/form.tsx";
import { Notice, Warnings } from "../../ui/states.tsx";

/** A token's secret, with config to paste into a client. */
export function Created({ token, clients = [], warnings }: Partial<CreatedToken> & { token: string }): ReactNode {
  const [chosen, choose] = useState<string | undefined>(clients[0]?.client);
  const config = clients.find(({ client }) => client === chosen);
  return (
    <>
      <Warnings of={warnings} />
      <Notice tone="warn">Copy it now. Only its hash is stored, so it cannot be shown again.</Notice>
      <Copyable label="the token">{token}</Copyable>
      {config && (
        <>
          <Field label="Client" hint={`Add this to ${config.file}.`}>
            <Select
              options={clients.map(({ client }) => client)}
              value={chosen}
              onChange={({ target }) => choose(target.value)}
            />
          </Field>
          <Copyable label="the client's config">{config.text}</Copyable>
        </>
      )}
    </>
  );
}
