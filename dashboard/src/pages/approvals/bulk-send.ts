import { type ApiError, request } from "../../api/client.ts";
import type { ApprovalRecord } from "../../api/types.ts";

export type Action = "approve" | "reject";

export interface BulkResult {
  id: string;
  ok: boolean;
  status?: ApprovalRecord["status"];
  error?: string;
  /** The gateway gave no answer about this one, so it can be tried again. */
  isUnanswered?: boolean;
}

const requestsPerPost = 100;

/**
 * Decides requests, each only if it is still the revision that was listed. There is a result for every one: after a
 * failure of the connection, the rest are not sent.
 */
export async function decideAll(
  requests: readonly ApprovalRecord[],
  decision: { action: Action; reason?: string },
  onProgress: (done: number) => void,
): Promise<BulkResult[]> {
  const results: BulkResult[] = [];
  while (results.length < requests.length) {
    const batch = requests.slice(results.length, results.length + requestsPerPost);
    const ids = batch.map(({ id }) => id);
    const revisions = Object.fromEntries(batch.map(({ id, revision }) => [id, revision]));
    try {
      const answer = await request<{ results: BulkResult[] }>("POST", "approvals/decide", {
        ...decision,
        ids,
        revisions,
      });
      onProgress(results.push(...answer.results));
    } catch (error) {
      const unanswered = requests.slice(results.length).map(({ id }, place) => ({
        id,
        ok: false,
        error: place < batch.length ? (error as ApiError).message : "It was not sent.",
        isUnanswered: true,
      }));
      results.push(...unanswered);
    }
  }
  return results;
}
