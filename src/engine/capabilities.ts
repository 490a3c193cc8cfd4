import { conflictComments, forecastInChecks, lanesAndGates, pullTeamLabels } from '../features/check/capabilities.js';
import type { Capability } from '../features/shared/advice.js';
import type { CommentCommand } from '../features/shared/comment-command.js';
import { commentCommands } from './comment-commands.js';
import { duplicates } from './duplicates.js';
import { requests } from '../features/requests/capability.js';
import { answerRelay } from '../features/requests/relay.js';
import { branchSweep } from '../features/sweep/capability.js';
import { acceptCommand } from '../features/requests/accept.js';
import { delegateCommand } from '../features/requests/delegate.js';
import { teamTriage } from '../features/backlog/triage.js';
import { dependencyChecks } from '../analysis/dependencies/dependencies.js';
import { holds } from '../features/backlog/holds.js';
import { busyFiles } from '../features/backlog/busy-files.js';
import { stalledWork } from '../features/backlog/stalled.js';
import { unionUpdates } from '../features/update/capability.js';
import { boardIssue } from '../features/board/capability.js';
import { teamCommand } from '../features/backlog/team-command.js';
import { updateCommand } from '../features/update/command.js';
import { subscriptions } from '../features/subscriptions/capability.js';
import { skillUpdates } from '../features/subscriptions/skill-updates.js';

const COMMANDS: readonly CommentCommand[] = [acceptCommand, delegateCommand, teamCommand, updateCommand];
const commands = commentCommands(COMMANDS);

/** With broken settings we cannot know what the maintainers want, so only these run: the check says what is broken. */
export const ALWAYS: readonly Capability[] = [lanesAndGates, forecastInChecks];

/** Their effects are made in this order. */
export const WITH_VALID_SETTINGS: readonly Capability[] = [
  duplicates,
  conflictComments,
  pullTeamLabels,
  commands,
  requests,
  answerRelay,
  branchSweep,
  teamTriage,
  dependencyChecks,
  holds,
  busyFiles,
  stalledWork,
  unionUpdates,
  boardIssue,
  subscriptions,
  skillUpdates,
];

/** Those that give findings, and the commands, on which `unionUpdates` builds. A check waits for no others. */
export const BEFORE_CHECKS: ReadonlySet<Capability> = new Set([...ALWAYS, commands, dependencyChecks, unionUpdates]);
