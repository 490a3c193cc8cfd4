import pTimeout from 'p-timeout';
import type { ApplicationFunction } from 'probot';
import { INSTALLATION_EVENTS, REPOSITORY_EVENTS, type Reaction, reactionTo } from './events.js';
import type { Queue } from './queue.js';

/** At nine seconds Probot answers 202 by itself, and GitHub would record a job that was never stored as delivered. */
const ENQUEUE_DEADLINE_MS = 5000;

interface Options {
  appId: number;
  queue: Pick<Queue, 'add'>;
  onReaction: (reaction: Reaction) => void;
  deadlineMs?: number;
}

/** The Probot app. Its handler only enqueues, so a delivery is acknowledged as soon as its job is stored. */
export function webhookApp({
  appId,
  queue,
  onReaction,
  deadlineMs = ENQUEUE_DEADLINE_MS,
}: Options): ApplicationFunction {
  return (app) => {
    app.on([...REPOSITORY_EVENTS, ...INSTALLATION_EVENTS], async ({ id, name, payload }) => {
      const reaction = reactionTo(name, payload, appId);
      onReaction(reaction);
      try {
        await pTimeout(Promise.all(reaction.jobs.map((job) => queue.add(job))), { milliseconds: deadlineMs });
      } catch (error) {
        app.log.error({ err: error, delivery: id }, 'the queue did not take the job');
        // Probot sends this message to the caller, so the cause stays in the log.
        throw Object.assign(new Error('the event could not be queued'), { status: 503 });
      }
      app.log.debug({ delivery: id, event: name, jobs: reaction.jobs.length }, 'webhook accepted');
    });
  };
}
