import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { storeDirOf } from '../../core/settings/places';
import { Preferences, type Settings } from '../../core/settings/schema';
import { misuse } from '../../core/system/errors';
import { fullPath } from '../../core/system/files';
import { partyName } from '../../core/text/format';
import { byteCount, duration, lowerCase, nameOf, onOrOff, repeated, wholeNumber } from '../arguments';
import { lines, table } from '../render/layout';
import { unseenFilesText } from '../render/plain';
import { problemText } from '../render/problem';
import { waitingText } from '../render/transfer';
import type { Session } from '../session';

const SETTINGS: Record<keyof Preferences, { means: string; parse: (typed: string, all: string[]) => unknown }> = {
  watch: { means: 'folders where envelopes land', parse: (_, all) => all.map(fullPath) },
  store: { means: 'the folder that holds the transfers', parse: fullPath },
  maxUnpackedBytes: { means: 'the largest transfer, such as 10GB', parse: byteCount },
  collectPlain: { means: 'on takes in files that come with no envelope', parse: onOrOff },
  directPort: { means: 'where direct peers reach this side', parse: wholeNumber },
  allowCredentials: { means: 'on lets agents send keys and logins', parse: onOrOff },
  codexCommand: { means: 'how to start Codex', parse: String },
  hermesCommand: { means: 'how to start Hermes Agent', parse: String },
  claudeCommand: { means: 'how to start Claude Code', parse: String },
  codexTimeoutSeconds: { means: 'the longest turn or rule, such as 30m', parse: duration('s') },
  language: { means: "the app's: system, en or ko", parse: lowerCase },
  notifications: { means: "the app's: on or off", parse: onOrOff },
  dropTarget: { means: "the app's: on or off", parse: onOrOff },
  undoSeconds: { means: "the app's: how long a drop waits; 0 sends at once", parse: duration('s') },
  startAtLogin: { means: "the app's: on or off", parse: onOrOff },
};
const KEYS = Preferences.keyof().options;

function initText({ engine }: Session, { name, node, watch, peers }: Settings, oldName: string | undefined): string {
  const isGuess = node === name && !engine.trust.read().self;
  const missing = watch.filter((folder) => !existsSync(fullPath(folder)));
  return lines(
    isGuess
      ? `This side is ${name}. Tailscale isn't running, so its node's name isn't known yet.`
      : `This side is ${partyName({ name, node })}.`,
    table([
      [
        'Watching',
        ['Taildrop', ...watch.map((folder) => (missing.includes(folder) ? `${folder} (not there yet)` : folder))].join(
          ', ',
        ),
      ],
      ['Store', engine.store().root],
    ]),
    peers.length === 0 &&
      `Next: \`waybill peer add NAME --node NODE\` here, and \`waybill peer add ${name} --node ${isGuess ? 'THIS-NODE' : node}\` there.`,
    peers.length > 0 &&
      oldName !== name &&
      `Each peer that knows this side as ${oldName ?? ''} must run \`waybill peer rename ${oldName ?? ''} ${name}\`.`,
  );
}

const unwatchedText = (settings: Settings) =>
  lines(
    'Nothing is watching, so files are collected only by `waybill receive`. Open the app, or run `waybill watch`.',
    settings.peers.some(({ via }) => via === 'plain') && unseenFilesText(settings),
  );

export function addSetupCommands(program: Command, session: Session): void {
  program
    .command('init')
    .description('name this side; repeat it to change what you give')
    .option('--name <name>', 'what peers call this side, such as codex (default: its Tailscale name)', nameOf)
    .option('--node <node>', "this machine's Tailscale name, if Tailscale can't be asked")
    .option('--watch <dir>', 'a folder where envelopes land, in place of Downloads (repeatable)', repeated)
    .argument('[name]', 'the same as --name', nameOf)
    .action(
      async (
        given: string | undefined,
        { name = given, node, watch }: { name?: string; node?: string; watch?: string[] },
      ) => {
        if (given !== undefined && given !== name)
          throw misuse('bad-usage', 'Give the name once, with or without `--name`.');
        const before = await session.call('settings', {});
        const settings = await session.call('init', { name, node, watch });
        session.print(settings, initText(session, settings, before?.settings.name));
      },
    );

  program
    .command('config')
    .description('show the settings, or change one')
    .argument('[key]')
    .argument('[value...]')
    .addHelpText(
      'after',
      `\nKeys:\n${table(
        KEYS.map((key) => [key, SETTINGS[key].means]),
        '  ',
      )}`,
    )
    .action(async (typed: string | undefined, values: string[]) => {
      const key = KEYS.find((known) => known.toLowerCase() === typed?.toLowerCase().replaceAll('-', ''));
      if (typed && !key)
        throw misuse('bad-usage', `There is no setting called "${typed}".`, {
          fix: `Choose one of ${KEYS.join(', ')}. Names are set by \`waybill init\` and \`waybill peer\`.`,
        });
      const change = key && values.length > 0 && { [key]: SETTINGS[key].parse(values.join(' '), values) };
      const { leftBehind } = change ? await session.call('configure', change) : {};
      const stored = session.engine.settings.read();
      const settings = { ...stored, store: storeDirOf(session.engine.env, stored) };
      const shown = key ? [key] : KEYS;
      const text = table(shown.map((one) => [one, [settings[one]].flat().join(', ')]));
      session.print(
        { ...Object.fromEntries(shown.map((one) => [one, settings[one]])), leftBehind },
        lines(
          text,
          leftBehind && `The earlier transfers stay in ${leftBehind}, and are no longer listed.`,
          !key && `\nKept in ${session.engine.settings.file}`,
        ),
      );
    });

  program
    .command('doctor')
    .description('check the set-up, and print the fix for each problem')
    .action(async () => {
      const diagnosis = await session.call('doctor', {});
      const { ok, problems, notes, plain, watcherRunning, log } = diagnosis;
      const text = lines(
        ok && plain.length === 0 && (notes.length === 0 ? 'All is well.' : 'Nothing needs fixing.'),
        ...[...problems, ...notes].map(problemText),
        !ok && `The log is ${log}`,
        waitingText(plain),
        ok && !watcherRunning && unwatchedText(session.engine.settings.read()),
      );
      session.print(diagnosis, text, ok ? 'done' : 'misuse');
    });
}
