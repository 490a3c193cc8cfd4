// Runs the built command against a small repository in the tests' stand-in for GitHub, which listens on loopback.
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { execaNode } from 'execa';
import pc from 'picocolors';
import { register } from 'tsx/esm/api';
import { stageShop } from './backlog.mjs';
import { fixes, pulls } from './shop.mjs';

const REPOSITORY = 'acme/shop';
const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

if (!existsSync(cli)) {
  console.error('The demo needs the built command. Run: npm run build');
  process.exit(2);
}

register();
const { startFakeGitHub } = await import('../../test/support/github/index.ts');
const hub = await startFakeGitHub();
const folder = await mkdtemp(join(tmpdir(), 'squad-tower-demo-'));
const cache = join(folder, 'cache');

function run(args, options) {
  // Every setting that could lead to the real GitHub, or through a proxy, is replaced.
  const env = {
    GITHUB_API_URL: hub.url,
    GITHUB_TOKEN: hub.installationToken(),
    GH_TOKEN: undefined,
    SQUAD_TEAM: undefined,
    SQUAD_TOWER_CACHE: cache,
    no_proxy: '127.0.0.1',
  };
  return execaNode(cli, [...args, '--repo', REPOSITORY], { cwd: folder, env, ...options });
}

async function show(...args) {
  console.log(pc.bold(`$ squad-tower ${args.join(' ')} --repo ${REPOSITORY}\n`));
  await run(args, { stdio: 'inherit' });
  console.log();
}

function chapter(title) {
  console.log(`${pc.cyan(pc.bold(`# ${title}`))}\n`);
}

function showPosted(heading, markdown = '') {
  const text = markdown.replace(/^<!--.*\n?/gm, '').replace(/^(?=.)/gm, '    ');
  console.log(`${pc.bold(heading)}\n${text && `${text}\n`}`);
}

try {
  const { shop, mislabelled, dependent } = stageShop(hub, REPOSITORY);
  const showItem = (number) =>
    showPosted(
      `#${number} "${shop.issue(number).title}" [${shop.labelsOf(number).join(', ')}]`,
      shop.commentsOf(number)[0]?.body,
    );
  console.log(
    `Three teams share ${REPOSITORY}, on a local stand-in for GitHub. The App has just made its first run.\n`,
  );
  await run(['reconcile']);

  chapter('1. Two teams change the same lines, and one strays out of its lane');
  await show('scan', '--deep', '--html', 'scan.html');
  showItem(1);
  showPosted(`The check on #3: ${shop.checkOf(3).conclusion}`, shop.checkOf(3).output.summary);
  chapter('2. Two pull requests merge cleanly, and break together');
  showItem(7);
  chapter("3. An issue has the wrong team's label");
  showItem(mislabelled);
  chapter('4. An issue would start before its prerequisite has merged');
  showItem(dependent);
  await show('next', '--team', 'web');
  chapter('5. An agent died in the middle of its task');
  await show('board', '--deep', '--html', 'board.html');
  chapter('6. Branches were left behind');
  await show('sweep');

  const numbers = pulls.map((_, index) => index + 1);
  async function land() {
    await run(['reconcile']);
    const landed = numbers.filter((number) => shop.pull(number).merged);
    console.log(`${pc.bold(`Landed: ${landed.map((number) => `#${number}`).join(', ')}`)}\n`);
    for (const number of numbers.filter((each) => !landed.includes(each))) {
      const sections = shop.commentsOf(number)[0]?.body.split('\n\n---\n');
      showPosted(
        `#${number} "${shop.issue(number).title}"`,
        sections?.find((text) => text.includes('"landing"')),
      );
    }
  }
  chapter('7. A maintainer labels every pull request tower:land');
  for (const number of numbers) shop.addLabel(number, 'tower:land');
  await land();
  chapter('8. The agents push their fixes, and the rest lands');
  for (const [branch, edits] of Object.entries(fixes)) shop.commit(branch, edits, { from: 'main' });
  await land();
  showPosted(
    `#${dependent} "${shop.issue(dependent).title}" is free to start [${shop.labelsOf(dependent).join(', ')}]`,
  );

  for (const page of ['scan.html', 'board.html']) console.log(`Open ${pathToFileURL(join(folder, page)).href}`);
  console.log('Scan a repository of your own: node dist/cli/main.js scan PATH');
} finally {
  await rm(cache, { recursive: true, force: true, maxRetries: 3 });
  await hub.close();
}
