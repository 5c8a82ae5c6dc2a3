import * as z from 'zod';
import type { Omitted } from '../envelope/manifest';
import { type Call, isByPerson } from '../system/call';
import { printableLine } from '../text/printable';
import { WHY } from './decide';

/** Why a path that an apply did not write is in `omitted`. */
export const WHY_SKIPPED = 'held by an apply, until one writes it';

const Notice = z.object({
  code: z.enum(['git-unanswered', 'git-history']),
  path: z.string(),
  message: z.string(),
});
type Notice = z.infer<typeof Notice>;

/** What the sender learned while choosing files, beyond what the manifest tells the peer. */
export interface Remarks {
  /** The paths in `omitted` that are folders. */
  folders: string[];
  /** The remembered excludes that kept something back. */
  excludes: string[];
  notices: Notice[];
  sameAsLastTime: boolean;
}

export const noRemarks = (): Remarks => ({ folders: [], excludes: [], notices: [], sameAsLastTime: false });

const NOTICES = {
  'git-unanswered': (path: string) =>
    `Git could not say what it tracks in ${path}, so every file there that an ignore rule matches stayed.`,
  'git-history': (path: string) =>
    `${path} holds all that was ever committed, including any secret that was removed since.`,
};

export const noticeOf = (code: Notice['code'], path: string): Notice => ({
  code,
  path: printableLine(path),
  message: NOTICES[code](printableLine(path)),
});

const Group = z.object({
  why: z.string().describe('As in `omitted`'),
  count: z.number(),
  paths: z.array(z.string()).describe('The first few. A folder ends in a slash, and stands for all that is in it'),
  option: z
    .object({
      includeSecrets: z.literal(true),
      includeIgnored: z.literal(true),
      followLinks: z.literal(true),
      include: z.array(z.string()),
    })
    .partial()
    .optional()
    .describe('What to add to the input to send them, if anything can'),
  howToSend: z.string().optional(),
});
type Group = z.infer<typeof Group>;

/** What a send left out, why, and how to send it. */
export const Stayed = z.object({
  groups: z.array(Group).describe('One for each reason, the gravest first'),
  sameAsLastTime: z.boolean().describe('The last send of these folders to this peer left out the same'),
  notices: z.array(Notice),
});
export type Stayed = z.infer<typeof Stayed>;

const PATHS_IN_A_GROUP = 20;
const PATHS_IN_BRIEF = 4;

export const isLitter = ({ why }: { why: string }) => why === WHY.litter || why === WHY.swap;

const rankOf = (group: Group) => (group.why === WHY.secret ? 0 : isLitter(group) ? 3 : group.why === WHY.git ? 2 : 1);

const flags = (globs: string[]) =>
  globs.map((glob) => `--include ${/^[\w./-]+$/.test(glob) ? glob : `"${glob}"`}`).join(' ');

type Remedy = Pick<Group, 'option' | 'howToSend'>;

function remedyForPerson(why: string, hasFolder: boolean, { excludes }: Remarks): Remedy {
  switch (why) {
    case WHY.secret:
      return { option: { includeSecrets: true }, howToSend: 'Secrets stay here unless you add `--include-secrets`.' };
    case WHY.ignored:
    case WHY.ignoredBefore:
      return {
        option: { includeIgnored: true },
        howToSend: '`--include GLOB` sends what it matches from now on, and `--no-gitignore` all of it this once.',
      };
    case WHY.excluded:
      if (excludes.length === 0) return {};
      return {
        option: { include: excludes },
        howToSend: `An earlier send excluded it. \`${flags(excludes)}\` lifts that.`,
      };
    case WHY.git:
      if (!hasFolder) return {};
      return {
        option: { include: ['.git'] },
        howToSend: '`--include .git` sends it, with all that was ever committed.',
      };
    case WHY.link:
      return { option: { followLinks: true }, howToSend: '`--follow-links` sends what a link points at.' };
    case WHY_SKIPPED:
      return {
        howToSend:
          'Run `waybill apply` again on the transfer that brought it. `--keep-mine` keeps yours, to go next time.',
      };
    default:
      return {};
  }
}

function remedyForAgent(why: string, hasFolder: boolean, remarks: Remarks): Remedy {
  if (why === WHY.link)
    return { option: { followLinks: true }, howToSend: '`followLinks` sends what a link points at.' };
  const { option } = remedyForPerson(why, hasFolder, remarks);
  if (!option) return {};
  const flag = option.include ? flags(option.include) : option.includeSecrets ? '--include-secrets' : '--no-gitignore';
  const byUser = `in a terminal, with \`waybill send ${flag}\``;
  return why === WHY.secret || why === WHY.git
    ? { howToSend: `Only the user can send it, ${byUser}.` }
    : { howToSend: `If the user asks for such a file, name it in \`paths\`. The user can send them all ${byUser}.` };
}

export function describeStayed(omitted: Omitted[], remarks: Remarks = noRemarks(), call: Call = {}): Stayed {
  const folders = new Set(remarks.folders);
  const byReason = new Map<string, string[]>();
  for (const { path, why } of omitted) {
    const paths = byReason.get(why) ?? [];
    byReason.set(why, paths);
    paths.push(folders.has(path) ? `${path}/` : path);
  }
  const remedy = isByPerson(call) ? remedyForPerson : remedyForAgent;
  const groups = [...byReason].map(([why, paths]) => ({
    why,
    count: paths.length,
    paths: paths.slice(0, PATHS_IN_A_GROUP),
    ...remedy(
      why,
      paths.some((path) => path.endsWith('/')),
      remarks,
    ),
  }));
  const { notices, sameAsLastTime } = remarks;
  return { groups: groups.sort((a, b) => rankOf(a) - rankOf(b)), sameAsLastTime, notices };
}

/** The first paths of these groups, on one line. */
export function stayedInBrief(groups: Group[]): string {
  const named = groups.flatMap(({ paths, why }) => paths.map((path) => `${path} (${why})`)).slice(0, PATHS_IN_BRIEF);
  const more = groups.reduce((sum, { count }) => sum + count, 0) - named.length;
  return named.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function stayedInFull(groups: Group[]): string[] {
  const width = Math.max(...groups.flatMap(({ paths }) => paths.map(({ length }) => length)));
  return groups.flatMap(({ why, count, paths, howToSend }, index) => [
    ...paths.map((path) => `  ${path.padEnd(width)}  ${why}`),
    ...(count > paths.length ? [`  and ${count - paths.length} more`] : []),
    ...(howToSend && howToSend !== groups[index + 1]?.howToSend ? [`    ${howToSend}`] : []),
  ]);
}

/** What the rules keep back is on one line if it is the same as last time. What went wrong is always given in full. */
export function stayedLines({ groups, sameAsLastTime, notices }: Stayed): string[] {
  const usual = groups.filter(({ why }) => sameAsLastTime && Object.values<string>(WHY).includes(why));
  const news = groups.filter((group) => !usual.includes(group));
  return [
    ...(usual.length > 0
      ? [`Left out, as last time: ${stayedInBrief(usual)}. \`send --dry-run\` says how to send them.`]
      : []),
    ...(news.length > 0 ? ['Left out:', ...stayedInFull(news)] : []),
    ...notices.map(({ message }) => message),
  ];
}
