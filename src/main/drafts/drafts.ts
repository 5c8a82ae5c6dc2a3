import { v7 as uuid } from 'uuid';
import type { Transfer } from '../../core/store/transfer';
import { type Problem, problemOf } from '../../core/system/errors';
import { boxDraftIn, isEmpty, isPending, isUnchanged } from '../../shared/drafts';
import { type Choices, CONSENTS, type Draft, type Result, type Surface } from './draft';
import type { DraftEngine, Ended } from './engine';
import type { draftFiles, Given } from './files';

/** How long the bar of a draft that has ended stays, unless it tells of a failure. */
const LINGER_MS = 6000;
/** A note is saved when typing pauses, since each save waits for the disk. */
const SAVE_AFTER_MS = 400;

const BLANK = { note: '', includeSecrets: false, skipUnsendable: false };
/** A yes covers only what was on show when it was given, so other files start from no. */
const UNASKED = { ...Object.fromEntries(CONSENTS.map((consent) => [consent, false])), skipUnsendable: false };

interface Needs {
  engine: DraftEngine;
  files: ReturnType<typeof draftFiles>;
  undoSeconds: () => number;
  /** Where the person can see a bar that was meant for `wanted`. */
  visible: (wanted: Surface) => Surface;
  onChange: (drafts: Draft[]) => void;
  log: (line: string) => void;
}

const RESULTS: Partial<Record<Transfer['standing'], Result>> = {
  sending: 'waiting',
  queued: 'waiting',
  cancelled: 'cancelled',
  cancelledMayArrive: 'cancelled',
  failed: 'failed',
  rejected: 'failed',
  damaged: 'failed',
};

