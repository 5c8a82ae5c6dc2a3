/** A longer line is drawn as several rows, so that a minified file is never laid out in one piece. */
export const ROW_LENGTH = 4000;

/** Where each row of the text starts, and its line's number, or 0 if it continues a line. */
export function indexRows(text: string): { starts: number[]; numbers: number[] } {
  const starts: number[] = [];
  const numbers: number[] = [];
  for (let start = 0, line = 1; start < text.length; line++) {
    const end = text.indexOf('\n', start) + 1 || text.length;
    for (let number = line; start < end; number = 0) {
      starts.push(start);
      numbers.push(number);
      const cut = start + ROW_LENGTH;
      // Never between the halves of a character.
      start = cut >= end ? end : cut + ((text.codePointAt(cut - 1) ?? 0) > 0xffff ? 1 : 0);
    }
  }
  return { starts, numbers };
}
