import * as z from 'zod';
import { explain } from '../../core/system/errors';
import { pageOfItems } from './pages';
import { AbsolutePath } from './paths';
import { answer, Id, REACHES_OUT, Timeout, tool, type ToolContext } from './tool';
import { factsOf, HELD, unlessEmpty } from './views';

/** A page of the peer's may be more than one result holds, so an agent's cursor is the peer's and a place in that page. */
async function listing({ call }: ToolContext, asked: { from: string; path: string; timeoutSeconds: number }, at = '') {
  const [offset = '', cursor = ''] = at.split('.');
  const { entries, next, leftOut } = await call('listShared', { ...asked, cursor: cursor || undefined });
  const { items, nextOffset } = pageOfItems(entries, Number(offset) || 0);
  const nextCursor = nextOffset === undefined ? next && `0.${next}` : `${nextOffset}.${cursor}`;
  return answer({ nextCursor, notShared: leftOut || undefined, untrusted: { entries: items } });
}

export const getTools = {
  get: tool({
    description:
      'Gets a file or folder that a peer shares ("get the build log from the server"). With no `path` it lists the shares. What comes is a transfer, for `read`.',
    input: z.strictObject({
      from: z.string().min(1).describe('A peer'),
      path: z.string().default('').describe('As share/folder/file'),
      list: z.boolean().optional().describe('List that folder instead'),
      cursor: z.string().optional().describe('A listing’s `nextCursor`'),
      dir: AbsolutePath.optional().describe('Also save it here, as `save` does'),
      requestId: Id.optional().describe('Go on waiting for this request'),
      timeoutSeconds: Timeout,
    }),
    annotations: REACHES_OUT,
    async run({ list, cursor, dir, requestId, ...asked }, context) {
      if (!requestId && (list === true || !asked.path)) return listing(context, asked, cursor);
      try {
        const wanted = requestId ? { id: requestId, timeoutSeconds: asked.timeoutSeconds } : asked;
        const got = await context.call('get', { ...wanted, dir });
        const { saved, held = [], roots } = got;
        return answer({
          ...factsOf(got),
          notShared: got.answer?.leftOut || undefined,
          stillBeingWritten: got.files.some(({ growing }) => growing) || undefined,
          next: held.length > 0 ? HELD : undefined,
          untrusted: { names: roots, saved: unlessEmpty(saved), held: unlessEmpty(held) },
        });
      } catch (error) {
        const { code, what, advice } = explain(error);
        if (code !== 'timed-out') throw error;
        const next = 'The request is kept. Tell the user, or call again with this `requestId`.';
        return answer({ timedOut: true, requestId: advice.params?.transferId, meaning: what, next });
      }
    },
  }),
};
