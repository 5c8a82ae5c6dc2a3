import * as z from 'zod';
import { pruneTaskFolders } from '../../daemon/prune-tasks';
import { prune, Pruned, PruneQuery } from '../../history/prune';
import { Deleted, DeletedOne, deleteMany, deleteTransfer, Undeleted, undeleteMany } from '../../history/remove';
import { save } from '../../history/save';
import { storeSize } from '../../history/size';
import { Id, Nothing, operation } from '../operation';

const force = z.boolean().optional().describe('Even if it holds the user’s own files');

export const storeOperations = {
  save: operation({
    summary: 'Writes fresh copies of the files from the envelope. A name that is taken gets a number.',
    input: z.strictObject({
      id: Id,
      dir: z.string().min(1),
      paths: z.array(z.string().min(1)).optional().describe('Only these files and folders, each under its last name'),
      isInTransit: z
        .boolean()
        .optional()
        .describe('The copies are only to be sent on: a folder keeps its version, and is no place to apply changes'),
    }),
    output: z.object({
      transferId: z.string(),
      saved: z.array(z.string()),
      held: z.array(z.string()).optional().describe('Not saved, on a surface that holds some files back'),
      renamed: z
        .array(z.object({ path: z.string(), savedAs: z.string() }))
        .describe('Names that this disk could not store'),
    }),
    run: save,
  }),
  delete: operation({
    summary: 'Deletes a transfer. A received one is remembered, so that a repeat of it stays a duplicate.',
    input: z.strictObject({ id: Id, force }),
    output: DeletedOne,
    run: deleteTransfer,
  }),
  deleteMany: operation({
    summary: 'Deletes every transfer that it can, and reports the others.',
    input: z.strictObject({
      ids: z.array(Id).min(1),
      force,
      undoable: z.boolean().optional().describe('Keep them for a minute, for `undelete`'),
    }),
    output: Deleted,
    run: deleteMany,
  }),
  undelete: operation({
    summary: 'Brings back transfers that were deleted as `undoable`, by the refs that `deleteMany` gave.',
    input: z.strictObject({ refs: z.array(z.string()).min(1) }),
    output: Undeleted,
    run: undeleteMany,
  }),
  prune: operation({
    summary:
      'Deletes received transfers by age, count or the filters of `list`. Unread and edited ones stay, and so does every unconfirmed send.',
    input: PruneQuery,
    output: Pruned.extend({ taskFolders: z.array(z.string()).optional().describe('The task folders that went too') }),
    async run(engine, query, call) {
      const result = await prune(engine, query, call);
      const { taskFolders, bytes } = await pruneTaskFolders(engine, { ...result, dryRun: query.dryRun }, call);
      return { ...result, ...(taskFolders.length > 0 && { taskFolders, freedBytes: result.freedBytes + bytes }) };
    },
  }),
  storeSize: operation({
    summary: 'How many transfers are kept, and the size of their folders.',
    input: Nothing,
    output: z.object({ bytes: z.number(), transfers: z.number() }),
    run: storeSize,
  }),
};
