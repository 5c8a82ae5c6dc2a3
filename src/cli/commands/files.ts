import { createReadStream, readFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { Transfer } from '../../core/store/transfer';
import { hasCode, misuse } from '../../core/system/errors';
import { decodeText } from '../../core/text/decode';
import { counted, shortId } from '../../core/text/format';
import type { Session } from '../session';

/** With no path, a transfer without a note stands for its only file. */
function onlyFile({ transferId, files: [file, ...more] }: Transfer): string {
  if (file && more.length === 0) return file.path;
  const id = shortId(transferId);
  throw misuse('bad-usage', `${id} has no note, and ${counted(more.length + (file ? 1 : 0), 'file')}.`, {
    fix: `Name one: \`waybill show ${id}\` lists them.`,
  });
}

export function addFileCommands(program: Command, session: Session): void {
  /** A pipe gets the exact bytes. A terminal gets text only, with its control characters spelled out. */
  async function printFile(file: string, facts: object): Promise<void> {
    if (!session.json && !process.stdout.isTTY) {
      await pipeline(createReadStream(file), process.stdout, { end: false }).catch((error: unknown) => {
        if (!hasCode(error, 'EPIPE')) throw error;
      });
      return;
    }
    const bytes = readFileSync(file);
    const { text, encoding } = (await decodeText(bytes)) ?? {};
    if (text === undefined && !session.json) {
      throw misuse('bad-usage', 'That file is not text.', { fix: 'Redirect it to a file or a program.' });
    }
    // A program gets the exact bytes too, wherever the text alone would not give them back.
    const isExact = text !== undefined && Buffer.from(text).equals(bytes);
    const content = isExact ? { text } : { text, encoding: text && encoding, base64: bytes.toString('base64') };
    session.print({ ...facts, ...content }, text?.replace(/\r?\n$/, '') ?? '');
  }

  async function printArrived({ ref: id, transferId }: Transfer, typed: string): Promise<void> {
    const { path, file, size } = await session.call('openFile', { id, path: typed });
    await printFile(file, { transferId, path, size });
  }

  program
    .command('cat <id> [path]')
    .description('print a file or the note of a transfer, and mark a received one read')
    .action(async (id: string, name: string | undefined) => {
      const transfer = await session.call('show', { id });
      const isReceived = transfer.direction === 'in';
      // Refuses what is in quarantine, before anything is printed.
      if (isReceived) await session.call('path', { id });
      const { transferId, note } = transfer;
      if (name !== undefined || note === null) await printArrived(transfer, name ?? onlyFile(transfer));
      else session.print({ transferId, note }, note.replace(/\r?\n$/, ''));
      if (isReceived) await session.call('read', { id: transfer.ref });
    });

  program
    .command('path <id> [path]')
    .description('print where a received transfer’s files, or one file or folder of it, are on disk')
    .action(async (id: string, name: string | undefined) => {
      const found = await session.call('path', { id, path: name });
      session.print(found, found.path);
    });
}
