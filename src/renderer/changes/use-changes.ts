import { useEffect, useMemo, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Transfer } from '../../core/store/transfer';
import { tell } from '../state/notices';
import { act, useAnswer } from '../state/requests';

export type Side = 'mine' | 'theirs';
export type ChangesState = NonNullable<ReturnType<typeof useChanges>>;

/** What applying a transfer would do to the person's own copy, and the ways to act on it. Undefined if it has no copy here. */
export function useChanges(transfer: Transfer) {
  const { t } = useTranslation();
  const { ref: id, state } = transfer;
  const [looks, setLooks] = useState(0);
  const [sides, setSides] = useState<ReadonlyMap<string, Side>>(new Map());
  const lookAgain = () => setLooks((count) => count + 1);
  // The copy is edited in other windows.
  useEffect(() => {
    window.addEventListener('focus', lookAgain);
    return () => window.removeEventListener('focus', lookAgain);
  }, []);
  const isCandidate = !!transfer.payloadDir && (!!transfer.base || (!!transfer.inReplyTo && transfer.rootCount === 1));
  const { value } = useAnswer('changesOf', [isCandidate ? { id } : undefined], `${looks} ${state}`);
  const conflicts = useMemo(() => value?.lists?.conflicts ?? [], [value]);
  if (value?.id !== id || !(value.folder ?? transfer.base)) return undefined;

  const goingTo = (side: Side) => conflicts.filter((path) => sides.get(path) === side);
  const undo = async () => {
    const result = (await act('undoChanges', { id }).finally(lookAgain))?.value;
    if (!result) return;
    const count = result.conflicts.length + result.held.length;
    const kept = result.keptIn ? ` ${t('changes.keptIn', { folder: result.keptIn })}` : '';
    tell(
      count > 0
        ? { tone: 'warn', text: t('changes.partlyUndone', { count }) + kept }
        : { tone: 'good', text: t('changes.undone') },
    );
  };
  return {
    ...value,
    looks,
    sides,
    unresolved: conflicts.filter((path) => !sides.has(path)),
    resolve: (paths: string[], side: Side) =>
      setSides(new Map([...sides, ...paths.map((path) => [path, side] as const)])),
    undo,
    pick: async () => {
      await act('pickCopy', { id });
      setSides(new Map());
      lookAgain();
    },
    apply: async () => {
      const request = { id, theirs: goingTo('theirs'), mine: goingTo('mine') };
      const result = (await act('applyChanges', request).finally(lookAgain))?.value;
      if (!result) return;
      if (!result.written) {
        tell({ tone: 'warn', text: t('changes.notWritten') });
        return;
      }
      setSides(new Map());
      const action = { label: t('changes.undo'), run: undo };
      tell({ tone: 'good', text: t('changes.appliedTo', { folder: value.folder }), action });
    },
  };
}
