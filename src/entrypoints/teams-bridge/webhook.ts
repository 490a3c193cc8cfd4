import { TowerError } from '../../util/errors.js';
import { cardText } from './channel-text.js';
import { secureUrl, send } from './graph-client.js';

/** Posts plain text through a Workflows webhook. The address is the secret, and an answer may echo it: no error quotes either. */
export async function postToWebhook(url: string, text: string, signal?: AbortSignal): Promise<void> {
  // A TextBlock would read the text as Markdown.
  const block = { type: 'RichTextBlock', inlines: [{ type: 'TextRun', text: cardText(text) }] };
  const content = { type: 'AdaptiveCard', version: '1.4', msteams: { width: 'Full' }, body: [block] };
  const { status } = await send({
    service: 'The Teams webhook',
    url: secureUrl(url.trim(), 'SQUAD_TOWER_TEAMS_WEBHOOK'),
    signal,
    body: { type: 'message', attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }] },
  });
  if (status < 300) return;
  throw new TowerError(
    `The Teams webhook answered ${status}: check that the workflow is on, and that SQUAD_TOWER_TEAMS_WEBHOOK is its whole address`,
  );
}
