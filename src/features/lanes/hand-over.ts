import { z } from 'zod';
import type { Effect } from '../../platform/forge/effects.js';
import { canBeLabel } from '../../platform/forge/labels.js';
import { numbered } from '../../platform/forge/numbers.js';
import { describeUnknownTeam, teamNamed } from '../../platform/squad/team-names.js';
import { bullets, code, fit, paragraphs, plain } from '../../util/text/markdown.js';
import { writeMarker } from '../../util/text/marker.js';
import { count, shorten } from '../../util/text/words.js';
import type { CommentCommand } from '../shared/comment-command.js';
import { HAND_OVER_KIND } from '../shared/handed-over.js';
import { filingId } from '../shared/request-filing.js';
import { findStandingIssue } from '../shared/standing-issue.js';
import { outOfLaneIn } from './out-of-lane.js';

/** Agents take the issue as their task, so of the pull request it quotes only the paths. */
export const handOverCommand: CommentCommand = {
  name: 'delegate',
  parameters: 'TEAM',
  summary: "Opens an issue for that team, with the pull request's changes that are in its lane",
  on: 'pull request',
  async run(call, snapshot, { forge }) {
    const { repository, settings, issues } = snapshot;
    const refuse = (why: string): Effect[] => [call.reply(`Not delegated: ${why}`)];
    const name = shorten(call.args.join(' '), 80);
    const team = teamNamed(settings.teams, name);
    if (!team && name.includes('/')) return refuse('`/tower delegate OWNER/REPO` works only on an issue.');
    if (!name) return refuse('name the team, like this: `/tower delegate TEAM`.');
    if (!team) return refuse(plain(describeUnknownTeam(settings.teams, name)));
    if (!repository.hasIssues) return refuse('this repository has issues switched off.');
    if (!canBeLabel(team.label)) return refuse(`${code(team.name)} has no usable label. Correct its \`labelFilter\`.`);

    const found = outOfLaneIn(call.item, snapshot);
    if (!found) return [];
    const { number, head, baseRef } = found.pull;
    const paths = found.violations.filter(({ owners }) => owners.includes(team.name)).map(({ path }) => path);
    if (paths.length === 0) return refuse(`no path that is out of lane here belongs to ${code(team.name)}.`);

    const list = bullets(paths.map(code), 100);
    const delegated = (issue: { number: number }): Effect[] => [
      call.reply(
        paragraphs(
          `Delegated to ${code(team.name)} as #${issue.number}. Now undo this branch's changes to these paths, and push:`,
          list,
          `If the rest cannot land without them, add ${code(`Depends on #${issue.number}`)} to the description.`,
        ),
        { issue: issue.number },
      ),
    ];
    const id = filingId(number, team.name, ...paths);
    const filed = await findStandingIssue(forge, issues, HAND_OVER_KIND, z.object({ id: z.literal(id) }));
    if (filed) return delegated(filed.issue);
    const text = paragraphs(
      `${code(call.comment.author.login)} asks ${code(team.name)} to take over the part of ${numbered(number)} that is in its lane.`,
      `The proposed changes are in commit ${head.sha}, which ${code(`git fetch origin ${head.sha}`)} fetches. Review them, and make those that you agree with in a pull request of your own into ${code(baseRef)}:`,
      list,
    );
    const title = `Take over ${count(paths.length, 'path')} from pull request ${numbered(number)}`;
    const body = fit(`${writeMarker(HAND_OVER_KIND, { id, pull: number })}\n${text}`);
    return [{ kind: 'create-issue', title, body, labels: [team.label], followUp: delegated }];
  },
};
