import { type RefObject, useEffect } from 'react';

const PRESSABLE = 'button, summary, [role=option], [role=treeitem]';

/**
 * The first click of a double click can put something else under the pointer, such as the next card or its Delete.
 * The second click counts only on the very element that got the first.
 */
function guardDoubleClicks(signal: AbortSignal) {
  let first: Element | null = null;
  const onClick = (event: MouseEvent) => {
    const pressed = event.target instanceof Element ? event.target.closest(PRESSABLE) : null;
    if (event.detail <= 1) first = pressed;
    else if (pressed && pressed !== first) {
      event.stopPropagation();
      event.preventDefault();
    }
  };
  window.addEventListener('click', onClick, { capture: true, signal });
}

/**
 * When what had the focus is removed or hidden, the focus stays in its part of a conversation, or goes to the list.
 * From a text field it never does: the keys that follow were meant for the text, and there Delete takes a conversation.
 */
function guardFocus(root: HTMLElement, signal: AbortSignal) {
  let focused: Element | undefined;
  let around: HTMLElement | null | undefined;
  let isInPane = false;
  const note = () => {
    focused = document.activeElement ?? undefined;
    around = focused?.closest<HTMLElement>('.cover, .stacked');
    isInPane = !!focused?.closest('.pane');
  };
  document.addEventListener('focusin', note, { signal });
  // A frame that takes the focus sends no event of its own.
  window.addEventListener('blur', note, { signal });
  const observer = new MutationObserver(() => {
    if (
      !focused ||
      focused.checkVisibility() ||
      ![focused, document.body].includes(document.activeElement ?? document.body)
    )
      return;
    const wasTyping = focused.matches('textarea, input:not([type])') && isInPane;
    const selectors = [...(wasTyping ? ['.pane'] : []), '.cards', '.list', '.pane'];
    const places = selectors.map((selector) => root.querySelector<HTMLElement>(selector));
    [around, ...places].find((place) => place?.checkVisibility())?.focus({ preventScroll: true });
  });
  observer.observe(document.body, { childList: true, subtree: true, attributeFilter: ['data-side', 'data-enlarged'] });
  signal.onabort = () => observer.disconnect();
}

export function useGuards(root: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const done = new AbortController();
    guardDoubleClicks(done.signal);
    if (root.current) guardFocus(root.current, done.signal);
    return () => done.abort();
  }, [root]);
}
