import type { Proposal } from './proposal.js';
import { assertAction } from './workflow.js';

const PIPELINE_FILE = '.azuredevops/squad-tower.yml';

function pipelineText(source: string): string {
  return `# Runs Squad Tower on Azure DevOps. Every run brings the whole repository up to date, whatever started it.
# To run it when a pull request is opened too, add it to the branch's policies as an optional build validation.
trigger:
  batch: true
  branches:
    include: ['*']

schedules:
  - cron: '23 * * * *'
    always: true
    branches:
      include: [main, master] # your default branch

pool:
  vmImage: ubuntu-latest

variables:
  # Your copy of Squad Tower, as npm names it: github:OWNER/REPO#REF, or git+URL#REF.
  squadTower: '${source}'

steps:
  # This gives the job's token access to the repository. Nothing in the checkout is run.
  - checkout: self
    fetchDepth: 1
  - bash: npx --yes --package "\${SQUADTOWER:?Set squadTower in ${PIPELINE_FILE}}" squad-tower reconcile --repo "$BUILD_REPOSITORY_URI"
    displayName: Squad Tower
    workingDirectory: $(Agent.TempDirectory)
    timeoutInMinutes: 20
    env:
      SYSTEM_ACCESSTOKEN: $(System.AccessToken)
`;
}

/** `action` is `OWNER/REPO@REF`. Without it nothing is fetched, since a stranger could register any made-up name. */
export function pipelineProposal(action: string | undefined): Proposal {
  assertAction(action);
  const steps = 'choose it under Pipelines > New pipeline, and let the build service contribute to pull requests';
  return {
    path: PIPELINE_FILE,
    content: pipelineText(action ? `github:${action.replace('@', '#')}` : ''),
    purpose: action
      ? `a pipeline that runs ${action}. Once it is pushed, ${steps}`
      : `a pipeline that cannot run yet. Set squadTower in it to your copy of Squad Tower, ${steps}`,
  };
}
