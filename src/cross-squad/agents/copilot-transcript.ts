import { z } from 'zod';
import { jsonIn } from '../../util/json.js';
import type { Listeners, Phase, Transcript } from './transcript.js';

const text = z.string().catch('');
const eventShape = z.object({
  type: z.string(),
  agentId: text,
  data: z
    .object({
      content: text,
      deltaContent: text,
      message: text,
      toolCallId: text,
      toolName: text,
      success: z.boolean().catch(true),
    })
    .partial()
    .catch({}),
});
type CopilotEvent = z.infer<typeof eventShape>;

/** Follows `copilot --output-format json`, whose exit code alone does not tell an answer from a failure. */
export class CopilotTranscript implements Transcript {
  private partLine = '';
  private draft = '';
  private said = '';
  private answer = '';
  private error: string | undefined;
  private hasStarted = false;
  private readonly runningTools = new Map<string, string>();

  constructor(private readonly listeners: Listeners) {}

  get phase(): Phase {
    if (this.runningTools.size > 0) return 'tool';
    return this.hasStarted ? 'thinking' : 'starting';
  }

  get size(): number {
    return this.partLine.length + this.draft.length + this.said.length;
  }

  read(chunk: string): void {
    const [first = '', ...rest] = chunk.split('\n');
    this.partLine += first;
    for (const next of rest) {
      const event = eventShape.safeParse(jsonIn(this.partLine)).data;
      this.partLine = next;
      if (!event) continue;
      this.followWork(event);
      // A sub-agent speaks to the coordinator, not to us.
      if (!event.agentId) this.followAnswer(event);
    }
  }

  finish(): { answer: string; printed: string; error?: string } {
    this.read('\n');
    return { answer: this.answer, printed: (this.said + this.draft).trimEnd(), error: this.error };
  }

  private followWork({ type, data: { toolCallId = '', toolName = 'a tool', success } }: CopilotEvent): void {
    if (type === 'user.message' && !this.hasStarted) {
      this.hasStarted = true;
      this.listeners.onProgress?.('thinking');
    } else if (type === 'tool.execution_start') {
      this.runningTools.set(toolCallId, toolName);
      this.listeners.onProgress?.(`running ${toolName}`);
    } else if (type === 'tool.execution_complete') {
      const name = this.runningTools.get(toolCallId) ?? toolName;
      this.runningTools.delete(toolCallId);
      if (success === false) this.listeners.onProgress?.(`${name} failed or was denied`);
    }
  }

  private followAnswer({ type, data: { content, deltaContent, message } }: CopilotEvent): void {
    if (type === 'assistant.message_delta' && deltaContent) {
      if (!this.draft) this.listeners.onProgress?.('writing');
      this.draft += deltaContent;
      this.listeners.onText?.(deltaContent);
    } else if (type === 'assistant.message' && content?.trim()) {
      if (!this.draft) this.listeners.onText?.(content);
      this.answer = content;
      this.said += `${content}\n\n`;
      this.draft = '';
      this.error = undefined;
    } else if (type === 'session.error') {
      this.error = `Copilot reported an error: ${message || 'it gave no reason'}`;
    } else if (type === 'abort') {
      this.error = 'Copilot was interrupted before it finished';
    }
  }
}
