import type { TFunction } from 'i18next';
import type { Transfer } from '../../core/store/transfer';
import { progressWords } from '../../locales/phrases';
import type { Work } from '../../main/status/work';

export interface Step {
  label: string;
  mark: 'done' | 'active' | 'failed' | 'open';
  /** When it happened; `detail` is said where there is no time to give. */
  at?: string;
  detail?: string;
}

type Name = 'received' | 'verified' | 'unpacked' | 'read' | 'packed' | 'handedOff' | 'verifiedThere' | 'readThere';

const NAMES: Record<Transfer['direction'], Name[]> = {
  in: ['received', 'verified', 'unpacked', 'read'],
  out: ['packed', 'handedOff', 'verifiedThere', 'readThere'],
};

const stateOf = (name: Name) => name.replace('There', '');
const timeOf = ({ timeline }: Transfer, state: string) => timeline.findLast((entry) => entry.state === state)?.at;

const notReached = (t: TFunction, name: Name): Step => ({
  label: t(`step.${name}`),
  mark: 'open',
  detail: t(name.endsWith('There') ? 'step.notKnown' : 'step.notYet'),
});

function underWay(t: TFunction, work: Work): Step {
  const phase = work.progress?.phase ?? (work.direction === 'in' ? 'receiving' : 'packing');
  return { label: t(`step.${phase}`), mark: 'active', detail: progressWords(t, work) };
}

/** The steps of a transfer that has no record yet. */
export function stepsOfWork(t: TFunction, work: Work): Step[] {
  if (work.plain) return [{ ...underWay(t, work), label: t('step.receiving') }];
  const phase = work.progress?.phase;
  const reached = phase === 'handingOff' || (phase === 'verifying' && work.direction === 'in') ? 1 : 0;
  return NAMES[work.direction].map((name, index) => {
    if (index < reached) return { label: t(`step.${name}`), mark: 'done' };
    return index === reached ? underWay(t, work) : notReached(t, name);
  });
}

/** A step is done only if the timeline says so, or says something later that implies it. */
export function stepsOf(t: TFunction, transfer: Transfer, work?: Work): Step[] {
  const { direction, state, problem, sending } = transfer;
  const names = NAMES[direction];
  const last = names.findLastIndex(
    (name) => timeOf(transfer, stateOf(name)) ?? (name === 'handedOff' && state === 'rejected'),
  );
  // A plain peer confirms nothing, so its timeline has no steps that it could never reach.
  const steps = (direction === 'out' && transfer.plain ? names.slice(0, 2) : names).map((name, index): Step => {
    if (index > last) return notReached(t, name);
    return { label: t(`step.${name}`), mark: 'done', at: timeOf(transfer, stateOf(name)) };
  });
  const stoppedAt = (index: number, label: string, detail: string): Step[] => [
    ...steps.slice(0, index),
    { label, mark: 'failed', detail },
  ];

  if (state === 'quarantined') {
    const byHand = transfer.refusal?.reason === 'manual';
    return stoppedAt(1, t('standing.quarantined'), t(byHand ? 'step.byHand' : 'step.nothingUnpacked'));
  }
  if (direction === 'in' && transfer.plain) {
    const takenIn: Step = { label: t('plain.takenIn'), mark: 'done', at: timeOf(transfer, 'unpacked') };
    return steps.toSpliced(1, 2, takenIn);
  }
  if (direction === 'in')
    return steps.with(1, { label: t('step.verified'), mark: 'done', detail: t('step.allPassed') });
  if (state === 'verified' || state === 'read') return steps;
  if (work?.progress?.phase === 'handingOff') return steps.with(1, underWay(t, work));
  if (sending && problem)
    return steps.with(1, { label: t('standing.queued'), mark: 'active', detail: t('step.willRetry') });
  if (sending) return steps.with(1, { label: t('step.handingOff'), mark: 'active' });
  if (state === 'rejected') return stoppedAt(2, t('step.rejectedThere'), t('step.nothingUnpacked'));
  if (state === 'cancelled') {
    const detail = t(transfer.mayArrive ? 'step.mayArrive' : 'step.nothingLeft');
    return stoppedAt(transfer.handedOff ? 2 : 1, t('standing.cancelled'), detail);
  }
  if (state === 'handedOff' && transfer.plain) return steps;
  if (state === 'handedOff') return steps.with(2, { ...notReached(t, 'verifiedThere'), detail: t('step.noAck') });
  return stoppedAt(1, t('step.failed'), t('step.wontRetry'));
}
