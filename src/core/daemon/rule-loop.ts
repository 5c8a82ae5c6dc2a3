import { readCatalog } from '../store/catalog';
import { loadRecord, readManifest } from '../store/record';
import { happened } from '../store/state';
import type { Store } from '../store/store';
import { refused } from '../system/errors';

export const LOOP = { exchanges: 40, hours: 12 };

export const looping = () =>
  refused(
    'rule-loop',
    `The rule was not run: ${LOOP.exchanges} exchanges with this peer in ${LOOP.hours} hours look like a loop.`,
    { fix: 'Have whatever answers for the rule send with WAYBILL_AUTOMATIC=1.' },
  );

/** How often a rule's run was followed by an unmarked send. Any number of transfers in one direction is no exchange. */
const countExchanges = (steps: ('ran' | 'sent')[]) =>
  steps.filter((step, index) => step === 'sent' && steps[index - 1] === 'ran').length;

/**
 * What a rule sends is marked `automatic` through its environment, and sets off no rule. This is the backstop for a
 * sender that the environment doesn't reach, such as an agent that was already running.
 */
export function isLooping(store: Store, peerId: string): boolean {
  const recent = readCatalog(store).filter(({ at }) => at > Date.now() - LOOP.hours * 3_600_000);
  if (recent.filter(({ ref }) => ref.startsWith('outbox/')).length < LOOP.exchanges) return false;
  const steps = recent.reverse().flatMap(({ ref }): ('ran' | 'sent')[] => {
    const record = loadRecord(store, ref);
    if (!record || record.peerId !== peerId) return [];
    const manifest = readManifest(record);
    if (manifest?.automatic || manifest?.thread) return [];
    return record.area === 'outbox' ? ['sent'] : happened(record.events, 'jobStarted') ? ['ran'] : [];
  });
  return countExchanges(steps) >= LOOP.exchanges;
}
