import type { Command } from 'commander';
import type { Got } from '../../core/daemon/get';
import { unattendedPeers } from '../../core/daemon/rule-checks';
import type { SharedListing } from '../../core/envelope/request';
import type { Shares } from '../../core/shares/settings';
import { misuse } from '../../core/system/errors';
import { counted, formatBytes } from '../../core/text/format';
import { withTimeout } from '../arguments';
import { withGetProgress } from '../get-progress';
import { lines, table } from '../render/layout';
import { problemText } from '../render/problem';
import { growingText, localTime, savedAsText } from '../render/transfer';
import type { Session } from '../session';

interface GetOptions {
  list?: boolean;
  cursor?: string;
  timeout?: number;
}

/** `hermes:logs/build.log`, as for scp, or the ID of an earlier request. */
function targetOf(typed: string): { from: string; path: string } | { id: string } {
  const [, from, path] = /^([^:]+|id:[^:]+):(.*)$/s.exec(typed) ?? [];
  if (from !== undefined && path !== undefined) return { from, path };
  if (/^[0-9a-f-]{4,}$/i.test(typed)) return { id: typed };
  throw misuse('bad-usage', 'Say which peer has it, as in `waybill get hermes:logs/build.log`.', {
    fix: '`waybill get PEER: --list` shows what a peer shares.',
  });
}

const leftOutText = (count = 0) => count > 0 && `Not shared: ${counted(count, 'more item')}.`;

function listingText({ entries, next, leftOut }: SharedListing, whenEmpty: string): string {
  const rows = entries.map(({ name, type, size, modifiedAt }) => [
    (type === 'file' ? formatBytes(size) : '').padStart(6),
    modifiedAt ? localTime(modifiedAt).slice(0, -3) : '',
    type === 'folder' ? `${name}/` : name,
  ]);
  const more = next !== undefined && `There is more: add --cursor=${next}`;
  return lines(table(rows) || whenEmpty, more, leftOutText(leftOut));
}

function remarksOn(got: Got): string {
  return lines(savedAsText(got.renamed), growingText(got), leftOutText(got.answer?.leftOut));
}

function sharesText({ peer, shares }: Shares, self: string): string {
  const [first] = shares;
  if (!first) return `Nothing is shared with ${peer}. \`waybill peer share ${peer} DIR\` shares a folder.`;
  return lines(
    `${peer} can get files from:`,
    table(
      shares.map(({ name, dir, missing }) => [`${self}:${name}`, dir, missing ? 'missing' : '']),
      '  ',
    ),
  );
}

export function addGetCommand(program: Command, session: Session): void {
  async function showingProgress<T>(target: ReturnType<typeof targetOf>, work: () => Promise<T>): Promise<T> {
    const from = 'id' in target ? (await session.call('show', target)).peer : target.from;
    return withGetProgress(session.engine, from, work);
  }

  withTimeout(program.command('get'))
    .description('get a file or folder that a peer shares, or list what it shares')
    .argument('<peer:path>', 'a share and a path in it, or the ID of a request to go on waiting for')
    .argument('[dir]', 'where to save it, overwriting nothing (default: the current folder)')
    .option('--list', 'list the folder instead; `PEER:` alone lists the shares')
    .option('--cursor <cursor>', 'with --list, the next page')
    .addHelpText('after', '\nOn the other machine, first:\n  waybill peer share THIS-SIDE ~/logs')
    .action(async (typed: string, dir: string | undefined, { list, cursor, timeout: timeoutSeconds }: GetOptions) => {
      const target = targetOf(typed);
      if ('from' in target && (list ?? target.path === '')) {
        if (dir !== undefined) throw misuse('bad-usage', 'A listing is not saved, so it takes no folder.');
        const listing = await showingProgress(target, () =>
          session.call('listShared', { ...target, cursor, timeoutSeconds }),
        );
        const whenEmpty = target.path ? 'It is empty.' : `${target.from} shares nothing with this side.`;
        session.print(listing, listingText(listing, whenEmpty));
        return;
      }
      if (list ?? cursor) throw misuse('bad-usage', '`--list` takes PEER:PATH, and `--cursor` goes with it.');
      const got = await showingProgress(target, () =>
        session.call('get', { ...target, dir: dir ?? '.', timeoutSeconds }),
      );
      // Scripts take standard output for the saved path.
      session.print(got, table(got.saved.map((file) => [file])));
      const remarks = session.json ? '' : remarksOn(got);
      if (remarks) process.stderr.write(`${remarks}\n`);
    });
}

/** Adds `share` under `peer`, which must exist by now. */
export function addShareCommand(program: Command, session: Session): void {
  program.commands
    .find((command) => command.name() === 'peer')
    ?.command('share <name> [dir]')
    .description('let a peer `get` files from a folder, or list what it may')
    .option('--as <share-name>', 'what the peer calls it (default: the folder’s name)')
    .option('--off', 'stop sharing it')
    .action(async (name: string, dir: string | undefined, options: { as?: string; off?: boolean }) => {
      const { engine } = session;
      const result = await session.call('share', { name, dir, ...options });
      session.print(
        result,
        lines(sharesText(result, engine.settings.read().name), ...unattendedPeers(engine).map(problemText)),
      );
    });
}
