import { app, dialog } from 'electron';
import fs from 'original-fs';
import pLimit from 'p-limit';
import type { Transfer } from '../../core/store/transfer';
import { pick } from '../files/pick';
import { appFile, log } from '../places';
import { wording } from '../status/language';
import { report, status, whenLoaded } from '../status/status';
import { asTask } from '../status/tasks';
import { inboxWindow, onInboxHidden, showInbox } from '../windows/inbox';
import { call, onWorkerEvent } from '../worker/owner';
import { boxDraftIn } from '../../shared/drafts';
import type { Draft, Surface } from './draft';
import { type Drafts, openDrafts } from './drafts';
import { draftEngine } from './engine';
import { draftFiles, type Given } from './files';

/** An open draft or a reply to add to, or else the peer for a new one: the default peer if neither is given. */
export interface Destination {
  into?: string;
  to?: string;
  /** A transfer, whose conversation's reply takes the files. */
  replyTo?: string;
}

const visible = (wanted: Surface) => (inboxWindow()?.isMinimized() === false ? wanted : 'floating');

function openIn(dir: string) {
  const files = draftFiles(dir, fs.promises);
  const opened = openDrafts({
    files,
    log,
    engine: draftEngine(call),
    undoSeconds: () => status.getState().setup?.settings.undoSeconds ?? 0,
    visible,
    onChange: (all) => report({ drafts: all }),
  });
  return { dir, files, drafts: opened };
}

let current: ReturnType<typeof openIn> | undefined;

function opened() {
  const dir = appFile(status.getState().trial ? 'trial/drafts' : 'drafts');
  if (current?.dir !== dir) current = openIn(dir);
  return current;
}

export const drafts = (): Drafts => opened().drafts;

/** Before a quit, and before the trial starts or ends: it has drafts of its own. */
export async function closeDrafts(): Promise<void> {
  await current?.drafts.close();
  current = undefined;
}

export function followDrafts(): void {
  onInboxHidden(() => drafts().keepInSight());
  onWorkerEvent((event) => {
    if (event.type === 'restarted') void drafts().restore();
    const isRetried = event.type === 'transfer' && event.events.some((entry) => entry.event === 'resent');
    if (isRetried || event.type === 'removed') drafts().forgetFailure(event.transferId);
  });
}

async function peerOrDefault(to: string | undefined): Promise<string[]> {
  await whenLoaded();
  const peer = to ?? status.getState().peers[0]?.id;
  return peer ? [peer] : [];
}

/** A draft whose files could not be written is not left behind empty. */
async function fill(id: string, given: () => Given[] | Promise<Given[]>) {
  try {
    await drafts().add(id, await given());
  } catch (error) {
    drafts().open(id);
    await drafts().dismiss(id);
    throw error;
  }
}

/** One drop is one draft, which sends itself unless the person stops it. */
export async function drop(given: Given[], surface: Surface, peer?: string): Promise<void> {
  const to = await peerOrDefault(peer);
  await fill(
    drafts().start({ stage: to.length > 0 ? 'previewing' : 'open', to, surface: visible(surface) }),
    () => given,
  );
}

/** Stops the count, and opens the draft for changes. If it has left meanwhile, its bar says so. */
export function editDraft(id: string): void {
  if (drafts().open(id)) showInbox({ to: 'draft', id });
}

export async function compose(given: Given[], { into, to, replyTo, note = '' }: Destination & { note?: string }) {
  if (replyTo) return withReply(replyTo, (id) => fill(id, () => given));
  const id = into ?? drafts().start({ stage: 'open', surface: 'window', to: await peerOrDefault(to), note });
  await fill(id, () => given);
  editDraft(id);
}

export async function pickForDraft({ what, ...destination }: Destination & { what: 'files' | 'folder' }) {
  const picked = await pick('send', [what === 'files' ? 'openFile' : 'openDirectory', 'multiSelections']);
  if (picked.length > 0) await compose(picked, destination);
}

/** What makes a draft a reply to this transfer. */
const answering = ({ ref, conversation, peerId }: Transfer) => ({
  replyTo: ref,
  conversation,
  to: peerId ? [peerId] : [],
});

