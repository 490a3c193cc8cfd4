import { assembleBoard } from '../../../src/features/board/assemble.js';
import type { BoardItem } from '../../../src/features/board/types.js';
import type { ScanResult } from '../../../src/analysis/changes/types.js';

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
  const teams = names.map((name) => ({ name, label: `team:${name}` })) as ScanResult['teams'];
  const scan = {
    repository: 'acme/shop',
    base: 'main',
    baseSha: '',
    teams,
    changes: [],
    pairs: [],
    landingOrder: [],
    problems: [],
  };
  return assembleBoard({ source: 'github', scan, items, requests: [], failures: [] });
}
