/** Each command's key, which is pressed with Ctrl, or with Command on a Mac. The first is the one that is listed. */
export const KEYS = {
  reply: ['R'],
  save: ['S'],
  open: ['Shift+O'],
  markUnread: ['U'],
  undo: ['Z'],
  find: ['F'],
  sendFiles: ['O'],
  zoomIn: ['+', '='],
  zoomOut: ['-'],
  actualSize: ['0'],
  settings: [','],
  keys: ['/'],
  close: ['W'],
  quit: ['Q'],
};
export type Command = keyof typeof KEYS;

export type Key = Pick<KeyboardEvent, 'key' | 'code' | 'ctrlKey' | 'metaKey' | 'shiftKey' | 'altKey'>;

/** The parts of a key press that can be posted to another frame. */
export const postable = ({ key, code, ctrlKey, metaKey, shiftKey, altKey }: Key): Key => ({
  key,
  code,
  ctrlKey,
  metaKey,
  shiftKey,
  altKey,
});

const isMac = () => typeof navigator !== 'undefined' && navigator.userAgent.includes('Macintosh');

/**
 * The command that a key press gives, if any. A key goes by what is printed on it, as Q and A trade places in France.
 * Where that is no Latin letter, as in a Korean layout, it goes by its place.
 */
export function commandOf({ key, code, ctrlKey, metaKey, shiftKey, altKey }: Key): Command | undefined {
  if (!(isMac() ? metaKey : ctrlKey) || altKey) return undefined;
  const name = /^[!-~]$/.test(key) ? key.toUpperCase() : code.replace(/^(Key|Digit)/, '');
  // Some layouts need Shift for `+` or `/`, so it counts only with a letter.
  const pressed = shiftKey && /^[A-Z]$/.test(name) ? `Shift+${name}` : name;
  return (Object.keys(KEYS) as Command[]).find((command) => KEYS[command].includes(pressed));
}

/** The keys to press together, as this system's keyboards name them. */
export const withModifier = (keys: string) => [isMac() ? '⌘' : 'Ctrl', ...keys.split(/(?<=.)\+/)];
