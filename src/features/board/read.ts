import { type Dependencies, readDependencies } from '../../analysis/dependencies/dependencies.js';
import { referenceText } from '../../platform/forge/references.js';
import type { Sources } from '../../platform/forge/sources.js';
import { listOf } from '../../util/text/words.js';
import type { WorkItem } from '../backlog/work.js';
import { awaited } from '../backlog/work-state.js';
import { type RequestStatus, surveyRequests } from '../requests/status.js';
import type { OpenPull, Snapshot } from '../shared/snapshot.js';
import { assembleBoard } from './assemble.js';
import type { Board, BoardItem, BoardRequest } from './types.js';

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

export async function readBoard(
  work: readonly WorkItem[],
  snapshot: Snapshot,
  sources: Sources,
  team?: string,
): Promise<Board> {
  const [dependencies, { statuses, failures }] = await Promise.all([
    readDependencies(snapshot, sources),
    surveyRequests(snapshot, sources),
  ]);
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
  return assembleBoard({ source: 'github', scan: snapshot.scan, items, requests, failures: all }, team);
}
