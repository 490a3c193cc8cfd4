import { messageOf } from '../../util/errors.js';
import { failedResult, publish } from './result.js';
import { runAction } from './run.js';

// A cancelled job gets SIGINT, and some seconds later SIGTERM. The first stops the run between two writes.
const cancelled = new AbortController();
const cancel = (): void => cancelled.abort();
process.on('SIGINT', cancel);

const result = await runAction(process.env, cancelled.signal).catch((error: unknown) => failedResult(messageOf(error)));
await publish(result, process.env['GITHUB_STEP_SUMMARY']);
process.off('SIGINT', cancel);
