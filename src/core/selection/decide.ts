/** Why a path stays, as a manifest's `omitted` words it. */
export const WHY = {
  secret: 'secret',
  git: "Git's own data",
  litter: 'system file',
  swap: 'swap or lock file',
  excluded: 'excluded',
  ignored: 'ignored by Git',
  ignoredBefore: 'ignored by Git before',
  link: 'symbolic link',
} as const;
export type Why = (typeof WHY)[keyof typeof WHY];

/** What is known of one path inside a folder. The facts that take reading a file are functions. */
export interface Facts {
  /** It is a `.git` folder or pointer file, and not a folder that `--include .git` asks for. */
  isGitData: boolean;
  litter?: typeof WHY.litter | typeof WHY.swap;
  /** An exclude matches it: one of this send's, or one that the folder remembers. */
  isExcluded: boolean;
  isSecret: () => boolean;
  isIncluded: boolean;
  isTracked: boolean;
  /** It is unchanged since it came from the peer that it would go to. */
  isFromPeer: () => boolean;
  ignored?: typeof WHY.ignored | typeof WHY.ignoredBefore;
}

/** What the person has allowed for this one send. */
export interface Consent {
  secrets: boolean;
  ignored: boolean;
}

/**
 * Why a path stays, or undefined if it goes. The first row that fits decides. The rows that no consent lifts come
 * before secrets, so that the reason given is the one that has to be dealt with.
 */
export function whyItStays(path: Facts, consent: Consent): Why | undefined {
  if (path.isGitData) return WHY.git;
  if (path.litter) return path.litter;
  if (path.isExcluded) return WHY.excluded;
  if (path.isSecret()) return consent.secrets ? undefined : WHY.secret;
  if (path.isIncluded || path.isTracked) return undefined;
  if (path.ignored && !consent.ignored && !path.isFromPeer()) return path.ignored;
  return undefined;
}

const SYSTEM_LITTER =
  /^(\.DS_Store|Icon\r|\._.+|\.localized|\.Spotlight-V100|\.Trashes|\.fseventsd|Thumbs\.db|[Dd]esktop\.ini|\$RECYCLE\.BIN|\.cc-writes)$/;

/** Vim, Emacs, Kate, Microsoft Office, LibreOffice, and what NFS and FUSE keep of an open file that was deleted. */
const SWAP_OR_LOCK =
  /^((\..+)?\.sw[g-p]|\.#.+|#.+#|\..+\.kate-swp|~\$.+\.(doc|dot|xls|ppt|vsd|rtf|csv)\w?|\.~lock\..+#|\.(nfs|fuse_hidden)[0-9a-f]{8,})$/;

/** Inside `.git`, a lock file would stop Git in the copy. Elsewhere `.lock` names a package manager's list. */
export function litterKind(name: string, isInGit: boolean): Facts['litter'] {
  if (SYSTEM_LITTER.test(name)) return WHY.litter;
  return SWAP_OR_LOCK.test(name) || (isInGit && name.endsWith('.lock')) ? WHY.swap : undefined;
}

export const isGitName = (name: string) => name.length === 4 && name.toLowerCase() === '.git';
