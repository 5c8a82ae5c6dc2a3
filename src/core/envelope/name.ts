import * as z from 'zod';

const PART = '(?!to(?![a-z0-9]))[a-z0-9]+';
const NAME = `${PART}(?:-${PART})*`;
const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
/** What Tailscale, browsers and file managers add to a copy: ` (1)`, ` 2`, ` copy`, ` - Copy (2)`, ` - 복사본`. */
const COPY_SUFFIX = '(?: ?\\([\\p{L}\\d ]+\\)| \\d+| copy| - \\p{L}+)*';
const FILE_NAME = new RegExp(
  `^(${NAME})-to-(${NAME})--(${UUID})(?:${COPY_SUFFIX}\\.zip|\\.([0-9a-f]{8})${COPY_SUFFIX}\\.wbz)$`,
  'u',
);

/** What a side is called: `codex`, `hermes`, `macbook-pro`. */
export const Name = z
  .string()
  .max(63)
  .regex(new RegExp(`^${NAME}$`), 'must be lower-case letters and digits joined by hyphens, with no part called "to"');

export const TransferId = z.string().regex(new RegExp(`^${UUID}$`), 'must be a lower-case UUID');

/** What an envelope's file name says. It alone decides whether a file is an envelope, and for whom. */
export interface EnvelopeName {
  sender: string;
  recipient: string;
  transferId: string;
  /** The tag of a compact stream, which travels in an envelope's place: `…--ID.TAG.wbz`. */
  stream?: string;
}

export function parseEnvelopeName(fileName: string): EnvelopeName | undefined {
  const [, sender, recipient, transferId, stream] = FILE_NAME.exec(fileName) ?? [];
  if (!sender || !recipient || !transferId || sender.length > 63 || recipient.length > 63) return undefined;
  return { sender, recipient, transferId, ...(stream && { stream }) };
}

export function formatEnvelopeName({ sender, recipient, transferId, stream }: EnvelopeName): string {
  return `${sender}-to-${recipient}--${transferId}.${stream ? `${stream}.wbz` : 'zip'}`;
}
