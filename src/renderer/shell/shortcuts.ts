import { isPending } from '../../shared/drafts';
import { appendToReply, attachToReply, replyIn } from '../compose/reply';
import { commands } from '../inbox/commands';
import { undoLastAction } from '../state/notices';
import { act, reported } from '../state/requests';
import { useStatus } from '../state/status';
import { closeSheet, follow, isWrittenIn, openDraftId, openSheet, useView } from '../state/view';
import { findIn } from '../viewer/Frame';
import { type Command, commandOf } from './keys';
import { resetZoom, restoreZoom, stepZoom } from './keys-zoom';

const canSend = () => useStatus.getState().peers.length > 0;
const isField = (target: unknown) => target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;

/** A send that is about to leave comes first: its Undo won't wait. */
function undo() {
  const pending = useStatus.getState().drafts.findLast(isPending);
  if (pending) return act('discardDraft', pending.id);
  return !isField(document.activeElement) && undoLastAction();
}

/** In the file that is being read, if the focus is with it, and otherwise in the list. */
function find() {
  const viewer = document.activeElement?.closest('[data-viewer], .files');
  if (!findIn(viewer)) document.querySelector<HTMLElement>('[type=search]')?.focus();
}

function showKeys() {
  const { sheet } = useView.getState();
  if (sheet?.kind === 'keys') closeSheet();
  else if (!isWrittenIn(sheet)) openSheet({ kind: 'keys' });
}

/** The selection is out of reach behind a sheet. */
const inInbox = (command: () => unknown) => () => !useView.getState().sheet && command();

/** One that answers `false` leaves the key to the page. */
const SHORTCUTS: Partial<Record<Command, () => unknown>> = {
  reply: inInbox(commands.reply),
  save: inInbox(commands.save),
  open: inInbox(commands.open),
  markUnread: inInbox(commands.markUnread),
  undo,
  find,
  sendFiles: () => canSend() && act('pickForDraft', { what: 'files', into: openDraftId() }),
  zoomIn: () => stepZoom(1),
  zoomOut: () => stepZoom(-1),
  actualSize: resetZoom,
  settings: () => follow({ to: 'settings' }),
  keys: showKeys,
  close: () => act('closeInbox'),
  quit: () => act('quit'),
};

/** What is pasted joins the open draft, or the reply of the conversation in view, or else starts a draft. A field keeps text. */
function paste(event: ClipboardEvent) {
  const { sheet } = useView.getState();
  if (!event.clipboardData || !canSend() || (sheet && sheet.kind !== 'draft')) return;
  const files = [...event.clipboardData.files];
  const note = event.clipboardData.getData('text/plain');
  const replyTo = sheet ? undefined : replyIn(document.querySelector('.pane'));
  if (files.length > 0 && replyTo) void attachToReply(files, replyTo);
  else if (files.length > 0) void window.waybill.addToDraft(files, { into: openDraftId() }).then(reported);
  else if (!note || sheet || isField(event.target)) return;
  else if (replyTo) appendToReply(note);
  else void act('draftNote', { note });
  event.preventDefault();
}

export function listenForShortcuts(): void {
  window.addEventListener('paste', paste);
  restoreZoom();
  window.addEventListener('keydown', (event) => {
    const command = commandOf(event);
    if (command && SHORTCUTS[command]?.() !== false) event.preventDefault();
  });
}
