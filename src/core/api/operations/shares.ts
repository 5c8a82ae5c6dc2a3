import * as z from 'zod';
import { get, Got, listShared } from '../../daemon/get';
import { FileRequest, SharedListing } from '../../envelope/request';
import { share, Shares } from '../../shares/settings';
import { Id, operation, Seconds } from '../operation';

const from = z.string().min(1).describe('A peer’s name or alias');
const { path, cursor } = FileRequest.shape;
const timeoutSeconds = Seconds.optional();
const dir = z.string().min(1).optional().describe('Where to save it. Without this it stays in the inbox');

export const shareOperations = {
  share: operation({
    summary: 'Lets a peer get files from a folder, stops that, or with no folder lists that peer’s shares.',
    input: z.strictObject({
      name: from,
      dir: z.string().min(1).optional(),
      as: z.string().min(1).optional().describe('What the peer calls the share; by default the folder’s name'),
      off: z.boolean().optional().describe('Stop sharing `dir`, or the share called `as`'),
    }),
    output: Shares,
    run: share,
  }),
  get: operation({
    summary: 'Asks a peer for a shared file or folder, waits for it and saves it. A request’s `id` resumes the wait.',
    input: z.union([
      z.strictObject({ from, path, dir, timeoutSeconds }),
      z.strictObject({ id: Id, dir, timeoutSeconds }),
    ]),
    output: Got,
    run: get,
  }),
  listShared: operation({
    summary: 'One page of what a peer shares in a folder. An empty path lists its shares.',
    input: z.strictObject({ from, path: path.default(''), cursor, timeoutSeconds }),
    output: SharedListing,
    run: listShared,
  }),
};
