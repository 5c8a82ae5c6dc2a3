import * as z from 'zod';
import { Listing, listTransfers, Query } from '../../history/list';
import { sendOn } from '../../history/send-on';
import { Marked, markSeen, markUnread } from '../../history/unread';
import { markRead } from '../../inbox/acknowledge';
import { Sent } from '../../outbox/send';
import { locate, Located, pathOf } from '../../store/payload';
import { openFile, StoredFile } from '../../store/stored-files';
import { showTransfer, Transfer, TransferDetails, withEarlierRounds } from '../../store/transfer';
import { takenInto } from '../../workcopy/journal';
import { ById, Id, Nothing, operation } from '../operation';
import { Status, status } from '../status';

export const historyOperations = {
  status: operation({
    summary: 'How things stand: the peers, what is unread, queued or running, and the store. It collects nothing.',
    input: Nothing,
    output: Status,
    run: status,
  }),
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
    run(engine, input) {
      const transfer = showTransfer(engine.store(), input);
      return { ...transfer, takenInto: takenInto(engine.store())(transfer.transferId) };
    },
  }),
  read: operation({
    summary: 'Marks a received transfer read, and tells its sender.',
    input: ById,
    output: Transfer,
    run: async (engine, input) => withEarlierRounds(engine.store(), await markRead(engine, input)),
  }),
  markSeen: operation({
    summary: 'Marks received transfers read on this side only. Their senders are not told.',
    input: z.strictObject({ ids: z.array(Id) }),
    output: Marked,
    run: markSeen,
  }),
  markUnread: operation({
    summary: 'Marks received transfers unread on this side. A sender that was told of a read is not told otherwise.',
    input: z.strictObject({ ids: z.array(Id) }),
    output: Marked,
    run: markUnread,
  }),
  sendOn: operation({
    summary: 'Sends the files and the note of a stored transfer, received or sent, to a peer as a new transfer.',
    input: z.strictObject({
      id: Id,
      to: z.string().min(1),
      note: z.string().optional().describe('In place of its own'),
      includeSecrets: z.boolean().optional(),
    }),
    output: Sent,
    run: sendOn,
  }),
  path: operation({
    summary: 'Where a received transfer’s files are on disk, or one file or folder of them.',
    input: z.strictObject({ id: Id, path: z.string().optional() }),
    output: z.object({ transferId: z.string(), path: z.string() }),
    run: (engine, input) => pathOf(engine.store(), input),
  }),
  openFile: operation({
    summary: 'Where to read the verified bytes of one file of a received or sent transfer.',
    input: z.strictObject({ id: Id, path: z.string() }),
    output: StoredFile,
    run: (engine, input, call) => openFile(engine.store(), input, call),
  }),
  locate: operation({
    summary: 'Where one received file is, by its manifest path, and whether it still has the bytes that arrived.',
    input: z.strictObject({ id: Id, path: z.string() }),
    output: Located,
    run: (engine, input) => locate(engine.store(), input),
  }),
};
