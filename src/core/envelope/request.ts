import * as z from 'zod';

/* The manifest's fields for getting files: `request` on the transfer that asks, and `answer` on its reply. */

/** How many entries one answer lists. */
export const ENTRIES_A_PAGE = 1000;

/** It comes from the peer, and people paste it into a shell. */
const Cursor = z.string().regex(/^[\w-]{1,2048}$/, 'must be the `next` of a listing');

export const FileRequest = z.object({
  path: z.string().max(4096).describe('A share’s name and the path inside it, joined by /. Empty for all the shares'),
  list: z.boolean().optional().describe('Asks for a listing and no files'),
  cursor: Cursor.optional().describe('The `next` of the page before'),
});
export type FileRequest = z.infer<typeof FileRequest>;

export const SharedEntry = z.object({
  name: z.string(),
  type: z.enum(['file', 'folder']),
  size: z.int().nonnegative().describe('0 for a folder'),
  modifiedAt: z.iso.datetime().optional(),
});
export type SharedEntry = z.infer<typeof SharedEntry>;

export const SharedListing = z.object({
  entries: z.array(SharedEntry).max(ENTRIES_A_PAGE),
  next: Cursor.optional().describe('There is another page: give this as `cursor`'),
  leftOut: z.int().nonnegative().describe('How many files and folders there are not shared'),
});
export type SharedListing = z.infer<typeof SharedListing>;

export const FileAnswer = SharedListing.partial({ entries: true }).extend({ path: FileRequest.shape.path });
export type FileAnswer = z.infer<typeof FileAnswer>;

interface Carrier {
  request?: FileRequest;
  answer?: FileAnswer;
  note?: string;
  files: unknown[];
  folders?: string[];
}

const carriesNothing = ({ note, files, folders = [] }: Carrier) => !note && files.length + folders.length === 0;

/** A request is handled unseen, so one that carries a note or files is an ordinary transfer and asks for nothing. */
export const requestIn = (manifest?: Carrier) => (manifest && carriesNothing(manifest) ? manifest.request : undefined);

export const isListing = (manifest: Carrier) => carriesNothing(manifest) && manifest.answer?.entries !== undefined;
