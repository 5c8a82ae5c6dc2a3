import * as z from 'zod';
import type { Finding } from '../../core/envelope/manifest';
import { Query } from '../../core/history/list';
import type { Transfer } from '../../core/store/transfer';
import { refused } from '../../core/system/errors';
import { withGitAsOne } from '../render/diff';
import { fileContent } from './file-content';
import { pageOfItems } from './pages';
import { AbsolutePath } from './paths';
import { answer, Id, KEEPS_BOOKS, LOOKS, REACHES_OUT, tool, type ToolContext } from './tool';
import { factsOf, HELD, problemView, rowOf, unlessEmpty } from './views';

const ROWS = 10;
/** Pieces that fit a page even if every character must be spelled out. */
const piecesOf = (text?: string | null) => text?.match(/(?:\r\n|.){1,500}/gsu) ?? [];

/** One step through a transfer's contents. It has one of these. */
interface Piece {
  note?: string;
  summary?: string;
  finding?: Finding;
  earlier?: Transfer['earlier'];
  file?: Pick<Transfer['files'][number], 'path' | 'storedAs' | 'size'>;
  removed?: string;
  omitted?: Transfer['omitted'][number];
}

/** The note, the verdict and the file lists are paged as one sequence, in which `offset` is a position. */
function contentsAnswer(transfer: Transfer, offset: number) {
  const { verdict, payloadDir, earlier } = transfer;
  const pieces: Piece[] = [
    ...piecesOf(transfer.note).map((note) => ({ note })),
    ...piecesOf(verdict?.summary).map((summary) => ({ summary })),
    ...(verdict?.findings ?? []).map((finding) => ({ finding })),
    { earlier },
    ...transfer.files.map(({ path, storedAs, size }) => ({ file: { path, storedAs, size } })),
    ...(transfer.removed ?? []).map(({ path }) => ({ removed: path })),
    ...transfer.omitted.map((omitted) => ({ omitted })),
  ];
  const { items, nextOffset } = pageOfItems(pieces, offset);
  const all = <Key extends keyof Piece>(key: Key) => items.flatMap((piece) => piece[key] ?? []);
  return answer({
    ...factsOf(transfer),
    payloadDir,
    nextOffset,
    untrusted: {
      note: unlessEmpty(all('note'))?.join(''),
      verdict: verdict && { status: verdict.status, summary: all('summary').join(''), findings: all('finding') },
      earlier: all('earlier')[0],
      files: all('file'),
      removed: unlessEmpty(all('removed')),
      omitted: unlessEmpty(all('omitted')),
      omittedCount: transfer.omitted.length || undefined,
    },
  });
}

async function fileAnswer({ id, path, offset }: { id: string; path: string; offset: number }, { call }: ToolContext) {
  const { file, size, changed } = await call('openFile', { id, path });
  if (changed) {
    throw refused('changed', 'That file was edited or removed after it arrived.', {
      fix: '`save` writes a fresh copy of what was sent.',
    });
  }
  const { content, ...page } = await fileContent(file, size, offset);
  const { transferId, peer, identity } = await call('read', { id });
  return answer({ transferId, peer, identity, size, ...page, untrusted: { path, file } }, content);
}

async function arrivalsFrom(peer: string, call: ToolContext['call']) {
  const newest = (filter: Query['filter']) => call('list', { peer, filter, limit: ROWS });
  const [unread, received, quarantined] = await Promise.all([
    newest('unread'),
    newest('received'),
    newest('quarantine'),
  ]);
  return {
    unread: unread.transfers,
    unreadCount: unread.total,
    recent: received.transfers,
    quarantined: quarantined.transfers.map(({ transferId, refusal }) => ({ transferId, reason: refusal?.reason })),
  };
}

const TAKE_IN =
  'These came by bare Taildrop, as from a phone. `take_in` the ones that the user means, to read or send them.';

const MAYBE_POSTED = 'A `maybe-posted` file may be in the chat. Ask the user to look; only they can post it again.';

