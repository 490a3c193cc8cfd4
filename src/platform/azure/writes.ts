import { CommentType } from 'azure-devops-node-api/interfaces/GitInterfaces.js';
import { sameName } from '../../util/text/words.js';
import type { Effect } from '../forge/effects.js';
import { absentIf, ForgeError } from '../forge/errors.js';
import type { Writes } from '../forge/forge.js';
import { PULL_OFFSET, shownNumber } from '../forge/numbers.js';
import { fullName } from '../forge/repo-name.js';
import { postCheck } from './checks.js';
import { type Client, unsupported } from './client.js';
import { IDS_PER_THREAD } from './pulls.js';
import { toStored } from './text.js';
import { NOT_PLANNED_TAG, processOf, REPOSITORY_TAG, readWorkItem, tagsIn } from './work-items.js';

type ItemEffect = Exclude<Extract<Effect, { number: number }>, { kind: 'merge' | 'dispatch' | 'retarget' }>;

function setField(name: string, value: string, op = 'add'): object {
  return { op, path: `/fields/System.${name}`, value };
}

function setBody(markdown: string): object[] {
  const format = { op: 'add', path: '/multilineFieldsFormat/System.Description', value: 'Markdown' };
  return [setField('Description', toStored(markdown)), format];
}

function joinTags(tags: readonly string[]): string {
  const split = tags.find((tag) => /[,;]/.test(tag));
  return split ? unsupported(`use the tag "${split}", with its comma or semicolon,`) : tags.join('; ');
}

/** Fails if someone else has changed the work item between our reading and our writing. */
async function editWorkItem(client: Client, effect: ItemEffect): Promise<unknown> {
  const raw = await readWorkItem(client, effect.number);
  if (!raw) throw new ForgeError(`work item #${effect.number} was deleted, or the token may not read it`, 'missing');
  const tags = tagsIn(raw.fields?.['System.Tags']);
  const without = (name: string): string[] => tags.filter((tag) => !sameName(tag, name));
  // `add` keeps the tags that are there.
  const setTags = (all: string[]): object => setField('Tags', joinTags(all), tags.length > 0 ? 'replace' : 'add');

  async function close(isDone: boolean, kept: string[]): Promise<object[]> {
    const states = (await processOf(client)).states.filter(({ type }) => type === raw?.fields?.['System.WorkItemType']);
    const removed = isDone ? undefined : states.find(({ category }) => category === 'Removed');
    const state = removed ?? states.find(({ category }) => category === 'Completed');
    if (!state) unsupported('close a work item whose type has no completed state');
    return [setField('State', state.name), setTags(isDone || removed ? kept : [...kept, NOT_PLANNED_TAG])];
  }

  const patch: object[] = [{ op: 'test', path: '/rev', value: raw.rev }];
  if (effect.kind === 'add-label') patch.push(setTags([...without(effect.label), effect.label]));
  if (effect.kind === 'remove-label') patch.push(setTags(without(effect.label)));
  if (effect.kind === 'unassign') {
    const assignee: string = raw.fields?.['System.AssignedTo']?.uniqueName ?? '';
    if (!effect.assignees.some((login) => sameName(login, assignee))) return undefined;
    patch.push(setField('AssignedTo', ''));
  }
  if (effect.kind === 'edit-issue') patch.push(...setBody(effect.body));
  if (effect.kind === 'close-issue')
    patch.push(...(await close(effect.reason === 'completed', without(NOT_PLANNED_TAG))));
  if (effect.kind === 'close-duplicate') {
    patch.push(
      ...setBody(`Squad Tower opened this twice. It goes on in #${effect.original}.`),
      ...(await close(false, [])),
    );
  }
  return client.work.updateWorkItem({}, patch, effect.number, client.project);
}

function writeToWorkItem(client: Client, effect: ItemEffect): Promise<unknown> {
  const { work, project, urls } = client;
  // Microsoft's client can post a comment only as HTML.
  const commentUrl = (rest = ''): string =>
    `${urls.project}/_apis/wit/workItems/${effect.number}/comments${rest}?format=markdown&api-version=7.1-preview.4`;
  switch (effect.kind) {
    case 'comment':
      return work.rest.create(commentUrl(), { text: toStored(effect.body) });
    case 'edit-comment':
      return work.rest.update(commentUrl(`/${effect.commentId}`), { text: toStored(effect.body) });
    case 'delete-comment':
      return work.deleteComment(project, effect.number, effect.commentId).catch(absentIf('missing'));
    default:
      return editWorkItem(client, effect);
  }
}

function writeToPull({ git, repo, project }: Client, effect: ItemEffect): Promise<unknown> {
  const id = shownNumber(effect.number);
  const place = (comment: number) => [Math.floor(comment / IDS_PER_THREAD), comment % IDS_PER_THREAD] as const;
  switch (effect.kind) {
    case 'comment':
      // Without a status, the thread is not one that a policy can ask to have resolved.
      return git.createThread(
        { comments: [{ content: effect.body, commentType: CommentType.Text }] },
        repo,
        id,
        project,
      );
    case 'edit-comment':
      return git.updateComment({ content: effect.body }, repo, id, ...place(effect.commentId), project);
    case 'delete-comment':
      return git.deleteComment(repo, id, ...place(effect.commentId), project).catch(absentIf('missing'));
    case 'add-label':
      return git.createPullRequestLabel({ name: joinTags([effect.label]) }, repo, id, project);
    case 'remove-label':
      return removeLabel(id, effect.label);
    default:
      return unsupported('edit or close a pull request');
  }

  /** By id, since the server refuses a colon in a path. */
  async function removeLabel(pull: number, label: string): Promise<void> {
    const tag = (await git.getPullRequestLabels(repo, pull, project)).find(({ name = '' }) => sameName(name, label));
    if (tag?.id) await git.deletePullRequestLabels(repo, pull, tag.id, project);
  }
}

export function writesOf(client: Client): Writes {
  return {
    async make(effect) {
      switch (effect.kind) {
        case 'create-issue': {
          const tags = setField('Tags', joinTags([...effect.labels, REPOSITORY_TAG + client.repo]));
          const patch = [setField('Title', effect.title), tags, ...setBody(effect.body)];
          const { id = 0 } = await client.work.createWorkItem(
            {},
            patch,
            client.project,
            (await processOf(client)).newType,
          );
          return effect.followUp?.({ repository: fullName(client.name), number: id }) ?? [];
        }
        case 'check':
          await postCheck(client, effect);
          return [];
        // The check is a status already, and a tag exists once it is used.
        case 'status':
        case 'create-label':
          return [];
        case 'merge':
          return unsupported('land pull requests');
        case 'create-pull':
          return unsupported('open a pull request');
        case 'retarget':
          return unsupported("change a pull request's target branch");
        case 'dispatch':
          return unsupported('send a dispatch event');
        default:
          await (effect.number > PULL_OFFSET ? writeToPull : writeToWorkItem)(client, effect);
          return [];
      }
    },
  };
}
