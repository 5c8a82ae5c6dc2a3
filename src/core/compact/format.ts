import { createHash, type KeyObject, sign } from 'node:crypto';
import * as z from 'zod';
import { TransferId } from '../envelope/name';
import { Refused } from '../envelope/refusal';
import { isSignedBy, publicKeyOf } from '../envelope/signature';
import { type Source, withSource } from '../envelope/zip/read';
import { parseLines } from '../system/json';
import { pacer } from '../system/pace';

/*
 * A compact stream carries one envelope over the wire, and is expanded back into that very ZIP:
 *
 *     MARK | steps, as one Brotli stream | trailer, as JSON | its signature | the JSON's length, 4 bytes | MARK
 *
 * A step is a byte that says where from, and a length of 4 bytes. From 0, that many literal bytes follow. From n, an
 * offset of 6 bytes follows, into the nth envelope of the trailer's `references`. Numbers are little-endian.
 */

export const MARK = Buffer.from('\x89WBZ1\r\n\x1a', 'latin1');

export const LITERAL = 0;
export const LITERAL_STEP_BYTES = 5;
export const REFERENCE_STEP_BYTES = 11;
export const MOST_REFERENCES = 255;

/** How many steps may give an envelope's first `bytes`. A step costs far more to run than a byte, and compresses to nothing. */
export const mostSteps = (bytes: number) => 2 ** 18 + bytes / 1024;

const SIGNATURE_BYTES = 64;
const END_BYTES = SIGNATURE_BYTES + 4 + MARK.length;
const MOST_TRAILER_BYTES = 32 * 1024;

const Sha256 = z.string().regex(/^[0-9a-f]{64}$/);

const Trailer = z.object({
  transferId: TransferId,
  /** Of the stream, up to the trailer. */
  sha256: Sha256,
  envelopeSha256: Sha256,
  envelopeBytes: z.int().nonnegative(),
  references: z.array(TransferId).max(MOST_REFERENCES),
  /** The signer's, in base64. */
  publicKey: z.string(),
});
export type Trailer = z.infer<typeof Trailer>;

/** The prefix keeps a trailer from passing for anything else that the key signs. */
const signedBytes = (json: Buffer) => Buffer.concat([Buffer.from('waybill-compact/1\n'), json]);

/** All that follows the steps. */
export function signTrailer(trailer: Omit<Trailer, 'publicKey'>, key: KeyObject): Buffer {
  const json = Buffer.from(JSON.stringify({ ...trailer, publicKey: publicKeyOf(key) }));
  const length = Buffer.alloc(4);
  length.writeUInt32LE(json.length);
  return Buffer.concat([json, sign(null, signedBytes(json), key), length, MARK]);
}

/** `fault` completes the sentence. */
export const damaged = (fault: string) =>
  new Refused({ reason: 'malformed-zip', detail: `The upload is damaged: ${fault}. Ask the sender to send it again.` });

const hasMarkAt = (source: Source, position: number) =>
  position >= 0 && source.view(position, MARK.length).equals(MARK);

const endsInTrailer = (source: Source) =>
  source.size >= MARK.length + END_BYTES && hasMarkAt(source, source.size - MARK.length);

export const startsAsStream = (file: string) => withSource(file, (source) => hasMarkAt(source, 0));

/** False for a stream that is cut short, or still being written. */
export const hasTrailer = (file: string) => withSource(file, endsInTrailer);

/** A stream whose bytes are the ones that `trailer.publicKey` signed. Whose key that is, the caller must decide. */
export interface CheckedStream {
  file: string;
  trailer: Trailer;
  /** Where the steps end. */
  trailerStart: number;
}

/** Checks a stream's signature and hash, decompressing nothing. Throws {@link Refused} if either is wrong. */
export function checkStream(file: string, signal?: AbortSignal): Promise<CheckedStream> {
  return withSource(file, async (source) => {
    if (!hasMarkAt(source, 0)) throw damaged('it does not start as a compact stream does');
    if (!endsInTrailer(source)) throw damaged('it is cut short');
    const end = Buffer.from(source.view(source.size - END_BYTES, END_BYTES));
    const length = end.readUInt32LE(SIGNATURE_BYTES);
    const trailerStart = source.size - END_BYTES - length;
    if (length > MOST_TRAILER_BYTES || trailerStart < MARK.length) throw damaged('its trailer has a wrong length');

    const json = source.view(trailerStart, length);
    const [trailer] = parseLines(json.toString(), Trailer);
    if (!trailer) throw damaged('its trailer cannot be read');
    if (!isSignedBy(Buffer.from(trailer.publicKey, 'base64'), signedBytes(json), end.subarray(0, SIGNATURE_BYTES)))
      throw damaged('its signature does not match its trailer');

    const hash = createHash('sha256');
    const pause = pacer(signal);
    for (const bytes of source.views(0, trailerStart)) {
      hash.update(bytes);
      await pause();
    }
    if (hash.digest('hex') !== trailer.sha256) throw damaged('it does not have the hash that its trailer states');
    return { file, trailer, trailerStart };
  });
}
