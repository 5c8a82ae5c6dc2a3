import { hash } from 'node:crypto';
import * as z from 'zod';
import type { Engine } from '../engine';
import { type Call, isByPerson } from '../system/call';
import { obstructOpenDatabases } from './databases';
import { guardFor } from './guard';
import type { NamedFolder, SelectionRules } from './named-folder';
import { nameRoots } from './roots';
import { isLitter, noRemarks } from './stayed';
import type { Survey, WalkOptions } from './walk';

export type { Survey };

const Globs = z.array(z.string().min(1));

/** Which files of the given paths go, and under what names. */
export const Selection = z.strictObject({
  paths: z.array(z.string().min(1)).default([]).describe('Files and folders'),
  exclude: Globs.default([]).describe('Globs to leave out of folders. Each folder remembers them for later sends'),
  include: Globs.optional().describe(
    'Globs to send though Git ignores them, remembered for this peer; or `.git`, this once. Only a person may decide this',
  ),
  gitignore: z
    .boolean()
    .default(false)
    .describe('Also count Git’s rules from above a folder, and the global ones, where Git tracks nothing in it'),
  includeIgnored: z.boolean().optional().describe('Send what Git ignores too. Only a person may decide this'),
  includeSecrets: z
    .boolean()
    .optional()
    .describe('Send keys, logins and .env files too. Only a person may decide this'),
  skipUnsendable: z.boolean().optional().describe('Send the rest, and list what cannot be sent in `omitted`'),
  followLinks: z.boolean().optional().describe('Send what the links inside folders point at'),
  relativeTo: z.string().min(1).optional().describe('Name each path from this folder, not by its last part'),
});
export type Selection = z.infer<typeof Selection>;

/** What the engine knows of a send, beside what was asked for. Paths are from inside the one folder that is sent. */
export interface Scope
  extends
    Pick<WalkOptions, 'keepLinks' | 'within' | 'shallow' | 'unlimited'>,
    Pick<SelectionRules, 'fromPeer' | 'isKnown' | 'hashAt'> {
  /** The peer that it goes to, whose includes the folder remembers. */
  peerId?: string;
  /** Stands in for Git's index, in a folder where Git must not be run. */
  tracked?: ReadonlySet<string>;
}

/** Only a person can widen what goes. What they included before counts for their rules too, but never for an agent. */
export async function policyFor(engine: Engine, selection: Selection, call: Call, scope: Scope) {
  const byPerson = isByPerson(call);
  const guard = await guardFor(engine, selection.includeSecrets, call);
  return {
    store: engine.store(),
    guard,
    git: { env: engine.env, outerRules: selection.gitignore, tracked: scope.tracked },
    consent: { secrets: guard.allowsSecrets, ignored: byPerson && selection.includeIgnored === true },
    exclude: selection.exclude,
    include: byPerson ? (selection.include ?? []) : [],
    includesOf: call.caller === 'agent' ? undefined : scope.peerId,
    fromPeer: scope.fromPeer,
    isKnown: scope.isKnown,
    hashAt: scope.hashAt,
  } satisfies SelectionRules;
}

const nothing = (): Survey => ({
  files: [],
  folders: [],
  links: [],
  omitted: [],
  secrets: [],
  obstacles: [],
  pipes: [],
  remarks: noRemarks(),
  omittedSources: new Map(),
});

/** A survey, and the step that has each folder remember what it kept back, for when the send goes ahead. */
export async function surveyToRemember(engine: Engine, selection: Selection, call: Call, scope: Scope) {
  const found = nothing();
  if (selection.paths.length === 0) return { found, remember: () => Promise.resolve() };
  const roots = nameRoots(selection.paths, selection.relativeTo);
  // Loaded on use, with the libraries for globs and ignore files.
  const { Walk } = await import('./walk');
  const { followLinks } = selection;
  const options = { ...scope, followLinks, pipes: call.pipes, mayNameInGit: isByPerson(call), signal: call.signal };
  const walk = new Walk(found, await policyFor(engine, selection, call, scope), options);
  await walk.addRoots(roots);
  const named = new Set(roots.map(({ source }) => source));
  obstructOpenDatabases(found, ({ source, path }) => (scope.within ? !path.includes('/') : named.has(source)));

  const { peerId } = scope;
  const sends = walk.namedFolders.map((folder) => ({ folder, omitted: hashOfOmitted(found, folder) }));
  const isAsLastTime = ({ folder, omitted }: (typeof sends)[number]) => folder.lastOmitted(peerId ?? '') === omitted;
  found.remarks.sameAsLastTime = sends.length === roots.length && sends.every(isAsLastTime);
  async function remember() {
    for (const { folder, omitted } of sends)
      await folder.remember(peerId === undefined ? undefined : { peerId, omitted });
  }
  return { found, remember };
}

/** What these paths hold. It lists obstacles, refuses nothing over them, and changes nothing. */
export async function survey(engine: Engine, selection: Selection, call: Call, scope: Scope = {}): Promise<Survey> {
  return (await surveyToRemember(engine, selection, call, scope)).found;
}

/** Litter comes and goes, and is no news. */
function hashOfOmitted({ omitted, obstacles }: Survey, { item }: NamedFolder): string {
  const prefix = item.path && `${item.path}/`;
  const lines = [...omitted.filter((one) => !isLitter(one)), ...obstacles]
    .filter(({ path }) => path.startsWith(prefix))
    .map(({ path, why = '' }) => `${path.slice(prefix.length)}\0${why}`);
  return hash('sha256', lines.join('\n')).slice(0, 20);
}
