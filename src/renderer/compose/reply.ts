import { flushSync } from 'react-dom';
import { closeContents, useSelection } from '../state/selection';

export const focusReplyBox = () => document.querySelector<HTMLElement>('[data-reply-to] textarea')?.focus();

/** Brings out the reply box of the selected card, and puts the cursor in it. */
export function startReply(): void {
  if (useSelection.getState().refs.size !== 1) return;
  flushSync(() => {
    if (document.querySelector('.cover')) closeContents();
    useSelection.setState({ replying: true, side: 'pane', enlarged: false });
  });
  focusReplyBox();
}
