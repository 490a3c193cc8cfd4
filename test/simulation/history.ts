// What people do, drawn from a seed. Steps name items by title, because the App's own issues shift the numbers.
import { REQUEST_LABEL } from '../../src/platform/squad/request-format.js';
import type { FakeGitHub, FakeRepository } from '../support/github/index.js';
import { lines } from '../support/repository.js';
import { SHOP_FILES } from '../support/shop.js';
import { randomOf } from './random.js';

export interface Stage {
  shop: FakeRepository;
  infra: FakeRepository;
}

export interface Step {
  name: string;
  play(stage: Stage): unknown;
}

const FILES = ['ui/cart.ts', 'server/orders.ts', 'shared/types.ts', 'shared/types.ts'];
const LONG_AGO = '2020-01-01T00:00:00Z';
const SWITCHED_ON = 'board: { issue: true }\nsweep: { auto: true, deleteStale: true, graceDays: 0 }\n';
const CREW = {
  '.squad/team.md': '# Team\n\n## Members\n\n| Name | Role |\n|---|---|\n| Keeper | Lead |\n| Tester | Tests |\n',
};

export function setStage(hub: FakeGitHub): Stage {
  const collaborators = { writer: 'write' } as const;
  return {
    shop: hub.createRepository('acme/shop', { files: { ...SHOP_FILES, ...CREW }, collaborators }),
    infra: hub.createRepository('acme/infra', { files: CREW, collaborators }),
  };
}

function numberOf(repo: FakeRepository, title: string) {
  const issue = repo.state.issues.find((it) => it.title === title);
  if (!issue) throw new Error(`${repo.fullName} has no item called ${title}`);
  return issue.number;
}

function toggle(repo: FakeRepository, title: string, label: string) {
  const number = numberOf(repo, title);
  if (repo.labelsOf(number).includes(label)) repo.removeLabel(number, label);
  else repo.addLabel(number, label);
}

function mergeOrClose({ shop }: Stage, title: string, method: 'merge' | 'squash') {
  const number = numberOf(shop, title);
  if (shop.state.bare.mergedTree('main', shop.pull(number).head.sha)) shop.mergePull(number, method);
  else shop.closePull(number);
}

/**
 * Acts of `length` random steps; the App may settle between two acts. Within an act nobody races the App in a way that
 * has two right outcomes: an item with a command on it stays open, and `/tower update` comes last.
 */
