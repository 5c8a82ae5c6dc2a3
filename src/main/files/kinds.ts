import path from 'node:path';
import type { FileEntry } from '../../core/envelope/manifest';

/** Listing what is safe fails safe. HTML, SVG, XML and office files with macros all carry code, so they are absent. */
const DOCUMENTS = new Set([
  ...'png jpg jpeg gif webp avif bmp heic tif tiff'.split(' '),
  ...'txt md log json jsonl yaml yml toml diff patch pdf docx xlsx pptx'.split(' '),
  ...'mp3 m4a wav flac ogg opus mp4 mov mkv webm'.split(' '),
]);

const extensionOf = (name: string) => path.posix.extname(name).slice(1).toLowerCase();

/** Whether handing the file to its default program only displays it. */
export const isPlainDocument = (file: Pick<FileEntry, 'path' | 'executable'>) =>
  !file.executable && DOCUMENTS.has(extensionOf(file.path));
