import { z } from 'zod';
import type { Act } from '../../analysis/people/may-act.js';
import type { Effect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Comment, Item } from '../../platform/forge/model.js';
import type { Sources } from '../../platform/forge/sources.js';
import { readMarker, writeMarker } from '../../util/text/marker.js';
import { DAY_MS } from '../../util/time.js';
import type { Snapshot } from './snapshot.js';

/** An older command is ignored. */
export const COMMAND_LIFE_MS = 7 * DAY_MS;

const replyMarker = z.object({ to: z.number() });

export interface CommandLine {
  /** In lower case. Empty for a bare `/tower`. */
  name: string;
  args: string[];
}

export interface CommandCall extends CommandLine {
  item: Item;
  comment: Comment;
  /** Our answer, which also marks the command as done. It goes last, so that an interrupted command is run again. */
  reply: (markdown: string, facts?: object) => Effect;
}

/** A `/tower NAME` comment. Every one of them changes something, so it is run only for people with write access. */
export interface CommentCommand {
  name: string;
  /** Its arguments, for help: `OWNER/REPO`. */
  parameters?: string;
  summary: string;
  on: 'issue' | 'pull request';
  /** Lets trusted agents send it too, where the settings allow them this. */
  act?: Act;
  /** Other rules depend on what it writes, so they are asked again at once. */
  needsSecondPass?: boolean;
  /** Until the reply exists, each run calls this again, so it must first look at what is done already. */
  run(call: CommandCall, snapshot: Snapshot, sources: Sources): Promise<Effect[]>;
}

/** The command on a comment's first line. An edited comment has none: anyone with write access can edit another's. */
export function commandIn({ body, createdAt, updatedAt }: Comment): CommandLine | undefined {
  const [prefix, name = '', ...args] = (body.trimStart().split('\n', 1)[0] ?? '').trim().split(/\s+/);
  return prefix?.toLowerCase() === '/tower' && createdAt === updatedAt ? { name: name.toLowerCase(), args } : undefined;
}

export function markReplyTo(command: Comment, facts: object = {}): string {
  return writeMarker('reply', { to: command.id, ...facts });
}

/** The id of the command that a text is marked as answering, whoever wrote it. */
function repliedTo(body: string): number | undefined {
  return readMarker(body, 'reply', replyMarker)?.to;
}

export async function isAnswered(forge: Forge, command: Comment, comments: readonly Comment[]): Promise<boolean> {
  for (const { body, author } of comments) {
    if (repliedTo(body) === command.id && (await forge.people.speaksForUs(author))) return true;
  }
  return false;
}
