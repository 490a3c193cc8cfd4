import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';

const SESSION_HEADER = 'mcp-session-id';

/** One HTTP request, as the server that is built for it sees it. */
export interface Exchange {
  /** Aborts when the connection closes, or when its client cancels this call. */
  begin(id: string | number): AbortSignal;
  cancel(id: string | number): void;
}

/**
 * Up to the protocol of 2025, a cancellation is a request of its own, and so reaches another server object than the call
 * that it names. A session id, which holds no state, tells one client's call 1 from another's.
 */
export class Exchanges {
  readonly #calls = new Map<string, AbortController>();

  open({ headers }: IncomingMessage, response: ServerResponse): Exchange {
    const session = headers[SESSION_HEADER] ?? randomUUID();
    // Only `initialize` comes without a version.
    if (!headers['mcp-protocol-version']) response.setHeader(SESSION_HEADER, session);
    const keyOf = (id: string | number): string => JSON.stringify([session, id]);
    return {
      begin: (id) => {
        const call = new AbortController();
        if (response.destroyed) return AbortSignal.abort();
        this.#calls.set(keyOf(id), call);
        response.once('close', () => {
          this.#calls.delete(keyOf(id));
          call.abort();
        });
        return call.signal;
      },
      cancel: (id) => this.#calls.get(keyOf(id))?.abort(),
    };
  }
}
