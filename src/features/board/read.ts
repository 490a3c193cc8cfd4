import { awaited, type Dependencies } from '../../analysis/dependencies/dependencies.js';
import type { Issue } from '../../platform/forge/model.js';
import { referenceText } from '../../platform/forge/references.js';
import { listOf } from '../../util/text/words.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import type { WorkItem } from '../shared/work-item.js';
import { assembleBoard } from './assemble.js';
import type { Board, BoardItem, BoardRequest } from './types.js';

interface RequestStatus extends Pick<BoardRequest, 'authorised'> {
  issue: Issue;
  request: { from?: string };
  state: BoardRequest['state'] | 'declined';
  dueAt: Date;
}

export interface Requests {
  statuses: readonly RequestStatus[];
  failures: readonly string[];
}

function pullItem(pull: OpenPull, dependencies: Dependencies | undefined, home: string): BoardItem {
  const waitsFor = awaited(dependencies).map(({ reference }) => reference);
  const names = waitsFor.map((reference) => referenceText(reference, home));
  return {
    kind: 'pull',
    number: pull.number,
    title: pull.title,
    url: pull.url,
    teams: pull.teams.map(({ name }) => name),
    state: waitsFor.length > 0 ? 'blocked' : 'running',
    reason: waitsFor.length > 0 ? `waits for ${listOf(names, 3)}` : `${pull.draft ? 'draft ' : ''}pull request`,
    idle: false,
    waitsFor,
    unblocks: 0,
    assignees: pull.assignees,
    pulls: [pull.number],
    branch: pull.head.ref,
    resume: null,
    lastActivity: pull.updatedAt,
  };
}

function openRequest({ issue, request, state, authorised, dueAt }: RequestStatus): BoardRequest[] {
  if (issue.state === 'closed' || state === 'declined') return [];
  const { number, title, url } = issue;
  return [{ number, title, url, from: request.from ?? null, state, authorised, dueAt: dueAt.toISOString() }];
}

export function failuresOfWork(work: readonly WorkItem[]): string[] {
  return work.flatMap(({ number, failure }) => (failure ? `activity on #${number}: ${failure}` : []));
}

export function boardOf(
  snapshot: Snapshot,
  work: readonly WorkItem[],
  { statuses, failures }: Requests,
  team?: string,
): Board {
  const { dependencies, assessment } = snapshot;
  const ofIssues = new Set(work.flatMap(({ pulls }) => pulls));
  const items = [
    ...work.map(({ failure: _failure, ...item }): BoardItem => ({ kind: 'issue', ...item })),
    ...snapshot.pulls
      .map((pull) => pullItem(pull, dependencies.get(pull.number), snapshot.repository.fullName))
      // An issue's row stands for its pull request, but does not say what that waits for.
      .filter(({ number, state }) => state === 'blocked' || number === null || !ofIssues.has(number)),
  ];
  const requests = statuses.flatMap(openRequest);
  const all = [...failures, ...failuresOfWork(work)];
  return assembleBoard({ source: 'github', assessment, items, requests, failures: all }, team);
}
