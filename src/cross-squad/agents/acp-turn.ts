import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { TowerError } from '../../util/errors.js';
import { printable } from '../../util/text/terminal.js';
import { shorten } from '../../util/text/words.js';

const FAILURE = /^Error: /;

/** Follows one prompt. Copilot sends its own notices and its failures as if the model had said them, each as one chunk. */
export class AcpTurn {
  private text = '';
  private failure: string | undefined;
  private readonly runningTools = new Set<string>();

  /** `other` names an agent that is not Copilot, all of whose text is the model's. */
  constructor(private readonly other?: string) {}

  get said(): string {
    return this.text;
  }

  get isRunningTool(): boolean {
    return this.runningTools.size > 0;
  }

  get size(): number {
    return this.text.length;
  }

  read(update: SessionUpdate): void {
    if (update.sessionUpdate === 'tool_call') {
      this.runningTools.add(update.toolCallId);
      // What it said on the way to a tool is not its answer.
      this.text = '';
    } else if (update.sessionUpdate === 'tool_call_update') {
      if (update.status === 'completed' || update.status === 'failed') this.runningTools.delete(update.toolCallId);
    } else if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      if (this.other) this.text += update.content.text;
      else this.readText(update.content.text);
    }
  }

  answer(stopReason: string): string {
    const name = this.other ?? 'Copilot';
    if (this.failure) {
      throw new TowerError(`Copilot reported an error: ${shorten(printable(this.failure.replace(FAILURE, '')), 300)}`);
    }
    if (stopReason !== 'end_turn') throw new TowerError(`${name} stopped before it finished (${stopReason})`);
    if (!this.text.trim())
      throw new TowerError(`${name} gave no answer; it may have needed a tool that is not allowed`);
    return this.text.trim();
  }

  private readText(chunk: string): void {
    // In the middle of an answer, a warning is more likely the model's own, and must not be lost.
    if (chunk.startsWith('Info: ') || (!this.text && chunk.startsWith('Warning: '))) return;
    // A failure ends the turn, so if more follows it was the model that wrote "Error: ".
    this.text += this.failure ?? '';
    this.failure = FAILURE.test(chunk) ? chunk : undefined;
    if (!this.failure) this.text += chunk;
  }
}
