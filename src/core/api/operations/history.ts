import * as z from 'zod';
import { Listing, listTransfers, Query } from '../../history/list';
import { deleteTransfer, prune, Pruned } from '../../history/remove';
import { save } from '../../history/save';
import { markRead } from '../../inbox/acks';
import { locate, Located } from '../../store/payload';
import { showTransfer, Transfer, TransferDetails } from '../../store/transfer';
import { ById, Id, operation, Seconds } from '../operation';

export const historyOperations = {
  list: operation({
    summary: 'A page of history, newest first. Listing is not reading.',
    input: Query,
    output: Listing,
    run: listTransfers,
  }),
  show: operation({
    summary: 'One transfer, with its receipt or report and every timeline event.',
    input: ById,
    output: TransferDetails,
    run: showTransfer,
  }),
  read: operation({
    summary: 'Marks a received transfer read, and tells its sender.',
    input: ById,
    output: Transfer,
    run: markRead,
  }),
  locate: operation({
    summary: 'Where one received file is, by its manifest path, and whether it still has the bytes that arrived.',
    input: z.strictObject({ id: Id, path: z.string() }),
    output: Located,
    run: locate,
  }),
  save: operation({
    summary: 'Writes fresh copies of the files from the envelope. A name that is taken gets a number.',
    input: z.strictObject({ id: Id, dir: z.string().min(1) }),
    output: z.object({ transferId: z.string(), saved: z.array(z.string()) }),
    run: save,
  }),
  delete: operation({
    summary: 'Deletes a transfer. A received one is remembered, so that a repeat of it stays a duplicate.',
    input: z.strictObject({ id: Id, force: z.boolean().optional().describe('Even if it holds the user’s edits') }),
    output: z.object({ transferId: z.string(), deleted: z.literal(true) }),
    run: deleteTransfer,
  }),
  prune: operation({
    summary: 'Deletes old received transfers, and the envelopes of old sent ones. Unread, edited and unsent ones stay.',
    input: z.strictObject({ olderThanSeconds: Seconds, dryRun: z.boolean().default(false) }),
    output: Pruned,
    run: prune,
  }),
};