/** A send's life until it is in the outbox. Nothing is packed, and no byte leaves, except through `send`. */
export function openDrafts({ engine, files, undoSeconds, visible, onChange, log }: Needs) {
  const drafts = new Map<string, Draft>();
  /** What each draft is waiting to do: be saved, be sent, or leave the screen. */
  const timers = new Map<string, NodeJS.Timeout>();
  const previews = new Map<string, Promise<void>>();
  let closed = false;

  const publish = () => onChange([...drafts.values()]);
  const complain = (error: unknown) => log(`A draft was not saved or cleared: ${String(error)}`);
  const ifOpen = (id: string) => (drafts.get(id)?.stage === 'open' ? drafts.get(id) : undefined);

  function set(id: string, changes: Partial<Draft>) {
    const draft = drafts.get(id);
    if (!draft) return;
    if (changes.stage) clearTimeout(timers.get(id));
    drafts.set(id, { ...draft, ...changes });
    publish();
  }

  function after(id: string, ms: number, work: (id: string) => unknown) {
    clearTimeout(timers.get(id));
    if (!closed) timers.set(id, setTimeout(work, ms, id));
  }

  function save(id: string) {
    const draft = drafts.get(id);
    try {
      if (draft) files.save(draft);
    } catch (error) {
      complain(error);
    }
  }

  async function remove(id: string) {
    clearTimeout(timers.get(id));
    for (const map of [drafts, timers, previews]) map.delete(id);
    publish();
    await files.remove(id).catch(complain);
  }

  /** Finds what the draft would pack. An answer about choices that have changed since is dropped. */
  function preview(id: string, failure?: Problem) {
    const draft = drafts.get(id);
    if (!draft) return;
    const asked: Promise<void> = engine.preview(draft).then((found) => {
      const now = drafts.get(id);
      if (!now || previews.get(id) !== asked) return;
      set(id, { ...found, problem: failure ?? found.problem });
      if (now.stage !== 'previewing') return;
      if (found.problem || isUnchanged({ ...now, ...found })) set(id, { stage: 'open', isRefused: !!found.problem });
      else if (undoSeconds() > 0) set(id, { stage: 'ready' });
      else void send(id);
    });
    previews.set(id, asked);
  }

  /** A reply that comes back goes into its reply box again, unless the next one has been begun there. */
  function reopen(id: string, changes: Partial<Draft>) {
    const { conversation, to, isSeparate } = drafts.get(id) ?? {};
    const others = [...drafts.values()].filter((draft) => draft.id !== id);
    const next = isSeparate ? undefined : boxDraftIn(others, { conversation, peerId: to?.[0] });
    if (next && isEmpty(next)) void remove(next.id);
    set(id, { ...changes, stage: 'open', ...(next && !isEmpty(next) && { isSeparate: true }) });
    save(id);
  }

  async function add(id: string, given: Given[]) {
    const added = await Promise.all(given.map((each) => files.itemOf(id, each)));
    const draft = drafts.get(id);
    if (!draft || (draft.stage !== 'open' && draft.stage !== 'previewing')) return;
    const items = new Map([...draft.items, ...added].map((item) => [item.path, item]));
    set(id, { ...UNASKED, items: [...items.values()], contents: undefined });
    save(id);
    preview(id);
  }

  /** A send that failed may still have a card in the outbox. */
  async function sendAll(draft: Draft) {
    const allFailed = (error: unknown): Ended[] => draft.sends.map(() => ({ problem: problemOf(error) }));
    const ended = await engine.send(draft).catch(allFailed);
    const outcomes = draft.sends.map(async ({ to, transferId }, index) => {
      const transfer = ended[index]?.transfer ?? (await engine.find(transferId));
      const result = transfer && (RESULTS[transfer.standing] ?? 'sent');
      return { to, transferId, result, problem: transfer?.problem ?? ended[index]?.problem };
    });
    return Promise.all(outcomes);
  }

  async function send(id: string) {
    const draft = drafts.get(id);
    if (!draft || !(isPending(draft) || ifOpen(id)) || isEmpty(draft) || draft.to.length === 0) return;
    const sends = draft.to.map((to) => ({ to, transferId: uuid() }));
    // A preview that is still on its way must not overwrite what the send itself finds.
    previews.delete(id);
    set(id, { stage: 'sending', sends, problem: undefined });
    save(id);
    const ended = await sendAll({ ...draft, sends });
    if (closed) return;

    const unpacked = ended.filter(({ result }) => !result);
    const problem = [...unpacked, ...ended.filter(({ result }) => result === 'failed')][0]?.problem;
    if (problem) set(id, { problem, surface: visible(drafts.get(id)?.surface ?? 'window') });
    if (unpacked.length > 0) {
      // What has a card is retried from there. The rest is a draft again, so that nobody gets it twice.
      reopen(id, { sends: [], to: unpacked.map(({ to }) => to), isRefused: true });
      if (problem?.code === 'stopped') discard(id);
      // The switches that get it past its problem come from a preview.
      else preview(id, problem);
      return;
    }
    set(id, { stage: 'done', sends: ended });
    if (!problem) after(id, LINGER_MS, remove);
    await files.remove(id).catch(complain);
  }

  function discard(id: string) {
    const draft = drafts.get(id);
    if (!draft || !(isPending(draft) || ifOpen(id))) return;
    set(id, { stage: 'discarded', problem: undefined });
    after(id, LINGER_MS, remove);
  }

  return {
    add,
    send,
    discard,

    /** A draft that is `previewing` sends itself; one that is `open` waits for the person. */
    start(draft: Partial<Draft> & Pick<Draft, 'to'> & { stage: 'previewing' | 'open' }): string {
      const id = uuid();
      drafts.set(id, { ...BLANK, id, items: [], sends: [], ...draft });
      publish();
      save(id);
      return id;
    },

    /** A page has drawn the draft's contents, so the count may start. */
    shown(id: string) {
      if (drafts.get(id)?.stage !== 'ready') return;
      const ms = undoSeconds() * 1000;
      set(id, { stage: 'counting', sendsAt: Date.now() + ms });
      after(id, ms, send);
    },

    /** Stops the count, or takes back a discard. The files may have changed meanwhile, so they are previewed again. */
    open(id: string): boolean {
      const stage = drafts.get(id)?.stage;
      if (!stage || stage === 'sending' || stage === 'done') return false;
      reopen(id, { surface: 'window', isRefused: false });
      preview(id);
      return true;
    },

    /** Takes up the offer to send only what has changed in a folder. */
    async sendChanges(id: string) {
      const draft = drafts.get(id);
      if (!draft || !isPending(draft) || !draft.contents?.changed) return;
      set(id, { changes: true });
      await send(id);
    },

    change(id: string, changes: Partial<Choices & Pick<Draft, 'replyTo' | 'withoutCopy'>>) {
      if (!ifOpen(id)) return;
      // Letting more go can bring secrets along that were not on show.
      const widens = CONSENTS.some((consent) => consent !== 'includeSecrets' && changes[consent]);
      set(id, { ...changes, isRefused: false, ...(widens && { includeSecrets: false }) });
      after(id, SAVE_AFTER_MS, save);
      if (Object.keys(changes).some((choice) => !['note', 'replyTo', 'withoutCopy'].includes(choice))) preview(id);
    },

    async leaveOut(id: string, token: string) {
      const items = ifOpen(id)?.items;
      if (!items?.some((item) => item.token === token)) return;
      set(id, { items: items.filter((item) => item.token !== token), problem: undefined, changes: undefined });
      save(id);
      preview(id);
      await files.remove(id, token).catch(complain);
    },

    /** Takes a bar away. A draft that has anything in it goes on, or waits in the inbox. */
    async dismiss(id: string) {
      const draft = drafts.get(id);
      if (!draft || isPending(draft)) return;
      if (draft.stage === 'sending') set(id, { surface: undefined });
      else if (ifOpen(id) && !isEmpty(draft)) set(id, { surface: 'window' });
      else await remove(id);
    },

    async dropIfEmpty(id: string) {
      const draft = ifOpen(id);
      if (draft && isEmpty(draft) && !draft.withoutCopy) await remove(id);
    },

    /** A count goes on only where it can be seen and stopped. */
    keepInSight() {
      for (const draft of drafts.values()) {
        if (isPending(draft)) set(draft.id, { surface: visible(draft.surface ?? 'window') });
      }
    },

    /** The failure that a bar tells of is old news once its transfer is retried or deleted. */
    forgetFailure(transferId: string) {
      for (const draft of drafts.values()) {
        if (draft.sends.some((each) => each.transferId === transferId && each.result === 'failed'))
          void remove(draft.id);
      }
    },

    /** Brings back, unsent, whatever had not reached the outbox when the app last ran. */
    async restore() {
      for (const saved of files.load().filter(({ id }) => !drafts.has(id))) {
        const packed = await Promise.all(saved.sends.map(({ transferId }) => engine.find(transferId)));
        const to = saved.to.filter((_, index) => !packed[index]);
        const draft: Draft = { ...saved, to, sends: [], stage: 'open', surface: 'window' };
        const holdsChoice = !!saved.withoutCopy && !!(await engine.toAnswer(draft).catch(() => true));
        if (closed) return;
        drafts.set(draft.id, draft);
        if ((isEmpty(draft) && !holdsChoice) || (packed.length > 0 && to.length === 0)) await remove(draft.id);
        else {
          reopen(draft.id, {});
          if (!isEmpty(draft)) preview(draft.id);
        }
      }
    },

    /** From here on no count ends. */
    async close() {
      closed = true;
      for (const timer of timers.values()) clearTimeout(timer);
      for (const { id, stage } of [...drafts.values()]) {
        if (stage === 'discarded') await remove(id);
        else if (stage === 'open') save(id);
      }
      drafts.clear();
      publish();
    },
  };
}

export type Drafts = ReturnType<typeof openDrafts>;
