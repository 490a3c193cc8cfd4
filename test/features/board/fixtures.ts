import { conclude } from '../../../src/analysis/assessment/assessment.js';
import { assembleBoard } from '../../../src/features/board/assemble.js';
import type { BoardItem } from '../../../src/features/board/types.js';

export function item(number: number, fields: Partial<BoardItem> = {}): BoardItem {
  return {
    kind: 'issue',
    number,
    title: `Task ${number}`,
    url: `https://github.com/acme/shop/issues/${number}`,
    teams: ['ui'],
    state: 'ready',
    reason: '',
    idle: false,
    waitsFor: [],
    unblocks: 0,
    assignees: [],
    pulls: [],
    branch: `ui/issue-${number}`,
    resume: null,
    lastActivity: '2026-01-01T00:00:00.000Z',
    ...fields,
  };
}

export function waitingFor(number: number): Partial<BoardItem> {
  return { state: 'blocked', waitsFor: [{ repository: 'acme/shop', number }] };
}

export function boardOf(items: BoardItem[], names = ['ui']) {
  const teams = names.map((name) => ({ name, label: `team:${name}` }));
  const scan = { repository: 'acme/shop', base: 'main', teams, changes: [], landingOrders: new Map() };
  const assessment = conclude({ scan, changes: [], pairs: [], known: new Map() } as any);
  return assembleBoard({ source: 'github', assessment, items, requests: [], failures: [] });
}
