import { flushSync } from 'react-dom';
import { reported } from '../state/requests';
import { closeContents, unlessMovedOn, useSelection } from '../state/selection';

const replyField = () => document.querySelector<HTMLTextAreaElement>('[data-reply-to] textarea');

/** Brings out the reply box of the selected card, and puts the cursor in it. */
export function showReplyBox(): void {
  if (useSelection.getState().refs.size !== 1) return;
  flushSync(() => {
    if (document.querySelector('.cover')) closeContents();
    useSelection.setState({ replying: true, side: 'pane', enlarged: false });
  });
  replyField()?.focus();
}

/** The transfer that this pane's reply box answers, if the pane is in view and has one, even under an open file. */
export const replyIn = (pane: Element | null) =>
  pane?.checkVisibility() ? pane.querySelector<HTMLElement>('[data-reply-to]')?.dataset.replyTo : undefined;

export async function attachToReply(files: File[], replyTo: string): Promise<void> {
  const ifStillHere = unlessMovedOn();
  if (reported(await window.waybill.addToDraft(files, { replyTo }))) ifStillHere(showReplyBox);
}

/** As if it had been typed at the end. */
export function appendToReply(text: string): void {
  showReplyBox();
  const field = replyField();
  field?.setRangeText(text, field.value.length, field.value.length, 'end');
  field?.dispatchEvent(new Event('input', { bubbles: true }));
}
