import { openSession, type Session, type SessionOptions } from '../../cross-squad/agents/acp.js';
import type { Store } from './state.js';

export interface Conversation {
  ask(this: void, question: string, asker: string): Promise<string>;
  close(): Promise<void>;
}

/** The person's text is never first, where a leading `/` would be taken for a command. */
function promptFor(question: string, asker: string): string {
  return [
    '[TEAMS MESSAGE]',
    `From: ${asker.replace(/\s+/g, ' ')}`,
    'Your answer is posted in the thread as plain text. Keep it short.',
    '',
    question,
  ].join('\n');
}

/** One session for the channel. It starts at the first question, and is resumed after a restart or a failure. */
export function conversationOf(store: Store, options: SessionOptions, stop: AbortSignal): Conversation {
  const { state } = store;
  const { folder } = options;
  let session: Session | undefined;

  async function remember({ id }: Session): Promise<void> {
    if (state.session?.id === id) return;
    state.session = { id, folder };
    await store.save();
  }

  async function ask(question: string, asker: string): Promise<string> {
    const sessionId = state.session?.folder === folder ? state.session.id : undefined;
    session ??= await openSession({ ...options, sessionId });
    await remember(session);
    const answer = await session.ask(promptFor(question, asker), stop);
    // The id changes when a restarted Copilot has lost the session.
    await remember(session);
    return answer.trim() || 'The agent finished without an answer.';
  }

  return { ask, close: async () => session?.close() };
}
