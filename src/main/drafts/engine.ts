import type { Input, OperationName, Output } from '../../core/api';
import type { Transfer } from '../../core/store/transfer';
import type { Call } from '../../core/system/call';
import { type Problem, problemOf } from '../../core/system/errors';
import { goesAsChanges, wantsChanges } from '../../shared/drafts';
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
  /** Only one folder has changes. For a peer for whom they can't be found, it goes whole. */
  async function historyOf(draft: Draft): Promise<Pick<Contents, 'isProject' | 'changed' | 'isWholeForSome'>> {
    const { paths, note, ...options } = parcelOf(draft);
    const [folder] = draft.items;
    if (!folder?.name.endsWith('/') || paths.length > 1) return { isProject: false };
    const found = await Promise.all(
      draft.to.map((peer) =>
        call('changes', { ...options, dir: folder.path, to: `id:${peer}` }).catch(() => undefined),
      ),
    );
    const isProject = found.some((each) => each?.isProject);
    const counts = found.flatMap((each) =>
      each?.base ? each.added.length + each.changed.length + each.removed.length : [],
    );
    if (counts.length === 0) return { isProject };
    return { isProject, changed: Math.max(...counts), isWholeForSome: counts.length < found.length };
  }

  /** What a reply answers may have been deleted or quarantined since. It then answers the newest that is left. */
  async function toAnswer({ replyTo, conversation, to: [peerId] }: Draft): Promise<string | undefined> {
    if (!replyTo) return undefined;
    const inConversation = conversation && peerId ? { peerId, conversation } : undefined;
    const { refs } = await call('wholeCards', { refs: [replyTo], inConversation });
    return refs.includes(replyTo) ? replyTo : refs[0];
  }

  return {
    toAnswer,

    async preview(draft: Draft): Promise<Pick<Draft, 'contents' | 'problem'>> {
      try {
        const to = draft.to[0] && `id:${draft.to[0]}`;
        const [found, history] = await Promise.all([call('preview', { ...parcelOf(draft), to }), historyOf(draft)]);
        // What stops the whole folder may not be among its changes.
        const isChanges = goesAsChanges({ ...draft, contents: history }) && !history.isWholeForSome;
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
      const asChanges = wantsChanges({ ...draft, contents: draft.contents ?? (await historyOf(draft)) });
      const parcel = { ...parcelOf(draft), changes: asChanges && ('auto' as const) };
      const [only] = draft.sends;
      // With nothing left of its conversation, a reply goes to that peer by itself.
      const id = await toAnswer(draft);
      if (id && only) return [{ transfer: await call('reply', { ...parcel, id }, { transferId: only.transferId }) }];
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
