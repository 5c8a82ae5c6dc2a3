import type { IncomingMessage, ServerResponse } from 'node:http';
import path from 'node:path';
import * as z from 'zod';
import { formatEnvelopeName, parseEnvelopeName } from '../../envelope/name';
import { explain } from '../../system/errors';
import { upTo } from '../../system/limit';
import { tryLock } from '../../system/lock';
import type { DirectPeer, Home } from './home';
import { type Handlers, NAME_HEADER, PATHS } from './http';
import { STATUS } from './problems';
import { complete, fill, resumeAt, type Slot, slotFor } from './spool';

const CHECKS_PER_PATIENCE = 4;
/** An upload that brings less than this in the time allowed is cut. It can resume. */
const LEAST_BYTES = 16 * 1024;

const Count = z
  .string()
  .regex(/^\d{1,15}$/)
  .transform(Number);
const Announcement = z.object({ 'upload-length': Count, 'upload-tag': z.string().regex(/^[\w-]{1,64}$/) });
const Continuation = z.object({ 'upload-offset': Count, 'content-length': Count });

/** An envelope is a little larger than its files. */
const largestEnvelope = (unpackedBytes: number) => unpackedBytes * 1.01 + 2 ** 20;

const METHODS_WITH_BODY = ['PUT', 'PATCH'];

/** The uploads under way in this process, by slot. */
const running = new Map<string, { cut: () => void; ended: Promise<unknown> }>();

/** Takes a proven peer's uploads, whichever side opened the connection. */
export function receiver(home: Home, peer: DirectPeer, onArrival: () => void): NonNullable<Handlers['request']> {
  async function answer(request: IncomingMessage, response: ServerResponse): Promise<number> {
    const { method = '', url = '', headers } = request;
    const mayHaveBody = METHODS_WITH_BODY.includes(method);
    if (!mayHaveBody && (headers['transfer-encoding'] ?? headers['content-length'])) return STATUS.malformed;
    if (method === 'GET' && url === PATHS.ping) {
      response.setHeader(NAME_HEADER, home.name());
      return 204;
    }
    if (!url.startsWith(PATHS.envelopes) || (method !== 'HEAD' && !mayHaveBody)) return STATUS.unknown;

    const name = url.slice(PATHS.envelopes.length);
    const parts = parseEnvelopeName(name);
    const announced = Announcement.safeParse(headers).data;
    if (!parts || formatEnvelopeName(parts) !== name || !announced) return STATUS.malformed;
    // The intake leaves an envelope for another name alone, and in the spool nobody would ever find it.
    if (parts.recipient !== home.name()) return STATUS.misaddressed;
    const { 'upload-length': size, 'upload-tag': tag } = announced;
    if (size > largestEnvelope(home.maxUnpackedBytes())) return STATUS.tooLarge;

    const slot = slotFor(home.spoolDir(), peer.id, { name, size, tag });
    return aloneInSlot(home, slot, request, async () => {
      const offset = resumeAt(slot);
      if (method === 'HEAD') {
        response.setHeader('upload-offset', offset);
        return 204;
      }
      // The start of an envelope that is still being packed. Only a PUT, which knows the length, can complete it.
      if (method === 'PATCH') {
        if (offset !== 0) return STATUS.busy;
        const body = upTo(largestEnvelope(size), request, () => new Error('It went past the size that was announced'));
        await atPace(request, response, home.patienceMs, () => fill(slot, 0, body));
        return 204;
      }
      const rest = Continuation.safeParse(headers).data;
      if (!rest || rest['upload-offset'] + rest['content-length'] !== size) return STATUS.malformed;
      if (rest['upload-offset'] !== offset) return STATUS.busy;
      await atPace(request, response, home.patienceMs, () => fill(slot, offset, request));
      await complete(slot);
      onArrival();
      return 204;
    });
  }

  return async (request, response) => {
    const status = await answer(request, response).catch((error: unknown) => {
      const { code, message } = explain(error);
      home.log(`An upload from ${peer.name} stopped: ${message}`);
      return code === 'disk-full' ? STATUS.full : STATUS.failed;
    });
    // Closing is what stops a refused body.
    response.writeHead(status, status === 204 ? {} : { connection: 'close' }).end();
  };
}

/** The sender has given up on an earlier attempt that still runs here, so the new one takes over. */
async function aloneInSlot(home: Home, slot: Slot, request: IncomingMessage, work: () => Promise<number>) {
  const earlier = running.get(slot.id);
  earlier?.cut();
  await earlier?.ended;
  const release = tryLock(path.join(home.runDir, 'uploads', slot.id));
  if (!release) return STATUS.busy;
  const result = work().finally(() => {
    running.delete(slot.id);
    release();
  });
  running.set(slot.id, { cut: () => request.destroy(), ended: result.catch(() => undefined) });
  return result;
}

/**
 * Tells the sender that we are still at work, and cuts a body that only trickles.
 * Time is counted in checks and not by the clock, so that our own sleep or a busy thread is not blamed on it.
 */
async function atPace(request: IncomingMessage, response: ServerResponse, ms: number, work: () => Promise<void>) {
  const { socket } = request;
  let mark = socket.bytesRead;
  let checks = 0;
  const timer = setInterval(() => {
    if (request.complete || socket.bytesRead - mark >= LEAST_BYTES) {
      mark = socket.bytesRead;
      checks = 0;
    }
    if (++checks > CHECKS_PER_PATIENCE) request.destroy(new Error('It came too slowly'));
    else response.writeProcessing();
  }, ms / CHECKS_PER_PATIENCE);
  await work().finally(() => clearInterval(timer));
}