/** Starts a draft of the reply to a transfer, for that transfer's peer. */
export const startReply = async (id: string, choices: Pick<Draft, 'changes' | 'isSeparate'>) =>
  drafts().start({ stage: 'open', surface: 'window', ...answering(await call('details', { id })), ...choices });

/** A reply box has one draft, which is taken up where it was left and answers the newest transfer. */
async function findOrStartReply(replyTo: string): Promise<string> {
  const known = status.getState().drafts.find((draft) => draft.replyTo === replyTo && draft.conversation);
  const place = known
    ? { conversation: known.conversation, peerId: known.to[0] }
    : await call('details', { id: replyTo });
  const begun = boxDraftIn(status.getState().drafts, place);
  if (begun && begun.replyTo !== replyTo) drafts().change(begun.id, { replyTo });
  return begun?.id ?? startReply(replyTo, {});
}

/** One at a time, so that quick keystrokes make one draft and end with the last. */
const inOrder = pLimit(1);
export const withReply = (replyTo: string, work: (draft: string) => void | Promise<void>) =>
  inOrder(async () => work(await findOrStartReply(replyTo)));

/** The files are fresh copies from the envelopes, so that what goes is what was verified. */
async function draftCopies(
  transfers: Transfer[],
  address: Pick<Draft, 'to' | 'replyTo' | 'conversation' | 'isSeparate'>,
): Promise<void> {
  const note = transfers.flatMap((transfer) => transfer.note ?? []).join('\n\n');
  const draft = drafts().start({ stage: 'open', note, changes: false, ...address });
  await fill(draft, async () => {
    const dir = opened().files.dirOf(draft, 'forwarded');
    const copies: string[] = [];
    for (const { ref, rootCount } of transfers) {
      const save = () => call('save', { id: ref, dir, isInTransit: true });
      if (rootCount > 0) copies.push(...(await asTask('save', [ref], save)).saved);
    }
    return copies;
  });
  editDraft(draft);
}

export async function draftForward(ids: string[]): Promise<void> {
  const transfers = await Promise.all(ids.map((id) => call('details', { id })));
  const other = status.getState().peers.find((peer) => !transfers.some(({ peerId }) => peerId === peer.id));
  await draftCopies(transfers, { to: await peerOrDefault(other?.id) });
}

/** What was sent, as it was then, for the same peer if that is still one. A reply answers the same transfer again. */
export async function draftAgain({ id }: { id: string }): Promise<void> {
  const sent = await call('details', { id });
  const peer = status.getState().peers.find((each) => each.id === sent.peerId);
  if (!peer || !sent.inReplyTo) return draftCopies([sent], { to: await peerOrDefault(peer?.id) });
  const answered = await call('details', { id: sent.inReplyTo }).catch(() => sent);
  const replyTo = answered.actions.includes('reply') ? answered.ref : sent.ref;
  await draftCopies([sent], { ...answering(sent), replyTo, isSeparate: true });
}

/** Stops each of a draft's sends, whether it is still being packed or is already in the outbox. */
export async function cancelDraft(id: string): Promise<void> {
  const sends = status.getState().drafts.find((draft) => draft.id === id)?.sends ?? [];
  await Promise.all(sends.map(({ transferId }) => call('cancel', { id: transferId })));
}

/** What is packed goes out after the next start. What is not comes back as a draft, which the person should know. */
export async function quitUnlessPacking(): Promise<void> {
  const { drafts: all, work, recent } = status.getState();
  const isPacking = ({ transferId }: { transferId: string }) =>
    // News of work comes at its own pace, and may be older than the list of what is stored.
    !recent.some((stored) => stored.transferId === transferId) &&
    work.some((each) => each.transferId === transferId && each.progress?.phase !== 'handingOff');
  if (all.some(({ sends }) => sends.some(isPacking))) {
    const t = wording();
    const buttons = [t('common.cancel'), t('tray.quit')];
    const asked = { type: 'warning' as const, message: t('tray.stillPacking'), buttons, cancelId: 0 };
    if ((await dialog.showMessageBox(asked)).response === 0) return;
  }
  app.quit();
}
