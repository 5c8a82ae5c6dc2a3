import type { ProblemWords } from '../translation';

/** The engine words its problems in English. These replace only the fixes that would send a person to a terminal. */
export const problem: ProblemWords = {
  'disk-full': { fix: 'Free some space, for example by deleting old transfers and emptying the trash.' },
  misaddressed: { fix: 'Rename this side, or correct the name on {{sender}}.' },
  'name-taken': { fix: 'Each side needs a name of its own.' },
  'no-peer': { fix: 'Add one in Settings.' },
  'node-gone': { fix: 'If it was reinstalled or replaced, add this side there and accept its request here.' },
  'not-paired': { fix: 'Check that it has added this side, then pair again.' },
  'not-set-up': { fix: 'Give this side a name first.' },
  'pairing-waiting': {
    fix: 'Open Waybill on {{node}}, check that it is called {{peer}}, and accept the request from {{name}}.',
  },
  'payload-unchecked': { fix: '“Save to…” writes fresh copies.' },
  'peer-exists': { fix: 'Choose another name, or pair it again in Settings.' },
  'run-timed-out': { fix: 'Allow longer where the task runs: in Settings, under Peers.' },
  'telegram-not-connected': { fix: 'Connect it in Settings, under Agents.' },
  'telegram-token': { fix: 'Copy the bot’s token from @BotFather into Settings.' },
  'unknown-id': { fix: 'It may have been deleted.' },
  'share-missing': { fix: 'Put it back, or stop sharing it in Settings, under Peers.' },
  'watch-folder-missing': { fix: 'Create or mount it, or remove it in Settings, under Folders.' },
};
