export type Phase = 'starting' | 'thinking' | 'tool';

export interface Listeners {
  onProgress?: (message: string) => void;
  /** Text as it is written. With Copilot this includes what it says on the way to its answer. */
  onText?: (chunk: string) => void;
}

/** What an agent's standard output has told us so far. */
export interface Transcript {
  read(chunk: string): void;
  readonly phase: Phase;
  /** Characters held in memory. */
  readonly size: number;
  /** `printed` is everything that it said, finished or not. */
  finish(): { answer: string; printed: string; error?: string };
}

/** Any agent but Copilot: its standard output is the answer. */
export class PlainTranscript implements Transcript {
  private text = '';
  /** We cannot see when it runs a tool, so it always might be. */
  readonly phase = 'tool';

  constructor(private readonly listeners: Listeners) {}

  get size(): number {
    return this.text.length;
  }

  read(chunk: string): void {
    this.text += chunk;
    this.listeners.onText?.(chunk);
  }

  finish(): { answer: string; printed: string } {
    return { answer: this.text, printed: this.text };
  }
}
