const PICTURE_TYPES = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['jpeg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['avif', 'image/avif'],
  ['bmp', 'image/bmp'],
  // As a picture, an SVG runs no script and loads nothing.
  ['svg', 'image/svg+xml'],
]);

const EXTENSIONS = {
  picture: [...PICTURE_TYPES.keys()],
  pdf: ['pdf'],
  media: ['mp3', 'm4a', 'aac', 'wav', 'flac', 'ogg', 'oga', 'opus', 'mp4', 'm4v', 'mov', 'mkv', 'webm'],
  markdown: ['md', 'markdown'],
  diff: ['diff', 'patch'],
  table: ['csv', 'tsv', 'tab'],
  json: ['json', 'jsonl', 'ndjson', 'geojson', 'har'],
  html: ['html', 'htm'],
};

/** `log` is text with a terminal's colours in it, which its name alone doesn't tell. */
export type Kind = keyof typeof EXTENSIONS | 'text' | 'log';

export const nameOf = (path: string) => path.slice(path.lastIndexOf('/', path.length - 2) + 1);

/** The whole name where there is no dot, which is how `Makefile` gets its colours. */
export const extensionOf = (path: string) => nameOf(path).replace(/^.*\./s, '').toLowerCase();

export const pictureTypeOf = (path: string) => PICTURE_TYPES.get(extensionOf(path));

const KINDS = new Map(Object.entries(EXTENSIONS).flatMap(([kind, all]) => all.map((each) => [each, kind as Kind])));

/** Anything else is shown as text if it is text. */
export const kindOf = (path: string): Kind => KINDS.get(extensionOf(path)) ?? 'text';

/** In source code an escape sequence is spelled out instead, since obeying it could hide part of the code. */
export const mayBeLog = (path: string) =>
  /(\.(log|out|err|txt|ansi)|^std(out|err)|^output)([.-]\d+)*$/i.test(nameOf(path));

/** Whether the file is made of text, whatever it is drawn as. */
export const isText = (path: string) =>
  !['picture', 'pdf', 'media'].includes(kindOf(path)) || extensionOf(path) === 'svg';

/** The kinds that have words to find. */
export const isSearchable = (kind: Kind | 'gallery') => !['picture', 'media', 'gallery'].includes(kind);