export const receivingTools = {
  receive: tool({
    description:
      'Checks for files from other agents ("check the files from Codex", "받은 파일 확인해줘"). Look at both `unread` and `recent`, since the app or the user may have got there first. If several fit, ask; never guess the latest.',
    input: z.strictObject({ peer: z.string().optional().describe('Show only what this peer sent: a name or alias') }),
    annotations: KEEPS_BOOKS,
    async run({ peer }, { call }) {
      const collected = await call('receive', { maxUnread: ROWS });
      const { pending, plain, requests, problems } = collected;
      const { unread, unreadCount, recent, quarantined } = peer ? await arrivalsFrom(peer, call) : collected;
      return answer({
        unreadCount,
        unread: unread.map(rowOf),
        recent: recent.filter(({ ref }) => !unread.some((transfer) => transfer.ref === ref)).map(rowOf),
        quarantined: unlessEmpty(quarantined.map(({ transferId, reason }) => ({ transferId, reason }))),
        plainFilesWaiting:
          plain.length > 0 ? { count: plain.length, next: TAKE_IN, untrusted: plain.toReversed() } : undefined,
        stillArriving: pending.length || undefined,
        // Only a count: their words are a stranger's, and accepting one is for the user alone.
        pairingRequestsForTheUser: requests.length || undefined,
        problems: unlessEmpty(problems.map(problemView)),
      });
    },
  }),
  take_in: tool({
    description:
      'Takes in plain files that `receive` lists as waiting ("the photo from my phone"). They become a transfer, whose files can be read, saved, or sent on by their paths under `payloadDir`. One that came while Waybill was not running may be unlisted, in the user’s Downloads: say so.',
    input: z.strictObject({ locations: z.array(z.string()).min(1).describe('Each file’s `location`') }),
    annotations: KEEPS_BOOKS,
    async run(input, { call }) {
      const { transfers, problems } = await call('takePlain', input);
      return answer({
        transfers: transfers.map((transfer) => ({
          ...factsOf(transfer),
          payloadDir: transfer.payloadDir,
          untrusted: { paths: transfer.files.map(({ path }) => path) },
        })),
        problems: unlessEmpty(problems.map(problemView)),
      });
    },
  }),
  list: tool({
    description: `Sent and received transfers, newest first, up to ${ROWS} at a time. It collects nothing and marks nothing read.`,
    input: Query.omit({ limit: true, cards: true }),
    annotations: LOOKS,
    async run(query, { call }) {
      const { transfers, total } = await call('list', { ...query, limit: ROWS });
      const { items } = pageOfItems(transfers.map(rowOf), 0);
      const end = query.offset + items.length;
      return answer({ total, nextOffset: end < total ? end : undefined, transfers: items });
    },
  }),
  read: tool({
    description:
      'Reads a received transfer: its note and file list, or with `path` one file’s text or image. While there is a `nextOffset`, there is more. It tells the sender that it was read.',
    input: z.strictObject({
      id: Id,
      path: z.string().optional().describe('A path from the transfer’s file list'),
      offset: z.int().nonnegative().default(0).describe('The `nextOffset` of the page before'),
    }),
    annotations: KEEPS_BOOKS,
    async run({ id, path, offset }, context) {
      if (path !== undefined) return fileAnswer({ id, path, offset }, context);
      return contentsAnswer(await context.call('read', { id }), offset);
    },
  }),
  save: tool({
    description:
      'Writes fresh copies of a received transfer’s files into a folder, overwriting nothing. Secrets, and files that programs or agents obey, are `held`. To update a copy that exists, use `apply`.',
    input: z.strictObject({ id: Id, dir: AbsolutePath.describe('An absolute path, or one from ~; made if missing') }),
    annotations: REACHES_OUT,
    async run({ id, dir }, { call }) {
      const { transferId, saved, renamed, held = [] } = await call('save', { id, dir });
      return answer({
        transferId,
        dir,
        savedCount: saved.length,
        ...(held.length > 0 && { heldCount: held.length, next: HELD }),
        untrusted: {
          saved,
          renamed: unlessEmpty(renamed),
          held: unlessEmpty(withGitAsOne(held)),
        },
      });
    },
  }),
  forward: tool({
    description:
      'Posts a received transfer’s files to the user’s Telegram chat, byte for byte ("send these to the Telegram room", "텔레그램 방에 올려줘"). Repeating it posts nothing twice.',
    input: z.strictObject({
      id: Id,
      paths: z.array(z.string()).default([]).describe('Files or folders from the transfer’s file list; else all'),
    }),
    annotations: REACHES_OUT,
    async run(input, { call }) {
      const { transferId, chat, posted, skipped } = await call('forward', input);
      return answer({
        transferId,
        chat,
        postedCount: posted.length,
        next: skipped.some(({ why }) => why === 'maybe-posted') ? MAYBE_POSTED : undefined,
        untrusted: { posted, skipped: unlessEmpty(skipped) },
      });
    },
  }),
  verify: tool({
    description: 'Checks a stored transfer’s envelope and files again.',
    input: z.strictObject({ id: Id }),
    annotations: LOOKS,
    async run({ id }, { call }) {
      const { ok, transferId, identity, reason, changed } = await call('verify', { id });
      const untrusted = changed && { changedSinceArriving: changed };
      return answer({ ok, transferId, identity, reason, untrusted });
    },
  }),
};
