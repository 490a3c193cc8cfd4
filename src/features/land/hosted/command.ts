import { hasLabel } from '../../../platform/forge/labels.js';
import { code } from '../../../util/text/markdown.js';
import type { CommentCommand } from '../../shared/comment-command.js';
import { LAND_LABEL, namesOneCommit } from './request.js';

export const landCommand: CommentCommand = {
  name: 'land',
  parameters: '[SHA]',
  summary: 'Lands the pull request once it is ready. With a full commit id, only that commit',
  on: 'pull request',
  act: 'land',
  needsSecondPass: true,
  async run({ item, args, reply }, { pulls }) {
    if (args.length > 0 && !namesOneCommit(args)) {
      const head = pulls.find(({ number }) => number === item.number)?.head.sha;
      return [
        reply(
          `Nothing was asked for: \`/tower land\` takes only a commit's full id. For the latest commit, that is ${code(`/tower land ${head}`)}.`,
        ),
      ];
    }
    const noted = reply(`Your request to land this is noted. To take it back, remove the label ${code(LAND_LABEL)}.`);
    return hasLabel(item, LAND_LABEL)
      ? [noted]
      : [{ kind: 'add-label', number: item.number, label: LAND_LABEL }, noted];
  },
};
