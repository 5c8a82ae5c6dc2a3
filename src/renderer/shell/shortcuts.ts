import { takeOffer, useNotice } from '../state/notices';
import { act, reported } from '../state/requests';
import { useStatus } from '../state/status';
import { follow, openDraftId, useView } from '../state/view';

const canSend = () => useStatus.getState().peers.length > 0;
const isField = (target: unknown) => target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;

/** A send that is about to leave comes first: its Undo won't wait. */
function undo() {
  const pending = useStatus.getState().drafts.findLast(({ stage }) => ['looking', 'ready', 'counting'].includes(stage));
  if (pending) return act('discardDraft', pending.id);
  return !isField(document.activeElement) && !!useNotice.getState().notice?.action && (takeOffer(), true);
}

/** One that answers `false` leaves the key to the page. */
const SHORTCUTS: Partial<Record<string, () => unknown>> = {
  KeyF: () => document.querySelector<HTMLElement>('[type=search]')?.focus(),
  KeyO: () => canSend() && act('pickForDraft', { what: 'files', into: openDraftId() }),
  KeyW: () => act('closeInbox'),
  KeyZ: undo,
  Comma: () => follow({ to: 'settings' }),
};

/** Pasted files and screenshots join the draft. Text starts one, unless it is going into a field. */
function paste(event: ClipboardEvent) {
  const { sheet } = useView.getState();
  if (!event.clipboardData || !canSend() || (sheet && sheet.kind !== 'draft')) return;
  const files = [...event.clipboardData.files];
  const note = event.clipboardData.getData('text/plain');
  if (files.length > 0) void window.waybill.addToDraft(files, { into: openDraftId() }).then(reported);
  else if (note && !sheet && !isField(event.target)) void act('draftNote', { note });
  else return;
  event.preventDefault();
}

export function listenForShortcuts(): void {
  window.addEventListener('paste', paste);
  // By the key's place, since a Korean layout gives it another letter.
  window.addEventListener('keydown', (event) => {
    const shortcut = (window.waybill.isMac ? event.metaKey : event.ctrlKey) && SHORTCUTS[event.code];
    if (shortcut && shortcut() !== false) event.preventDefault();
  });
}
