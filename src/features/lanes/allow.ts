import { mayAllow, pathDigest } from '../../analysis/lanes/consent.js';
import { scopeTest } from '../../analysis/lanes/scope.js';
import { readCommits } from '../../platform/git/objects.js';
import { bullets, code, paragraphs } from '../../util/text/markdown.js';
import { count, sameName } from '../../util/text/words.js';
import type { CommentCommand } from '../shared/comment-command.js';
import { outOfLaneIn } from './out-of-lane.js';

/** So that the reply's marker fits in a comment. */
const MOST_PATHS = 1000;

/** The reply records the paths, which is what keeps a later push from gaining by it. */
export const allowCommand: CommentCommand = {
  name: 'allow',
  parameters: '[PATH…]',
  summary: "Consents, for the team that owns them, to the paths that are now out of the pull request's lane",
  on: 'pull request',
  needsSecondPass: true,
  async run(call, snapshot, { forge, git }) {
    const found = outOfLaneIn(call.item, snapshot);
    if (!found) return [];
    const { pull } = found;
    const { author, createdAt } = call.comment;
    const refuse = (why: string) => [call.reply(`Nothing was allowed: ${why}`)];

    const isAsked = scopeTest(call.args.length > 0 ? call.args.map((it) => it.replaceAll('`', '')) : ['.']);
    const asked = found.violations.filter(({ path }) => isAsked(path));
    if (asked.length === 0) return refuse(`no ${call.args.length > 0 ? 'such ' : ''}path here waits for consent.`);
    const committedAt = (await readCommits(git, [pull.head.sha])).get(pull.head.sha)?.committedAt ?? '';
    if (Date.parse(committedAt) > Date.parse(createdAt) || !(await forge.changes.hadHeadAt(pull, createdAt))) {
      return refuse(`commit ${pull.head.sha} may be newer than your comment. Look at it, and send the command again.`);
    }

    const sources = { forge, git, settings: snapshot.settings, rulesAt: snapshot.baseSha };
    const paths: string[] = [];
    for (const violation of asked) {
      if (paths.length < MOST_PATHS && (await mayAllow(author, pull, violation, sources))) paths.push(violation.path);
    }
    if (paths.length === 0) {
      const isAuthor = snapshot.settings.config.lanes.override === 'other' && sameName(author.login, pull.author.login);
      return refuse(
        isAuthor
          ? 'with `lanes.override: other`, consent must come from someone other than the author.'
          : `${code(author.login)} does not speak for the owners of these paths. The check says who does.`,
      );
    }
    const left = found.violations.length - paths.length;
    const markdown = paragraphs(
      `${code(author.login)} allowed this pull request to change ${count(paths.length, 'path')} out of its lane:`,
      bullets(paths.map(code)),
      left > 0 && `That leaves ${count(left, 'path')} without consent.`,
      'A path that is added later needs consent again. To take this back, delete the command.',
    );
    return [call.reply(markdown, { allows: paths.map(pathDigest) })];
  },
};
