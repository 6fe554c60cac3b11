import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isJsonObject } from "../../../src/lib/json.ts";
import type { OutcomeRecord } from "../api/types.ts";
import { counted } from "./format.ts";
import { Notice } from "./states.tsx";
import { Name, Text } from "./text.tsx";
import { Value } from "./value.tsx";

/** Only pixels. SVG is a document, which can hold scripts and links. */
const safeImageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"];

/** An image, a sound or a binary resource among a result's content blocks. */
interface Attachment {
  type: string;
  base64: string;
}

export function OutcomeView({ outcome }: { outcome: OutcomeRecord }): ReactNode {
  if (!outcome.ok) {
    return (
      <Notice tone="bad">
        <strong>{String(outcome.error.code)}</strong> <Text>{String(outcome.error.error)}</Text>
        {outcome.error.outcome_unknown === true && <p>It may have taken effect. Look before you repeat it.</p>}
      </Notice>
    );
  }
  const blocks: unknown[] = Array.isArray(outcome.value) ? outcome.value : [];
  const attachments = blocks.flatMap((block) => attachmentOf(block) ?? []);
  const rest = blocks.filter((block) => !attachmentOf(block));
  return (
    <>
      {attachments.length === 0 ? (
        <Value label="Result" of={outcome.value} />
      ) : (
        rest.length > 0 && <Value label="Result" of={rest} />
      )}
      {attachments.map((attachment, index) => (
        <AttachmentView key={index} {...attachment} />
      ))}
      {outcome.notes?.map((note) => (
        <Notice key={note} tone="info">
          <Text>{note}</Text>
        </Notice>
      ))}
    </>
  );
}

function attachmentOf(block: unknown): Attachment | undefined {
  if (!isJsonObject(block) || !["image", "audio", "resource"].includes(String(block.type))) return undefined;
  const { mimeType: type, data, blob: base64 = data } = isJsonObject(block.resource) ? block.resource : block;
  return typeof base64 === "string" ? { type: String(type ?? "unknown type").toLowerCase(), base64 } : undefined;
}

function AttachmentView({ type, base64 }: Attachment): ReactNode {
  const [broken, setBroken] = useState<string>();
  const isImage = safeImageTypes.includes(type) && broken !== base64;
  const bytes = Math.floor((base64.length * 3) / 4) - base64.slice(-2).replace(/[^=]/g, "").length;
  return (
    <div className="value">
      <div className="value-head">
        <span>
          <Name>{type}</Name>, {counted(bytes, "byte")}
        </span>
        <a
          className="row"
          href={`data:application/octet-stream;base64,${base64}`}
          download={isImage ? `result.${type.slice(6)}` : "result.bin"}
        >
          <Download /> Save
        </a>
      </div>
      <div className="value-body">
        {isImage ? (
          <img src={`data:${type};base64,${base64}`} alt="What the tool returned" onError={() => setBroken(base64)} />
        ) : (
          <span className="muted">
            {broken === base64 ? "This image cannot be read." : "This type is not shown here."}
          </span>
        )}
      </div>
    </div>
  );
}
