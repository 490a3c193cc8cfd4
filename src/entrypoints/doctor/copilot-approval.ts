import type { Forge } from '../../platform/forge/forge.js';
import { copilotNeedsApproval } from '../../platform/github/account.js';
import type { Connection } from '../../platform/github/connection.js';
import { type Finding, notChecked, ok, warning } from './result.js';

const SETTING = '"Require approval for workflow runs" under Settings > Copilot > Cloud agent';

/** The setting is on by default, so it is worth a warning only where Copilot works. */
export async function checkCopilotApproval(forge: Forge, connection: Connection | undefined): Promise<Finding[]> {
  if (!(await forge.changes.open()).some(({ head }) => head.ref.startsWith('copilot/'))) {
    return [notChecked(`no open pull request is Copilot's; workflows on one wait while ${SETTING} is on`)];
  }
  const needed = connection && (await copilotNeedsApproval(connection, forge.name));
  if (needed === undefined) {
    return [notChecked(`these credentials cannot see ${SETTING}; while it is on, workflows wait for approval`)];
  }
  if (!needed) return [ok("workflows on Copilot's pull requests start by themselves")];
  return [
    warning(
      "workflows on Copilot's pull requests wait for approval, so their CI and the Action's check come late",
      `Press "Approve and run workflows" on each, or turn off ${SETTING}. Copilot's unreviewed code can then reach your workflows' secrets.`,
    ),
  ];
}
