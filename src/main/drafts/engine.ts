import type { Input, OperationName, Output } from '../../core/api';
import type { Call } from '../../core/system/call';
import { problemOf } from '../../core/system/errors';
import type { Contents, Draft, Sample } from './draft';

type Invoke = <N extends OperationName>(
  name: N,
  input: Input<N>,
  context?: Pick<Call, 'transferId'>,
) => Promise<Output<N>>;

const LISTED = 20;

const sampleOf = (all: Sample['first']): Sample => ({
  count: all.length,
  first: all.slice(0, LISTED).map(({ path, why }) => ({ path, why })),
});

const parcelOf = ({ items, note, gitignore, includeSecrets, skipUnsendable }: Draft) => ({
  paths: items.map(({ path }) => path),
  note,
  gitignore,
  includeSecrets,
  skipUnsendable,
});

/** A secret is a choice of its own, so it is listed once, and not among the rest. */
function contentsOf({ fileCount, totalBytes, ...lists }: Output<'preview'>): Contents {
  return {
    fileCount,
    totalBytes,
    ignoredCount: 0,
    secrets: sampleOf(lists.secrets),
    obstacles: sampleOf(lists.obstacles.filter(({ why }) => why && why !== 'secret')),
    omitted: sampleOf(lists.omitted.filter(({ why }) => why !== 'secret')),
  };
}

/** A draft, in the terms of the engine's operations. */
export function draftEngine(call: Invoke) {
  /** Only one folder for one peer has changes. Failing to find them costs only the offer. */
  async function countChanges(draft: Draft): Promise<number | undefined> {
    const { paths, note, ...options } = parcelOf(draft);
    const [[dir], [peer]] = [paths, draft.to];
    if (!dir || !peer || paths.length > 1 || draft.to.length > 1) return undefined;
    const answers = draft.replyTo && (await call('show', { id: draft.replyTo })).transferId;
    const { added, changed, removed } = await call('changes', { ...options, dir, to: `id:${peer}`, answers });
    return added.length + changed.length + removed.length;
  }

  return {
    /** Finding a folder's changes means hashing it, which is skipped where nobody would see the offer. */
    async preview(draft: Draft, withChanges: boolean): Promise<Pick<Draft, 'contents' | 'problem'>> {
      try {
        const [found, changed] = await Promise.all([
          call('preview', parcelOf(draft)),
          withChanges ? countChanges(draft).catch(() => undefined) : undefined,
        ]);
        // What stops the whole folder may not be among its changes.
        return { contents: { ...contentsOf(found), changed }, problem: draft.changes ? undefined : found.problem };
      } catch (error) {
        return { contents: undefined, problem: problemOf(error) };
      }
    },

    send: (draft: Draft, to: string, transferId: string) =>
      draft.replyTo
        ? call('reply', { ...parcelOf(draft), changes: draft.changes, id: draft.replyTo }, { transferId })
        : call('send', { ...parcelOf(draft), changes: draft.changes, to: `id:${to}` }, { transferId }),

    /** The transfer, if it got as far as the outbox. */
    find: (transferId: string) => call('show', { id: transferId }).catch(() => undefined),
  };
}

export type DraftEngine = ReturnType<typeof draftEngine>;