export function historyOf(seed: number, acts: number, length: number): Step[][] {
  const { pick, below, chance } = randomOf(`history ${seed}`);
  const pulls: string[] = [];
  const issues: string[] = [];
  const requests: string[] = [];
  const delegated = new Set<string>();
  const answerable: string[] = [];
  const commanded = new Set<string>();
  let serial = 0;

  const step = (name: string, play: Step['play']): Step => ({ name, play });
  const on = (titles: string[], make: (title: string) => Step) => (titles.length ? make(pick(titles)) : undefined);

  function ending(titles: string[], make: (title: string) => Step) {
    const free = titles.filter((title) => !commanded.has(title));
    return on(free, (title) => make(titles.splice(titles.indexOf(title), 1).join()));
  }

  function edits() {
    const text = `change ${serial++}`;
    if (chance(0.2)) return { '.squad/decisions.md': `# Decisions\n${text}\n` };
    return { [pick(FILES)]: lines(30, { [pick([5, 5, 20])]: text }) };
  }

  function dependency() {
    const title = chance(0.4) ? pick([...issues, ...pulls]) : undefined;
    return (shop: FakeRepository) => (title ? `Depends on #${numberOf(shop, title)}` : '');
  }

  function command(title: string, text: string, login = 'writer') {
    commanded.add(title);
    return step(`${login} on ${title}: ${text}`, ({ shop }) => shop.comment(numberOf(shop, title), text, login));
  }

  function openPull(change: Record<string, string> = edits()) {
    const head = `${pick(['ui-team', 'api-team', 'squad'])}/work-${serial++}`;
    // Old commits make the branch stale in the eyes of a run that misses its pull request.
    const [body, date] = [dependency(), chance(0.4) ? LONG_AGO : undefined];
    pulls.push(head);
    return step(`open ${head}`, ({ shop }) => {
      shop.commit(head, change, { date });
      shop.openPull({ head, title: head, body: body(shop) });
    });
  }

  function openIssue() {
    const [title, body, label] = [`task-${serial++}`, dependency(), pick(['team:ui', 'team:api'])];
    issues.push(title);
    return step(`open ${title}`, ({ shop }) => shop.openIssue({ title, body: body(shop), labels: [label] }));
  }

  function delegate(title: string) {
    delegated.add(title);
    return command(title, '/tower delegate acme/infra');
  }

  function answer(repo: FakeRepository, title: string) {
    repo.comment(numberOf(repo, title), 'It is done.');
    repo.closeIssue(numberOf(repo, title));
  }

  const moves: (() => Step | undefined)[] = [
    openPull,
    openPull,
    openIssue,
    () =>
      on(pulls, (head) => {
        const change = edits();
        return step(`push to ${head}`, ({ shop }) => shop.commit(head, change));
      }),
    () => {
      const change = edits();
      return step('push to main', ({ shop }) => shop.commit('main', change));
    },
    () => {
      const method = pick(['merge', 'squash'] as const);
      return ending(pulls, (title) => step(`${method} ${title}`, (stage) => mergeOrClose(stage, title, method)));
    },
    () => ending(pulls, (title) => step(`close ${title}`, ({ shop }) => shop.closePull(numberOf(shop, title)))),
    () => ending(issues, (title) => step(`close ${title}`, ({ shop }) => shop.closeIssue(numberOf(shop, title)))),
    () =>
      on(pulls, (title) =>
        step(`toggle the override of ${title}`, ({ shop }) => toggle(shop, title, 'tower:override')),
      ),
    () => on(issues, (title) => step(`toggle a label of ${title}`, ({ shop }) => toggle(shop, title, 'bug'))),
    () => on([...pulls, ...issues], (title) => command(title, pick(['/tower help', '/tower updat']))),
    () =>
      on(issues, (title) => command(title, `/tower team ${pick(['ui', 'api'])}-team`, pick(['writer', 'outsider']))),
    () => on(issues, delegate),
    () => {
      const [title, author] = [`request-${serial++}`, pick(['writer', 'outsider'])];
      requests.push(title);
      return step(`${author} files ${title}`, ({ shop }) => shop.openIssue({ title, author, labels: [REQUEST_LABEL] }));
    },
    () => ending(requests, (title) => step(`answer ${title}`, ({ shop }) => answer(shop, title))),
    () =>
      ending(answerable, (title) =>
        step(`infra answers ${title}`, ({ infra }) => answer(infra, `[cross-squad] ${title}`)),
      ),
    () => {
      const [branch, change, date] = [`squad/left-${serial++}`, edits(), chance(0.6) ? LONG_AGO : undefined];
      return step(`leave ${branch}`, ({ shop }) => shop.commit(branch, change, { date }));
    },
  ];

  const answered = new Set<string>();
  return Array.from({ length: acts }, (_, act) => {
    commanded.clear();
    for (const title of delegated) if (!answered.has(title)) answerable.push(title);
    for (const title of delegated) answered.add(title);
    const steps: Step[] = [];
    if (act === 0) {
      const clash = (text: string) => openPull({ 'shared/types.ts': lines(30, { 5: text }) });
      steps.push(clash('one'), clash('other'), openIssue(), delegate(pick(issues)));
    }
    const end = steps.length + length;
    while (steps.length < end) steps.push(...[pick(moves)()].filter((it) => it !== undefined));
    if (act === 0) {
      const play: Step['play'] = ({ shop }) => shop.commit('main', { '.github/squad-tower.yml': SWITCHED_ON });
      steps.splice(below(steps.length), 0, step('switch on the sweep and the board', play));
    }
    return pulls.length > 0 ? [...steps, command(pick(pulls), '/tower update')] : steps;
  });
}
