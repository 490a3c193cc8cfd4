import type { z } from 'zod';
import type { Effect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Issue } from '../../platform/forge/model.js';
import { readMarker } from '../../util/text/marker.js';

/** The first of `issues` that is ours of this kind. Anyone can copy a marker, so its author counts too. */
export async function findStandingIssue<T>(
  forge: Forge,
  issues: readonly Issue[],
  kind: string,
  schema: z.ZodType<T>,
): Promise<{ issue: Issue; facts: T } | undefined> {
  for (const issue of issues) {
    const facts = issue.isPull ? undefined : readMarker(issue.body, kind, schema);
    if (facts === undefined) continue;

    if (await forge.people.mayCarryOurMarker(issue.author)) return { issue, facts };
  }
  return undefined;
}

/** An edit, unless the issue says that already. GitHub's editor saves with CRLF. */
export function ensureBody({ number, body: current }: Issue, body: string): Effect[] {
  return current.replaceAll('\r\n', '\n') === body ? [] : [{ kind: 'edit-issue', number, body }];
}
