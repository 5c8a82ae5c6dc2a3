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

const KINDS = new Map<string, 'markdown' | 'diff' | 'pdf'>([
  ['md', 'markdown'],
  ['markdown', 'markdown'],
  ['diff', 'diff'],
  ['patch', 'diff'],
  ['pdf', 'pdf'],
]);

export const nameOf = (path: string) => path.slice(path.lastIndexOf('/', path.length - 2) + 1);

/** The whole name where there is no dot, which is how `Makefile` gets its colours. */
export const extensionOf = (path: string) => nameOf(path).replace(/^.*\./s, '').toLowerCase();

export const pictureTypeOf = (path: string) => PICTURE_TYPES.get(extensionOf(path));

/** Anything else is shown as text if it is text, HTML included. */
export const kindOf = (path: string) => (pictureTypeOf(path) ? 'picture' : (KINDS.get(extensionOf(path)) ?? 'text'));

/** Whether the file is text that is drawn as something else. */
export const hasSource = (path: string) => ['markdown', 'diff'].includes(kindOf(path)) || extensionOf(path) === 'svg';
