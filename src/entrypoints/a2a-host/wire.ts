import { type Message, Role, type SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk';
import {
  ContentTypeNotSupportedError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
} from '@a2a-js/sdk/errors';
import { z } from 'zod';
import { REQUEST_TYPES } from '../../cross-squad/types.js';
import { limits } from '../../util/limits.js';
import { PRIORITIES } from '../../util/priority.js';
import type { Change, Submission } from './scheduler.js';
import { type HostedTask, hasEnded } from './store.js';

const LONGEST_NAME = 200;

const name = z.string().max(LONGEST_NAME).nullish();
const metadataSchema = z.object({
  squadTower: z
    .object({
      hops: z.number().int().min(0).default(1),
      from: name,
      type: z.enum(REQUEST_TYPES).default('knowledge_query'),
      priority: z.enum(PRIORITIES).default('normal'),
      routingHint: name,
    })
    .prefault({}),
});

function textOf({ parts }: Message): string {
  const texts = parts.map(({ content }) => {
    if (content?.$case !== 'text') throw new ContentTypeNotSupportedError('This squad takes only text parts');
    return content.value;
  });
  const text = texts.join('\n\n');
  if (!text.trim()) throw new RequestMalformedError('The message has no text');
  return text;
}

export function submissionOf({ message, configuration }: SendMessageRequest, caller: string): Submission {
  if (!message?.messageId) throw new RequestMalformedError('A message with a messageId is required');
  if (message.role === Role.ROLE_AGENT) throw new RequestMalformedError("The message's role must be ROLE_USER");
  if (message.contextId.length > LONGEST_NAME) {
    throw new RequestMalformedError(`contextId is past the limit of ${LONGEST_NAME} characters`);
  }
  if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();
  const { data, error } = metadataSchema.safeParse(message.metadata ?? {});
  if (!data) {
    const faults = error.issues.map((issue) => `metadata.${issue.path.join('.')}: ${issue.message}`);
    throw new RequestMalformedError(faults.join('; '));
  }
  const { hops, from, type, priority, routingHint } = data.squadTower;
  if (hops > limits.requestHops) {
    throw new RequestMalformedError(`The request is past the limit of ${limits.requestHops} hops between squads`);
  }
  const request = {
    // A token's name is proven; the metadata's is only claimed.
    from: caller || from || 'a local caller',
    type,
    priority,
    text: textOf(message),
    routingHint: routingHint ?? undefined,
    hops: Math.max(1, hops),
  };
  return { messageId: message.messageId, contextId: message.contextId, caller, request };
}

function statusOf({ id: taskId, contextId, state, reason, updatedAt }: HostedTask): object {
  const messageId = `${taskId}-${updatedAt}`;
  return {
    state: `TASK_STATE_${state.toUpperCase()}`,
    timestamp: updatedAt,
    message: reason ? { messageId, taskId, contextId, role: 'ROLE_AGENT', parts: [{ text: reason }] } : undefined,
  };
}

function artifactOf(text: string): object {
  return { artifactId: 'answer', name: 'answer', parts: [{ text }] };
}

export function taskOf(task: HostedTask, withAnswer = true): Task {
  const { id, contextId, answer, branch, pullRequest } = task;
  const metadata = branch ? { squadTower: { branch, pullRequest } } : undefined;
  const artifacts = withAnswer && answer ? [artifactOf(answer)] : [];
  return Task.fromJSON({ id, contextId, status: statusOf(task), artifacts, metadata });
}

export function eventsOf(change: Change, { id: taskId, contextId }: HostedTask): StreamResponse[] {
  function textEvent(text: string, more: object): StreamResponse {
    return StreamResponse.fromJSON({ artifactUpdate: { taskId, contextId, artifact: artifactOf(text), ...more } });
  }
  if (change.kind === 'stopped') return [];
  if (change.kind === 'text') return [textEvent(change.text, { append: change.append })];
  const { task } = change;
  const status = StreamResponse.fromJSON({ statusUpdate: { taskId, contextId, status: statusOf(task) } });
  // The whole answer replaces the chunks, which include what Copilot said on the way to it.
  return hasEnded(task) && task.answer ? [textEvent(task.answer, { lastChunk: true }), status] : [status];
}
