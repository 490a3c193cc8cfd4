import { type Merged, mergeBaseInto } from '../../analysis/resolve/merge.js';
import type { Git } from '../../platform/git/git.js';
import { HEADS } from '../../platform/git/refs.js';
import { listRefs, originOf } from '../../platform/git/remote.js';
import { bullets, code, paragraphs } from '../../util/text/markdown.js';
import type { CommentCommand } from '../shared/comment-command.js';
import { conflictsText, refusalText, rulesOf, type Tips, tipsOf, updatePush } from './pushes.js';
import { RESOLVED_BY } from './terminal.js';

const NOT_PUSHABLE = {
  fork: 'This branch is in a fork, to which Squad Tower does not push. Merge the base in a clone of the fork and push it: git applies `merge=union` there.',
  default:
    "This pull request's head is the default branch, to which Squad Tower never pushes. Cut a branch from it and open the pull request from there.",
};

function mergedText(base: string, { commit, resolved, ownCommitsOnly }: Merged): string {
  return paragraphs(
    `Merged ${base} into this branch as ${commit}. Run \`git pull\` before you push to it again.`,
    ownCommitsOnly && `The work that it was built on is already in ${base}, so only its own commits were merged.`,
    bullets(resolved.map(({ path, by }) => `${code(path)}: ${RESOLVED_BY[by]}`)),
  );
}

async function areCurrent(git: Git, { branch, base }: Tips): Promise<boolean> {
  const remote = await listRefs(originOf(git), [HEADS + branch.name, HEADS + base.name]);
  return [branch, base].every(({ name, sha }) => remote.get(HEADS + name) === sha);
}

export const updateCommand: CommentCommand = {
  name: 'update',
  summary: 'Merges the base into the branch, if every conflict has a certain resolution',
  on: 'pull request',
  async run(call, snapshot, sources) {
    const pull = snapshot.pulls.find(({ number }) => number === call.item.number);
    if (!pull) return [];
    if (call.args.length > 0) {
      return [call.reply('Nothing was changed: `/tower update` takes no arguments. Send it on a line of its own.')];
    }
    const tips = tipsOf(pull, snapshot);
    if (tips === 'fork' || tips === 'default') return [call.reply(NOT_PUSHABLE[tips])];
    // The mirror was fetched before the comment was read. If it is behind, the push that it lacks starts another run.
    if (tips === 'gone' || !(await areCurrent(sources.git, tips))) return [];
    const base = code(tips.base.name);
    const options = { rules: rulesOf(snapshot), cacheFolder: snapshot.cacheFolder };
    const result = await mergeBaseInto(sources.git, tips.branch, tips.base, options);
    switch (result.kind) {
      case 'current':
        return [call.reply(`This branch is up to date with ${base}. Run \`git pull\` if your clone is behind it.`)];
      case 'unrelated':
        return [call.reply(`This branch shares no history with ${base}. Redo its work on a branch cut from ${base}.`)];
      case 'conflicts':
        return [call.reply(conflictsText(tips, result.conflicts))];
      case 'merged':
        return [
          updatePush(pull, tips, result.commit, (reason) => [call.reply(refusalText(tips, reason))]),
          call.reply(mergedText(base, result)),
        ];
    }
  },
};
