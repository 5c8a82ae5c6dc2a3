import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { ContentBlock } from '@modelcontextprotocol/server';
import { misuse } from '../../core/system/errors';
import { decodeText } from '../../core/text/decode';
import { printable } from '../../core/text/printable';
import { pageOfText } from './pages';

/** Each page decodes the whole file, since only the whole tells its encoding. */
export const MAX_TEXT_BYTES = 16 * 2 ** 20;

/** 5 MB once in base64, which is the most that models take. */
export const MAX_IMAGE_BYTES = 3_750_000;

/** By their first bytes, since a model's whole request fails on an image that isn't what its name says. */
const IMAGES = Object.entries({
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
});

interface FileContent {
  content?: ContentBlock;
  nextOffset?: number;
  /** Why there is no content. */
  notShown?: string;
}

/** The sender can't know the mark, so nothing in the text can pass for its end. */
function fenced(text: string): string {
  const mark = `untrusted-${randomUUID().slice(0, 8)}`;
  return `<${mark}>\n${printable(text)}\n</${mark}>`;
}

/** A whole image, or one page of text. */
export async function fileContent(file: string, size: number, offset: number): Promise<FileContent> {
  if (size > MAX_TEXT_BYTES) return { notShown: 'It is too large to show here. Search or read `file` instead.' };
  const bytes = await readFile(file);
  const [mimeType] = IMAGES.find(([, signature]) => signature.test(bytes.toString('hex', 0, 12))) ?? [];
  if (mimeType && size > MAX_IMAGE_BYTES) return { notShown: 'The image is too large to show here.' };
  if (mimeType) return { content: { type: 'image', mimeType, data: bytes.toString('base64') } };

  const decoded = await decodeText(bytes);
  if (!decoded) return { notShown: 'It is neither an image nor text.' };
  if (offset > decoded.text.length) {
    throw misuse('bad-offset', `The offset ${offset} is past the file’s ${decoded.text.length} characters.`, {
      fix: 'Start at 0, and follow `nextOffset`.',
    });
  }
  const { text, nextOffset } = pageOfText(decoded.text, offset);
  return { content: { type: 'text', text: fenced(text) }, nextOffset };
}
