/** Counting stops here, so that a search for a common letter ends at once. */
export const MOST_MATCHES = 10_000;

/** Words match in any case, across any white space, and however their accents or Hangul are composed. */
export function patternOf(words: string): RegExp {
  const forms = new Set([words.normalize('NFC'), words.normalize('NFD')]);
  const literal = (form: string) => form.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&').replace(/\s+/g, '\\s+');
  return new RegExp([...forms].map(literal).join('|'), 'giu');
}

/** Adds `place` to `places` once for each match in the text. */
export function addMatches(places: number[], place: number, text: string, pattern: RegExp): void {
  for (const matches = text.matchAll(pattern); places.length < MOST_MATCHES && !matches.next().done;)
    places.push(place);
}
