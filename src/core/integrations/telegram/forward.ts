import { openAsBlob } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { Engine } from '../../engine';
import { credentialKind } from '../../selection/secret-names';
import { findRecord } from '../../store/find';
import { pathsUnder, payloadFiles } from '../../store/payload';
import { readManifest, type TransferRecord } from '../../store/record';
import { happened } from '../../store/state';
import { lockOf } from '../../store/store';
import { openStoredFiles, type StoredFile } from '../../store/stored-files';
import { addEvents } from '../../store/write';
import type { Call } from '../../system/call';
import { refused } from '../../system/errors';
import { readJsonIfValid, writeJson } from '../../system/json';
import { withLock } from '../../system/lock';
import { formatBytes, shortId } from '../../text/format';
import { printableLine, printable } from '../../text/printable';
import { type Account, addressOf, requireAccount, updateAccount } from './account';
import { callBot, mayHaveLanded, uploadLimit } from './bot';

/** Each file is a message, and Telegram lets a bot post about one a second. */
const MAX_FILES = 100;
const CAPTION_LENGTH = 1024;

const Posting = z.enum(['already-posted', 'maybe-posted']);
const Skip = z.enum([...Posting.options, 'credential', 'empty']);

export const Forwarded = z.object({
  transferId: z.string(),
  chat: z.string(),
  posted: z.array(z.string()),
  skipped: z.array(z.object({ path: z.string(), why: Skip })),
});
export type Forwarded = z.infer<typeof Forwarded>;

/** `telegram.json` in the transfer's folder: by `<chat ID>/<path>`, the files that have left, or may have. */
const Journal = z.record(z.string(), Posting.optional());

type File = Pick<StoredFile, 'path' | 'size'>;

function requireWithinLimit(account: Account, { path, size }: File): void {
  if (size <= uploadLimit(account)) return;
  const params = { path: printableLine(path), size: formatBytes(size), limit: formatBytes(uploadLimit(account)) };
  throw refused(
    'telegram-too-large',
    `${params.path} (${params.size}) is past the ${params.limit} that a bot may post.`,
    {
      fix: 'Nothing was posted. Your own Bot API server takes 2 GB: see `waybill telegram connect --help`.',
      params,
    },
  );
}

/** The edit may have taken something out on purpose, so the bytes that arrived are not posted in its place. */
function requireUnchanged({ path, changed }: StoredFile, transferId: string): void {
  if (!changed) return;
  const params = { path: printableLine(path) };
  throw refused('changed', `${params.path} has changed since it arrived, so nothing was posted.`, {
    fix: `\`waybill save ${shortId(transferId)} DIR\` writes fresh copies.`,
    params,
  });
}

/** It is sent with no `parse_mode`, so a peer's note can't become markup. */
function captionOf(record: TransferRecord, file: File, note: string | undefined): string {
  const heading = `${record.peer} · ${shortId(record.transferId)} · ${printableLine(file.path)}`;
  // A form sends every line end as two characters, so they are counted as such.
  const caption = note ? `${heading}\n\n${printable(note)}`.replaceAll('\n', '\r\n') : heading;
  return caption.length > CAPTION_LENGTH ? `${caption.slice(0, CAPTION_LENGTH - 1)}…` : caption;
}

/** Always a document, with detection off: Telegram would recompress a photo or a video. */
function documentOf(account: Account, file: File & { blob: Blob }, caption: string): FormData {
  const form = new FormData();
  const { chat, topic } = addressOf(account);
  form.set('chat_id', chat);
  if (topic) form.set('message_thread_id', topic);
  form.set('caption', caption);
  form.set('disable_content_type_detection', 'true');
  form.set('document', file.blob, printableLine(path.posix.basename(file.path)));
  return form;
}

