import { misuse } from '../system/errors';
import { shortId } from '../text/format';
import { arrivalTime } from './catalog';
import { type Area, LISTED_AREAS, listRefs, loadRecord, parseRef, type TransferRecord } from './record';
import type { Store } from './store';

/** Where a transfer is, and what to do about it, for when that isn't where an operation needs it. */
function misplaced({ area, transferId }: TransferRecord, needed: Area) {
  const id = shortId(transferId);
  const say = (what: string, fix: string) => misuse('wrong-state', `${id} ${what}.`, { fix });
  if (needed === 'quarantine') return say('is not in quarantine', `See \`waybill show ${id}\`.`);
  if (needed === 'outbox') return say('was not sent from here', 'Give an ID from `waybill list --sent`.');
  if (area === 'outbox') return say('was sent from here, not received', `See \`waybill show ${id}\`.`);
  return say('is in quarantine', `\`waybill release ${id}\` admits it if it passes.`);
}

/** Every stored copy of the one transfer that `id` names, by ref, ID or any unique ending of the ID. */
export function findCopies(store: Store, id: string): [TransferRecord, ...TransferRecord[]] {
  const typed = id.trim().toLowerCase();
  // A command may be given thousands of whole IDs, and only quarantine has to be listed for those.
  const candidates = () =>
    parseRef(`inbox/${typed}`)
      ? [`inbox/${typed}`, `outbox/${typed}`, ...listRefs(store, ['quarantine'])]
      : listRefs(store);
  const refs = parseRef(typed) ? [typed] : candidates().filter((ref) => parseRef(ref)?.transferId.endsWith(typed));
  const ids = [...new Set(refs.map((ref) => parseRef(ref)?.transferId))];
  if (ids.length > 1) {
    throw misuse(
      'ambiguous-id',
      `${ids.length} transfers have an ID that ends in "${id}", such as ${ids.slice(0, 2).join(' and ')}.`,
      {
        fix: 'Give more of the ID.',
      },
    );
  }
  const rank = (record: TransferRecord) => LISTED_AREAS.indexOf(record.area);
  const [first, ...others] = refs
    .flatMap((ref) => loadRecord(store, ref) ?? [])
    .filter((record) => rank(record) >= 0)
    .sort((a, b) => rank(a) - rank(b) || arrivalTime(b) - arrivalTime(a));
  if (first) return [first, ...others];
  throw misuse('unknown-id', `No transfer has an ID that ends in "${id}".`, {
    fix: 'See `waybill list`. If it has only just been sent here, run `waybill receive` first.',
  });
}

/** The transfer that `id` names; with `area`, its copy there. An admitted copy goes before a quarantined one. */
export function findRecord(store: Store, id: string, area?: Area): TransferRecord {
  const whole = area && area !== 'quarantine' ? loadRecord(store, `${area}/${id}`) : undefined;
  if (whole) return whole;
  const copies = findCopies(store, id);
  const [first] = copies;
  if (!area) return first;
  const fitting = copies.find((copy) => copy.area === area);
  if (fitting) return fitting;
  throw misplaced(first, area);
}

/** A transfer whose files may be read: one that was admitted, or one that was sent from here. */
export function findReceivedOrSent(store: Store, id: string): TransferRecord {
  const found = findRecord(store, id);
  return found.area === 'outbox' ? found : findRecord(store, id, 'inbox');
}
