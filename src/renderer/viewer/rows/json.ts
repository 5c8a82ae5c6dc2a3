import { format, visit } from 'jsonc-parser';

/** Laying out takes about a second, and 100 MB, for every 4 million characters. */
const MOST_CHARACTERS = 16e6;

/** Python writes all that isn't ASCII as `\uXXXX`, which nobody can read. */
const withoutEscapes = (json: string) =>
  json.replace(/\\(?:\\|u([0-9a-f]{4}))/gi, (escape, digits?: string) => {
    const code = parseInt(digits ?? '0', 16);
    return code >= 0xa0 ? String.fromCharCode(code) : escape;
  });

function layOutValue(json: string): string {
  const onError = () => {
    throw new SyntaxError('It is not JSON.');
  };
  visit(json, { onError }, { allowTrailingComma: true });
  const parts: string[] = [];
  let done = 0;
  // The library's `applyEdits` copies the whole text for each edit.
  for (const { offset, length, content } of format(json, undefined, { insertSpaces: true, tabSize: 2, eol: '\n' })) {
    parts.push(json.slice(done, offset), content);
    done = offset + length;
  }
  return parts.join('') + json.slice(done);
}

/**
 * JSON, or JSON Lines, with one member on each line. It is never parsed into values, so long numbers, repeated keys and
 * the order of keys stay as they were written. Throws if it is malformed or too long.
 */
export function layOutJson(text: string): string {
  if (text.length > MOST_CHARACTERS) throw new RangeError('It is too long to lay out.');
  try {
    return withoutEscapes(layOutValue(text));
  } catch {
    const records = text.split('\n').filter((line) => line.trim());
    return withoutEscapes(records.map((record) => layOutValue(record.trim())).join('\n'));
  }
}
