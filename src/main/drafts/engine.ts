import type { Input, OperationName, Output } from '../../core/api';
import type { Transfer } from '../../core/store/transfer';
import type { Call } from '../../core/system/call';
import { hasCode, type Problem, problemOf } from '../../core/system/errors';
import { type Consent, CONSENTS, type Contents, type Draft, type Stayed } from './draft';

type Invoke = <N extends OperationName>(
  name: N,
  input: Input<N>,
  context?: Pick<Call, 'transferId' | 'transferIds'>,
) => Promise<Output<N>>;

type Preview = Output<'preview'>;

const LISTED = 20;
const SECRET = 'secret';

function parcelOf(draft: Draft) {
  const { items, note, includeSecrets, includeIgnored, followLinks, skipUnsendable, contents } = draft;
  const include = contents?.stayed.flatMap((group) => (group.consent && draft[group.consent] && group.include) || []);
  return {
    paths: items.map(({ path }) => path),
    note,
    include,
    includeSecrets,
    includeIgnored,
    followLinks,
    skipUnsendable,
  };
}

function consentFor({ includeIgnored, followLinks, include }: Preview['stayed']['groups'][number]['option'] = {}) {
  if (include) return include.includes('.git') ? 'includeGit' : 'includeExcluded';
  return includeIgnored ? 'includeIgnored' : followLinks && 'followLinks';
}

/** What stays, and what the person has said may go: the engine no longer lists that, and its switch must stay in view. */
function stayedOf(draft: Draft, { stayed, secrets }: Preview): Stayed[] {
  const isAllowed = ({ consent }: { consent?: Consent }) => !!consent && consent !== 'includeSecrets' && draft[consent];
  const allowed = draft.contents?.stayed.filter(isAllowed) ?? [];
  const staying = stayed.groups
    .filter(({ why }) => why !== SECRET && !allowed.some((group) => group.why === why))
    .map(({ why, count, paths, option }): Stayed => ({
      why,
      count,
      paths,
      consent: consentFor(option),
      include: option?.include,
    }));
  const paths = secrets.slice(0, LISTED).map(({ path }) => path);
  const secret: Stayed[] =
    paths.length > 0 ? [{ why: SECRET, count: secrets.length, paths, consent: 'includeSecrets' }] : [];
  const rank = ({ consent }: Stayed) => (consent ? CONSENTS.indexOf(consent) : CONSENTS.length);
  return [...secret, ...allowed, ...staying].sort((a, b) => rank(a) - rank(b));
}

function contentsOf(draft: Draft, found: Preview): Omit<Contents, 'isProject'> {
  const named = new Set(found.obstacles.flatMap(({ path, why }) => (why === SECRET ? path : [])));
  const obstacles = found.obstacles.filter(({ why }) => why && why !== SECRET);
  return {
    fileCount: found.fileCount,
    totalBytes: found.totalBytes,
    stayed: stayedOf(draft, found),
    secretItems: draft.items.flatMap(({ token, name }) =>
      named.has(name.replace(/\/$/, '').normalize()) ? token : [],
    ),
    obstacles: { count: obstacles.length, first: obstacles.slice(0, LISTED).map(({ path, why }) => ({ path, why })) },
    gitUnanswered: found.stayed.notices.some(({ code }) => code === 'git-unanswered'),
  };
}

/** How one of a draft's sends ended. */
export interface Ended {
  transfer?: Transfer;
  problem?: Problem;
}

/** A draft, in the terms of the engine's operations. */
export function draftEngine(call: Invoke) {
  /** Only one folder has changes, and they are counted for one peer. If they can't be found, it goes whole. */
  async function historyOf(draft: Draft): Promise<Pick<Contents, 'isProject' | 'changed'>> {
    const { paths, note, ...options } = parcelOf(draft);
    const [folder] = draft.items;
    const [peer] = draft.to;
    if (!folder?.name.endsWith('/') || !peer || paths.length > 1) return { isProject: false };
    const found = await call('changes', { ...options, dir: folder.path, to: `id:${peer}` }).catch(() => undefined);
    if (!found?.base || draft.to.length > 1) return { isProject: !!found?.isProject };
    return { isProject: found.isProject, changed: found.added.length + found.changed.length + found.removed.length };
  }

  /** What a reply answers may have been deleted since it was begun. It then goes to that peer by itself. */
  async function reply(parcel: Omit<Input<'send'>, 'to'>, id: string, { to, transferId }: Draft['sends'][number]) {
    try {
      return await call('reply', { ...parcel, id }, { transferId });
    } catch (error) {
      if (!hasCode(error, 'unknown-id')) throw error;
      return call('send', { ...parcel, to: `id:${to}` }, { transferId });
    }
  }

  return {
    async preview(draft: Draft): Promise<Pick<Draft, 'contents' | 'problem'>> {
      try {
        const to = draft.to[0] && `id:${draft.to[0]}`;
        const [found, history] = await Promise.all([call('preview', { ...parcelOf(draft), to }), historyOf(draft)]);
        // What stops the whole folder may not be among its changes.
        const isChanges = history.changed !== undefined && (draft.changes ?? history.isProject);
        const isExcused = isChanges && found.obstacles.length === 0;
        return {
          contents: { ...contentsOf(draft, found), ...history },
          problem: isExcused ? undefined : found.problem,
        };
      } catch (error) {
        return { contents: undefined, problem: problemOf(error) };
      }
    },

    /** Gives how each of `draft.sends` ended, in their order. */
    async send(draft: Draft): Promise<Ended[]> {
      const asChanges = draft.changes ?? (draft.contents ?? (await historyOf(draft))).isProject;
      const parcel = { ...parcelOf(draft), changes: asChanges && ('auto' as const) };
      const [only] = draft.sends;
      if (draft.replyTo && only) return [{ transfer: await reply(parcel, draft.replyTo, only) }];
      const to = draft.sends.map((each) => `id:${each.to}`);
      const transferIds = draft.sends.map(({ transferId }) => transferId);
      const { results } = await call('sendToEach', { ...parcel, to }, { transferIds });
      return results.map((result) => ('sent' in result ? { transfer: result.sent } : { problem: result.problem }));
    },

    /** The transfer, if it got as far as the outbox. */
    find: (transferId: string) => call('show', { id: transferId }).catch(() => undefined),
  };
}

export type DraftEngine = ReturnType<typeof draftEngine>;
