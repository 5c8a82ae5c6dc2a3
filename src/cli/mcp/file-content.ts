import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { ContentBlock } from '@modelcontextprotocol/server';
import { misuse } from '../../core/system/errors';
import { printable } from '../../core/text/printable';

/** Codex cuts the middle out of a result past 10,000 bytes, unless it knows that the model takes more. */
export const PAGE_BYTES = 8_000;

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

const bytesOf = (file: string, start: number, length: number) =>
  buffer(createReadStream(file, { start, end: start + length - 1 }));

/** Holds back a character that the page cuts in two. Undefined if the bytes aren't text. */
function decode(page: Buffer, more: boolean): string | undefined {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(page, { stream: more });
  } catch {
    return undefined;
  }
}

/** The sender can't know the mark, so nothing in the text can pass for its end. */
function fenced(text: string): string {
  const mark = `untrusted-${randomUUID().slice(0, 8)}`;
  return `<${mark}>\n${printable(text.replace(/^\uFEFF/, ''))}\n</${mark}>`;
}

/** A whole image, or one page of text from a byte offset. */
export async function fileContent(file: string, size: number, offset: number): Promise<FileContent> {
  const opening = (await bytesOf(file, 0, 12)).toString('hex');
  const [mimeType] = IMAGES.find(([, signature]) => signature.test(opening)) ?? [];
  if (mimeType && size > MAX_IMAGE_BYTES) return { notShown: 'The image is too large to show here.' };
  if (mimeType) return { content: { type: 'image', mimeType, data: await readFile(file, 'base64') } };

  if (offset > size)
    throw misuse('bad-offset', `The offset ${offset} is past the file’s ${size} bytes.`, {
      fix: 'Start at 0, and follow `nextOffset`.',
    });
  const page = await bytesOf(file, offset, PAGE_BYTES);
  const more = offset + page.length < size;
  const text = page.includes(0) ? undefined : decode(page, more);
  if (text === undefined) return { notShown: `It is not an image, nor UTF-8 text from byte ${offset} on.` };
  return {
    content: { type: 'text', text: fenced(text) },
    nextOffset: more ? offset + Buffer.byteLength(text) : undefined,
  };
}
