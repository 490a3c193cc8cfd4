import { z } from 'zod';
import type { Effect } from '../../platform/forge/effects.js';
import type { Forge } from '../../platform/forge/forge.js';
import type { Issue } from '../../platform/forge/model.js';
import { code, GITHUB_TEXT_BYTES, paragraphs, table } from '../../util/text/markdown.js';
import { writeMarker } from '../../util/text/marker.js';
import { count } from '../../util/text/words.js';
import { DAY_MS, dayOf } from '../../util/time.js';
import { ensureBody, findStandingIssue } from '../shared/standing-issue.js';
import type { BranchVerdict } from './types.js';

export const ANNOUNCEMENT_KIND = 'stale-branches';
const TITLE = 'Stale branches that will be deleted';
const ROOM_FOR_PROSE = 2000;

const entry = z.object({ ref: z.string(), sha: z.string(), at: z.iso.datetime() });
const marker = z.object({ branches: z.array(entry) });

/** One tip of one branch, and when it was announced. */
export type Announced = z.infer<typeof entry>;

/** The standing issue, which may not exist yet. */
export interface Announcement {
  issue?: Issue;
  entries: Announced[];
}

export async function readAnnouncement(forge: Forge): Promise<Announcement> {
  const found = await findStandingIssue(forge, await forge.issues.open(), ANNOUNCEMENT_KIND, marker);
  return found ? { issue: found.issue, entries: found.facts.branches } : { entries: [] };
}

/** A new push makes a new tip, which nobody has been told about. */
export function entryFor({ entries }: Announcement, branch: BranchVerdict): Announced | undefined {
  return entries.find(({ ref, sha }) => ref === branch.ref && sha === branch.sha);
}

/** Nothing was announced before its issue existed, whatever the marker says. */
export function dueAt({ issue }: Announcement, { at }: Announced, graceDays: number): Date {
  return new Date(Math.max(Date.parse(at), Date.parse(issue?.createdAt ?? at)) + graceDays * DAY_MS);
}

function rowOf({ ref, sha, at }: Announced, graceDays: number): string[] {
  return [code(ref), code(sha.slice(0, 7)), dayOf(new Date(Date.parse(at) + graceDays * DAY_MS))];
}

function bytesOf(...entries: Announced[]): number {
  const rows = entries.map((each) => rowOf(each, 0));
  const commas = entries.length;
  return Buffer.byteLength(writeMarker(ANNOUNCEMENT_KIND, entries) + table([], rows)) + commas;
}

/** As many as one issue holds, those announced already first. One that is not listed is never deleted. */
export function listing(announcement: Announcement, stale: readonly BranchVerdict[], now: Date): Announced[] {
  const known = stale.flatMap((branch) => entryFor(announcement, branch) ?? []);
  const added = stale
    .filter((branch) => !entryFor(announcement, branch))
    .map(({ ref, sha }) => ({ ref, sha, at: now.toISOString() }));
  let room = GITHUB_TEXT_BYTES - ROOM_FOR_PROSE;
  return [...known, ...added]
    .filter((each) => {
      room -= bytesOf(each) - bytesOf();
      return room >= 0;
    })
    .sort((a, b) => (a.ref < b.ref ? -1 : 1));
}

function bodyOf(entries: readonly Announced[], unlisted: number, graceDays: number): string {
  const rows = entries.map((each) => rowOf(each, graceDays));
  const text =
    entries.length === 0
      ? 'No stale branch is waiting to be deleted. In a clone, `squad-tower sweep restore BRANCH` brings back one that was.'
      : paragraphs(
          'These branches hold unmerged work and have no open pull request. Each will be archived and deleted.',
          table(['Branch', 'Tip', 'Deleted on or after'], rows),
          unlisted > 0 && `${count(unlisted, 'more branch', 'more branches')} will be announced when there is room.`,
          'To keep one, push to it, open a pull request, or list it under `sweep.keep` in `.github/squad-tower.yml`. ' +
            'In a clone, `squad-tower sweep restore BRANCH` brings back a deleted one. ' +
            'Closing this issue only starts the wait again, in a new issue.',
        );
  return `${writeMarker(ANNOUNCEMENT_KIND, { branches: entries })}\n${text}`;
}

/** The writes after which the standing issue lists these stale branches and no others. */
export function announce(
  announcement: Announcement,
  stale: readonly BranchVerdict[],
  graceDays: number,
  now: Date,
): Effect[] {
  const { issue } = announcement;
  const entries = listing(announcement, stale, now);
  const body = bodyOf(entries, stale.length - entries.length, graceDays);
  if (!issue) return entries.length > 0 ? [{ kind: 'create-issue', title: TITLE, body, labels: [] }] : [];
  const { number } = issue;
  const edits = ensureBody(issue, body);
  return entries.length > 0 ? edits : [...edits, { kind: 'close-issue', number, reason: 'completed' }];
}
