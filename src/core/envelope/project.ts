import * as z from 'zod';

const Hash = z.string().regex(/^[0-9a-f]{64}$/, 'must be 64 hex digits in lower case');

export const MOST_PARENTS = 32;
export const MOST_ANCESTORS = 20_000;
export const MOST_LINKS = 20_000;

/** A state of a folder. Its ID is the hash of these two fields, so no version can be its own ancestor. */
export const Version = z.object({
  list: Hash.describe('The hash of its file list'),
  parents: z.array(Hash).max(MOST_PARENTS, `a version has at most ${MOST_PARENTS} parents`),
});
export type Version = z.infer<typeof Version>;

export const Link = z.object({ path: z.string(), target: z.string() });
export type Link = z.infer<typeof Link>;

/** The manifest's `project`: the version that a transfer of one folder carries. Its paths start inside the folder. */
export const Project = Version.extend({
  name: z.string().describe('The folder’s name, with which every other path in the manifest starts'),
  version: Hash,
  ancestors: z
    .array(Version)
    .max(MOST_ANCESTORS, `at most ${MOST_ANCESTORS} ancestors may be listed`)
    .describe('Back to those that the recipient is known to hold'),
  start: Hash.optional().describe('In a transfer of changes, the version that they are measured from'),
  isProject: z.boolean().describe('False for an ordinary folder, such as a camera’s'),
  links: z
    .array(Link)
    .max(MOST_LINKS, `at most ${MOST_LINKS} links may be listed`)
    .optional()
    .describe('With `start`, only those that are new or changed'),
  leftOut: z.array(z.string()).optional().describe('The files and folders that the version says nothing about'),
});
export type Project = z.infer<typeof Project>;
