import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { initialise } from '../../../src/entrypoints/init/init.js';
import { DEFAULT_ACTION, WORKFLOW_FILE } from '../../../src/entrypoints/init/workflow.js';
import { tower } from '../../support/cli.js';
import { scratchFolder } from '../../support/scratch.js';

it('writes a workflow that checks nothing out and leaves pull_request_target off', async () => {
  const folder = scratchFolder();
  await initialise(folder, {});
  const workflow = parse(readFileSync(join(folder, WORKFLOW_FILE), 'utf8'));
  expect(Object.keys(workflow.on).sort().join(' ')).toBe(
    'issue_comment issues merge_group pull_request pull_request_review push schedule workflow_dispatch',
  );
  expect(workflow.concurrency['cancel-in-progress']).toBe(false);
  expect(workflow.jobs.reconcile.steps).toEqual([{ uses: DEFAULT_ACTION }]);
});

it('takes the Action from --action, and writes nothing for a bad one', async () => {
  const cwd = scratchFolder();
  const bad = await tower(['init', '--action', 'acme/tower'], { cwd });
  expect(bad).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('write OWNER/REPO@REF') });
  expect(readdirSync(cwd)).toEqual([]);
  await tower(['init', '--action', 'acme/tower@v1.2'], { cwd });
  expect(readFileSync(join(cwd, WORKFLOW_FILE), 'utf8')).toContain('- uses: acme/tower@v1.2\n');
});
