import type { Command as Choices, Complete } from '@bomb.sh/tab';
import type { Argument, Command, Option } from 'commander';
import type { Engine } from '../core/engine';
import { describeRows, FILTERS } from '../core/history/list';
import { type CatalogRow, readCatalog } from '../core/store/catalog';
import { parseRef } from '../core/store/record';
import { shortId } from '../core/text/format';
import { printableLine } from '../core/text/printable';
import { partyOf, titleOf } from './render/transfer';
import type { Session } from './session';
import type { Shell } from './shells';

/* Tab completion. The library has the shells' scripts and parses the line; this says what may stand at each place in it. */

const IDS_OFFERED = 30;

/** `paths` leaves it to the shell. */
type Wanted = 'peers' | 'peers:' | 'ids' | 'paths' | 'nothing' | readonly string[];

/** Which transfers a command takes, where that is not all of them. */
const TAKES: Record<string, keyof typeof FILTERS> = {
  read: 'received',
  unread: 'received',
  apply: 'received',
  decline: 'received',
  quarantine: 'received',
  rerun: 'received',
  path: 'received',
  release: 'quarantine',
  resend: 'sent',
  wait: 'sent',
};

/** By what its help calls it, so that a new command's `<id>` or `--to <peer>` is completed with nothing added here. */
function wantedFor(place: Argument | Option, name: string, command: string): Wanted {
  if (place.argChoices) return place.argChoices;
  if (name === 'peer:path') return 'peers:';
  if (name === 'peer' || (name === 'name' && /^peer (?!add|ignore)/.test(command))) return 'peers';
  if (/^ids?$/.test(name)) return 'ids';
  return /path|dir|file$|zip|cmd/.test(name) ? 'paths' : 'nothing';
}

function offerIds(engine: Engine, command: string, typed: string, offer: Complete): void {
  const store = engine.store();
  const spelling = ({ ref }: Pick<CatalogRow, 'ref'>) => {
    const id = parseRef(ref)?.transferId ?? '';
    return shortId(id).startsWith(typed) ? shortId(id) : id;
  };
  const rows = readCatalog(store).filter(
    (row) => FILTERS[TAKES[command] ?? 'all'](row) && spelling(row).startsWith(typed),
  );
  for (const transfer of describeRows(store, rows.slice(0, IDS_OFFERED)))
    offer(spelling(transfer), printableLine(`${partyOf(transfer)} ${titleOf(transfer)}`));
}

function offerPeers(engine: Engine, ending: string, offer: Complete): void {
  for (const { name, node } of engine.settings.read().peers) offer(name + ending, printableLine(`on ${node}`));
}

/** The script is registered again for bash, whose own asks for no file names where we have nothing to offer. */
export async function printScript(shell: Shell): Promise<void> {
  (await import('@bomb.sh/tab')).script(shell, 'waybill', shell === 'zsh' ? 'WAYBILL_SHELL=zsh waybill' : 'waybill');
  if (shell === 'bash') process.stdout.write('complete -o default -F __waybill_complete waybill\n');
}

export async function printCompletions(program: Command, { engine }: Session, words: string[]): Promise<void> {
  const { RootCommand, ShellCompDirective: DIRECTIVES } = await import('@bomb.sh/tab');
  const root = new RootCommand();
  root.optionLookupMode = 'local';
  // The library always tells the shell to offer no files, and `send` is mostly followed by some.
  let directive = DIRECTIVES.ShellCompDirectiveNoFileComp;
  Object.defineProperty(root, 'directive', { get: () => directive, set: () => undefined });

  // The library's script for zsh fails to escape a colon, which there begins a description.
  const colon = engine.env.WAYBILL_SHELL === 'zsh' ? '\\:' : ':';

  const handlerFor = (wanted: Wanted, command: string) => (offer: Complete) => {
    if (typeof wanted !== 'string') for (const choice of wanted) offer(choice, '');
    if (wanted === 'paths') directive = DIRECTIVES.ShellCompDirectiveDefault;
    if (wanted === 'peers:') directive |= DIRECTIVES.ShellCompDirectiveNoSpace;
    if (wanted === 'ids') directive |= DIRECTIVES.ShellCompDirectiveKeepOrder;
    try {
      if (wanted === 'ids') offerIds(engine, command, words.at(-1) ?? '', offer);
      if (wanted === 'peers' || wanted === 'peers:') offerPeers(engine, wanted === 'peers' ? '' : colon, offer);
    } catch {
      // Before set-up, or with the store unplugged, there is nothing to offer, and a Tab is no place for an error.
    }
  };

  function describe(command: Command, choices: Choices): void {
    const help = command.createHelp();
    for (const option of help.visibleOptions(command)) {
      const value = /[<[](.*?)(?:\.\.\.)?[>\]]/.exec(option.flags)?.[1];
      const long = option.long?.slice(2) ?? option.name();
      const short = option.short?.slice(1);
      const handler = value && option.required && handlerFor(wantedFor(option, value, ''), '');
      if (handler) choices.option(long, option.description, handler, short);
      else choices.option(long, option.description, short);
    }
    for (const argument of command.registeredArguments) {
      const wanted = wantedFor(argument, argument.name(), choices.value);
      choices.argument(argument.name(), handlerFor(wanted, choices.value), argument.variadic);
    }
    for (const child of help.visibleCommands(command))
      describe(child, root.command(`${choices.value} ${child.name()}`.trim(), child.description()));
  }

  describe(program, root);
  root.parse([...words]);
}
