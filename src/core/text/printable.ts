/** Control characters, line separators, and the invisible marks that reorder text (`exe.txt` for `txt.exe`). */
const DECEPTIVE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

const spelledOut = (char: string) => `<U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`;

/** A peer's text made safe to show: line breaks and tabs stay, and every other control is spelled out. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(DECEPTIVE, (char) => ('\n\t'.includes(char) ? char : spelledOut(char)));
}

/** As {@link printable}, on one line, so that it can't pass for a line of our own. */
export function printableLine(text: string): string {
  return printable(text).replace(/[\n\t]+/g, ' ');
}

export const unicodeEscape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** JSON in which the characters that `unsafe` matches are written as `\uXXXX`. */
export const escapedJson = (value: unknown, unsafe: RegExp) => JSON.stringify(value).replace(unsafe, unicodeEscape);
