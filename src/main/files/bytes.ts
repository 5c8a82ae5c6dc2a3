import { Readable } from 'node:stream';
import fs from 'original-fs';
import type { Input } from '../../core/api';
import { call } from '../worker/owner';

/** A received file as it is on disk now. The window checks what it got against the manifest before drawing any of it. */
export async function fileResponse(which: Input<'place'>): Promise<Response> {
  const { file, entry } = await call('place', which);
  const stats = await fs.promises.lstat(file);
  if (!stats.isFile() || stats.size !== entry?.size) return new Response(null, { status: 404 });
  return new Response(Readable.toWeb(fs.createReadStream(file, { highWaterMark: 2 ** 20 })) as ReadableStream, {
    headers: {
      'Content-Type': 'application/octet-stream',
      'X-Content-Type-Options': 'nosniff',
      'Cache-Control': 'no-store',
    },
  });
}
