import { expect, it } from 'vitest';
import { checkWorkflow } from '../../../src/entrypoints/doctor/workflow.js';

async function statuses(inputs: string, appIsInstalled: boolean) {
  const text = `on: workflow_dispatch
jobs:
  one:
    permissions: { issues: write }
    steps:
      - uses: acme/squad-tower@v1
        with: { ${inputs} }
`;
  const source = { place: 'here', namesIn: async () => ['tower.yml'], read: async () => text };
  return (await checkWorkflow(source, appIsInstalled)).map(({ status, message }) => `${status}: ${message}`);
}

it("does not hold a job's permissions against a step with a token of its own", async () => {
  expect(await statuses('', false)).toContainEqual(expect.stringMatching(/^failed: .* lacks/));
  expect((await statuses('github-token: "${{ secrets.APP_TOKEN }}"', false))[0]).toMatch(/^not-checked: .* own token/);
});

it.each(['respond', 'sweep'])(
  'asks no triggers of a workflow for %s, nor that it make way for the App',
  async (command) => {
    expect(await statuses(`command: ${command}`, true)).toEqual([expect.stringMatching(/^not-checked: /)]);
  },
);
