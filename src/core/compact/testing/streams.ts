import { createCipheriv, createHash, type KeyObject } from 'node:crypto';
import { brotliCompressSync, constants } from 'node:zlib';
import { LITERAL, MARK, signTrailer, type Trailer } from '../format';

const sha256Of = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');

/** Bytes that nothing compresses, the same for the same seed. */
export function noise(bytes: number, seed: string | number = 0): Buffer {
  const key = createHash('sha256').update(String(seed)).digest();
  return createCipheriv('aes-256-ctr', key, Buffer.alloc(16)).update(Buffer.alloc(bytes));
}

/** Lines that compress to about half, the same for the same seed. */
export const prose = (bytes: number, seed: string | number = 0) =>
  Buffer.from(noise(bytes, seed).toString('hex').replace(/.{63}/g, '$&\n')).subarray(0, bytes);

function stepOf(from: number, length: number): Buffer {
  const step = Buffer.from([from, 0, 0, 0, 0]);
  step.writeUInt32LE(length, 1);
  return step;
}

export const literalStep = (bytes: Buffer, length = bytes.length) => Buffer.concat([stepOf(LITERAL, length), bytes]);

export function referenceStep(reference: number, offset: number, length: number): Buffer {
  const place = Buffer.alloc(6);
  place.writeUIntLE(offset, 0, 6);
  return Buffer.concat([stepOf(reference + 1, length), place]);
}

export const compressSteps = (...steps: Buffer[]) =>
  brotliCompressSync(Buffer.concat(steps), { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } });

/** Builds a well-signed stream without the encoder, so that what it holds and what it states can be anything. */
export function buildStream(
  compressed: Buffer,
  { envelope, key, ...stated }: { envelope: Buffer; key: KeyObject; transferId: string } & Partial<Trailer>,
): Buffer {
  const body = Buffer.concat([MARK, compressed]);
  const facts = { sha256: sha256Of(body), envelopeSha256: sha256Of(envelope), envelopeBytes: envelope.length };
  return Buffer.concat([body, signTrailer({ ...facts, references: [], ...stated }, key)]);
}
