import type { AgentCard, ListTasksRequest, ListTasksResponse, SendMessageRequest, StreamResponse } from '@a2a-js/sdk';
import {
  PushNotificationNotSupportedError,
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import type { A2ARequestHandler, ServerCallContext } from '@a2a-js/sdk/server';
import type { Scheduler } from './scheduler.js';
import { type HostedTask, hasEnded } from './store.js';
import { eventsOf, submissionOf, taskOf } from './wire.js';

const USUAL_PAGE = 50;
const LARGEST_PAGE = 100;

function callerOf({ user }: ServerCallContext): string {
  return user?.userName ?? '';
}

function noPush(): Promise<never> {
  return Promise.reject(new PushNotificationNotSupportedError());
}

/** Newest first. A page's token is its last task's place in that order, so new tasks shift no page. */
function pageOf(tasks: readonly HostedTask[], params: ListTasksRequest): ListTasksResponse {
  const { contextId, status, statusTimestampAfter, pageSize = USUAL_PAGE, pageToken, includeArtifacts } = params;
  if (!(pageSize >= 1 && pageSize <= LARGEST_PAGE)) {
    throw new RequestMalformedError(`pageSize must be from 1 to ${LARGEST_PAGE}`);
  }
  const after = statusTimestampAfter ? Date.parse(statusTimestampAfter) : 0;
  if (Number.isNaN(after)) throw new RequestMalformedError('statusTimestampAfter must be an ISO 8601 time');
  const placeOf = ({ updatedAt, id }: HostedTask): string => `${updatedAt}_${id}`;
  const matching = tasks
    .filter((task) => !contextId || task.contextId === contextId)
    .filter((task) => !status || taskOf(task, false).status?.state === status)
    .filter((task) => Date.parse(task.updatedAt) >= after)
    .sort((a, b) => (placeOf(a) < placeOf(b) ? 1 : -1));
  const rest = matching.filter((task) => !pageToken || placeOf(task) < pageToken);
  const last = rest.length > pageSize ? rest[pageSize - 1] : undefined;
  return {
    tasks: rest.slice(0, pageSize).map((task) => taskOf(task, includeArtifacts ?? false)),
    nextPageToken: last ? placeOf(last) : '',
    pageSize,
    totalSize: matching.length,
  };
}

/**
 * The SDK's default handler ties a task to the call that made it, so it can neither merge repeated messages nor take
 * up a task after a restart. The streaming methods throw before their stream starts, which gives a plain JSON error.
 */
export function requestHandler(scheduler: Scheduler, card: AgentCard): A2ARequestHandler {
  function own(id: string, context: ServerCallContext): HostedTask {
    const task = scheduler.find(callerOf(context), id);
    if (!task) throw new TaskNotFoundError('You have no such task on this host');
    return task;
  }

  function accept(params: SendMessageRequest, context: ServerCallContext): Promise<HostedTask> {
    if (params.message?.taskId && own(params.message.taskId, context)) {
      throw new UnsupportedOperationError('A task takes one message: send this one without taskId');
    }
    return scheduler.accept(submissionOf(params, callerOf(context)));
  }

  async function* stream(accepted: HostedTask | Promise<HostedTask>): AsyncGenerator<StreamResponse, void, undefined> {
    const task = await accepted;
    const changes = scheduler.watch(task);
    yield { payload: { $case: 'task', value: taskOf(task) } };
    for await (const change of changes) yield* eventsOf(change, task);
  }

  return {
    getAgentCard: async () => card,
    async sendMessage(params, context) {
      const task = await accept(params, context);
      if (!params.configuration?.returnImmediately) for await (const _ of scheduler.watch(task));
      return taskOf(task);
    },
    sendMessageStream: (params, context) => stream(accept(params, context)),
    resubscribe({ id }, context) {
      const task = own(id, context);
      if (hasEnded(task)) throw new UnsupportedOperationError('The task has ended: read it with GetTask');
      return stream(task);
    },
    getTask: async ({ id }, context) => taskOf(own(id, context)),
    listTasks: async (params, context) => pageOf(scheduler.list(callerOf(context)), params),
    async cancelTask({ id }, context) {
      const task = own(id, context);
      if (!hasEnded(task)) await scheduler.cancel(task);
      if (task.state !== 'canceled') throw new TaskNotCancelableError(`The task has already ${task.state}`);
      return taskOf(task);
    },
    getAuthenticatedExtendedAgentCard: () => Promise.reject(new UnsupportedOperationError('There is only one card')),
    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,
  };
}
