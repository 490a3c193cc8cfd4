import { z } from 'zod';

export const repository = z.string().regex(/^[\w-]+\/[\w.-]+$/, 'write a repository as owner/name');
