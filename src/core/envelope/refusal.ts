import * as z from 'zod';
import { Reason } from '../system/reasons';
import { printableLine } from '../text/printable';

/** Why an envelope was not admitted. `detail` is a sentence; `path` names the file at fault, if one is. */
export const Refusal = z.object({
  reason: Reason,
  detail: z.string(),
  path: z.string().optional(),
  expected: z.string().optional(),
  actual: z.string().optional(),
  limit: z.string().optional().describe('Which limit it is past'),
});
export type Refusal = z.infer<typeof Refusal>;

/** `proven` only when the peer's pinned key signed the manifest. A plain file's sender is `unknown`. */
export const Identity = z.enum(['claimed', 'proven', 'unknown']);
export type Identity = z.infer<typeof Identity>;

/** How a check stops the verifier. Callers get the refusal as a value. */
export class Refused extends Error {
  constructor(readonly refusal: Refusal) {
    super(refusal.detail);
  }
}

/** The refusal that a check throws, as a value. */
export function refusalOf(check: () => void): Refusal | undefined {
  try {
    check();
    return undefined;
  } catch (error) {
    if (error instanceof Refused) return error.refusal;
    throw error;
  }
}

type Facts = Partial<Record<'path' | 'expected' | 'actual' | 'limit', string | number>>;

/** Facts often come from the envelope, so they are cut short and made safe to show. */
function shown(fact: string | number): string {
  const text = String(fact);
  return printableLine(text.length > 200 ? `${text.slice(0, 100)}…${text.slice(-99)}` : text).replace(
    /\p{Cs}/gu,
    '\ufffd',
  );
}

export const quoted = (text: string) => `"${shown(text)}"`;

export function failCheck(reason: Reason, detail: string, facts: Facts = {}): never {
  const entries = Object.entries(facts).map(([key, fact]) => [key, shown(fact)] as const);
  throw new Refused({ reason, detail, ...Object.fromEntries(entries) });
}

/** What to do instead, where a ZIP tool's habit is the cause and sending again would change nothing. */
export const ZIP_BY_HAND =
  'Use `waybill pack`, or in the folder that holds both run `zip -r NAME.zip manifest.json payload -x "*.DS_Store"` (on Windows, `tar -a -cf NAME.zip manifest.json payload`).';

/** Refuses an envelope whose ZIP records are wrong; `fault` completes the sentence. */
export function malformed(fault: string, facts?: Facts): never {
  failCheck('malformed-zip', `The envelope is damaged: ${fault}. Ask the sender to send it again.`, facts);
}

const MiB = 2 ** 20;

/** The most that an envelope may hold of each thing, and what to do about more. */
export const LIMITS = {
  files: { most: 100_000, of: 'files', fix: 'Send them in several transfers, or as one archive.' },
  folders: { most: 200_000, of: 'folders', fix: 'Send them in several transfers, or as one archive.' },
  entries: { most: 300_002, of: 'ZIP entries', fix: 'Send the files in several transfers.' },
  directory: { most: 64 * MiB, of: 'bytes of ZIP directory', fix: 'Send the files in several transfers.' },
  manifest: { most: 32 * MiB, of: 'bytes of manifest', fix: 'Send the files in several transfers.' },
  values: { most: 1_500_000, of: 'keys and values in its manifest', fix: 'Send a simpler manifest.' },
  depth: { most: 100, of: 'levels of nesting in its manifest', fix: 'Send a simpler manifest.' },
  note: { most: 64 * 1024, of: 'bytes of note', fix: 'Send the text as a file.' },
  path: { most: 1024, of: 'bytes in a path', fix: 'Shorten it, or send its folder as an archive.' },
  part: { most: 255, of: 'bytes in one name', fix: 'Shorten it.' },
};

export function checkLimit(limit: keyof typeof LIMITS, actual: number, path?: string): void {
  const { most, of, fix } = LIMITS[limit];
  if (actual <= most) return;
  const where = path ? `, and ${quoted(path)} has ${actual}` : '';
  failCheck('too-large', `A transfer may have at most ${most.toLocaleString('en')} ${of}${where}. ${fix}`, {
    ...(path && { path }),
    expected: `at most ${most}`,
    actual,
    limit,
  });
}
