import type { RoundReport } from '../../teams-bridge/round.js';
import { count } from '../../../util/text/words.js';

export function renderRound({ replies, summaries, ignored, waiting }: RoundReport): string {
  const posted = `Posted ${count(replies, 'reply', 'replies')} and ${count(summaries, 'summary', 'summaries')}`;
  const parts = [
    replies + summaries > 0 ? posted : 'Nothing was posted',
    ...(ignored > 0 ? [`ignored ${count(ignored, 'mention')}`] : []),
    ...(waiting > 0 ? [`${waiting} left for the next round`] : []),
  ];
  return `${parts.join('; ')}.`;
}
