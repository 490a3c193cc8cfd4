import { hasLabel } from '../../platform/forge/labels.js';
import type { CommentCommand } from '../shared/comment-command.js';
import { code } from '../../util/text/markdown.js';
import { REQUEST_LABEL } from '../../platform/squad/request-format.js';
import { HOP_LIMIT_TEXT } from './notice.js';
import { isPastHopLimit, readRequestStatus } from './status.js';

/** The comment itself is the approval, which `readRequestStatus` finds in the same run. This only says how it went. */
export const acceptCommand: CommentCommand = {
  name: 'accept',
  summary: 'Lets a waiting cross-squad request be routed, as it reads now',
  on: 'issue',
  async run(call, { issues, settings, now }, sources) {
    const issue = issues.find(({ number }) => number === call.item.number);
    if (!issue || !hasLabel(issue, REQUEST_LABEL)) {
      return [call.reply(`This issue is not a cross-squad request. To make it one, label it ${code(REQUEST_LABEL)}.`)];
    }
    const { request, authorised } = await readRequestStatus(sources, issue, settings.config, now);
    if (isPastHopLimit(request)) return [call.reply(HOP_LIMIT_TEXT)];
    if (authorised) return [call.reply('Accepted, as it reads now.')];
    return [call.reply('Not accepted: the request may have changed after your comment. Read it and accept it again.')];
  },
};
