import { DEFAULT_PREFERENCES, type Preferences } from '../../src/core/settings/schema';
import { code, table } from './table';

const MEANINGS: Record<keyof Preferences, string> = {
  watch: 'Folders where envelopes land, besides Taildrop’s own inbox',
  store: 'Where transfers are kept. [Move the folder](store.md#moving-it), then set this',
  maxUnpackedBytes: 'The largest transfer to send or admit, in bytes',
  collectPlain: 'Takes in [a phone’s files](guide.md#phones) as they come',
  directPort: 'The TCP port on which [direct peers](platforms.md#direct-connections) reach this side',
  allowCredentials: 'Lets agents and `forward` send [secrets](selection.md#secrets). It never counts for `get`',
  codexCommand: 'The program that starts Codex',
  hermesCommand: 'The program that starts Hermes Agent',
  claudeCommand: 'The program that starts Claude Code',
  codexTimeoutSeconds: 'The longest that a turn of Codex may take, and any rule that has no `--timeout`',
  language: 'The app’s language: `system`, `en` or `ko`',
  notifications: 'Whether the app shows notifications',
  dropTarget: 'Whether the app shows its drop target',
  startAtLogin: 'Whether the app starts at login',
  undoSeconds: 'How long a drop on the app waits before it is sent. 0 sends at once',
};

/** These depend on the machine, and are decided by `init`. */
const CHOSEN_AT_SETUP: Partial<Record<keyof Preferences, string>> = {
  watch: 'Downloads; under WSL, Windows’ too',
  store: code('~/Waybill'),
};

export function settingsTable(): string {
  const rows = (Object.keys(MEANINGS) as (keyof Preferences)[]).map((key) => [
    code(key),
    CHOSEN_AT_SETUP[key] ?? code(String(DEFAULT_PREFERENCES[key])),
    MEANINGS[key],
  ]);
  return table(['Key', 'Default', 'Meaning'], rows);
}