/** The files at or under `paths`, or all of them. */
function chosenFiles(record: TransferRecord, paths: string[]): File[] {
  const manifest = readManifest(record);
  const named = new Set(paths.flatMap((typed) => pathsUnder(record, manifest, typed).paths));
  const chosen = payloadFiles(record, manifest).filter((file) => paths.length === 0 || named.has(file.path));
  if (chosen.length > 0 && chosen.length <= MAX_FILES) return chosen;
  throw refused(
    'telegram-file-count',
    `Only 1 to ${MAX_FILES} files can be forwarded, and this has ${chosen.length}.`,
    {
      fix: chosen.length > 0 ? 'Name the files or folders to post.' : undefined,
      params: { count: String(chosen.length), limit: String(MAX_FILES) },
    },
  );
}

interface Choice {
  paths: string[];
  again: boolean;
}

async function postFiles(engine: Engine, record: TransferRecord, choice: Choice, call: Call): Promise<Forwarded> {
  const { transferId } = record;
  const account = requireAccount(engine);
  const journalFile = path.join(record.dir, 'telegram.json');
  const journal = readJsonIfValid(journalFile, Journal) ?? {};
  const keyOf = (file: File) => `${account.chatId}/${file.path}`;
  const mark = (file: File, posting: z.infer<typeof Posting> | undefined) =>
    writeJson(journalFile, Object.assign(journal, { [keyOf(file)]: posting }));

  const { allowCredentials } = engine.settings.read();
  const whySkip = (file: File) => {
    const posting = journal[keyOf(file)];
    if (posting && !(choice.again && posting === 'maybe-posted')) return posting;
    if (!allowCredentials && credentialKind(file.path)) return 'credential' as const;
    // Telegram takes no empty file.
    return file.size === 0 ? ('empty' as const) : undefined;
  };
  const files = chosenFiles(record, choice.paths);
  const skipped = files.flatMap((file) => {
    const why = whySkip(file);
    return why ? [{ path: file.path, why }] : [];
  });
  const wanted = files.filter((file) => !whySkip(file));
  // All is checked before anything is posted. Reading a blob fails if its file has changed since it was opened.
  for (const file of wanted) requireWithinLimit(account, file);
  const opened = await openStoredFiles(
    engine.store(),
    record,
    wanted.map((file) => file.path),
    call,
  );
  for (const file of opened) requireUnchanged(file, transferId);
  const due = await Promise.all(opened.map(async (file) => ({ ...file, blob: await openAsBlob(file.file) })));

  const note = readManifest(record)?.note;
  for (const file of due) {
    const isFirst = !Object.entries(journal).some(
      ([key, posting]) => key.startsWith(`${account.chatId}/`) && posting === 'already-posted',
    );
    const form = documentOf(account, file, captionOf(record, file, isFirst ? note : undefined));
    const before = journal[keyOf(file)];
    // Telegram can't tell a repeat from a new post, so the doubt is on disk before the first byte leaves.
    mark(file, 'maybe-posted');
    await callBot(account, 'sendDocument', form, call.signal).catch((error: unknown) => {
      if (!mayHaveLanded(error)) mark(file, before);
      throw error;
    });
    mark(file, 'already-posted');
    const postedIn = z.string().parse(form.get('chat_id'));
    if (postedIn !== addressOf(account).chat) {
      account.movedTo = postedIn;
      updateAccount(engine, account);
    }
  }

  const postings = files.map((file) => journal[keyOf(file)]);
  const isComplete = postings.includes('already-posted') && !postings.includes('maybe-posted');
  if (isComplete && (due.length > 0 || !happened(record.events, 'forwarded'))) {
    addEvents(engine.store(), record, { event: 'forwarded', to: 'Telegram' });
  }
  return { transferId, chat: account.chat, posted: due.map((file) => file.path), skipped };
}

/** Posts a received transfer's files. Repeating it posts only those that surely haven't been. */
export function forward(engine: Engine, { id, ...choice }: Choice & { id: string }, call: Call): Promise<Forwarded> {
  const store = engine.store();
  const { transferId } = findRecord(store, id, 'inbox');
  const post = () => postFiles(engine, findRecord(store, transferId, 'inbox'), choice, call);
  return withLock(lockOf(store, `forward-${transferId}`), post, call.signal);
}
