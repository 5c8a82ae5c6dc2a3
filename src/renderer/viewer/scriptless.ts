/** These mean the same wherever they happen. */
const PASSED_ON = ['keydown', 'click', 'paste', 'dragenter', 'dragover', 'dragleave', 'drop'];

/**
 * Listens on behalf of a frame that runs no script. A link there has `data-address` in place of `href`, and pressing it
 * calls `onLink`. Other events are raised again on the frame's element, for the page around it.
 */
export function listenInside(frame: HTMLIFrameElement, onLink: (address: string) => void): void {
  const hear = (event: Event) => {
    const { address } = (event.target as Partial<Element>).closest?.<HTMLElement>('[data-address]')?.dataset ?? {};
    if (address !== undefined && (event.type === 'click' || (event as KeyboardEvent).key === 'Enter')) {
      event.preventDefault();
      onLink(address);
    } else if (!frame.dispatchEvent(new (event.constructor as typeof Event)(event.type, event))) event.preventDefault();
  };
  for (const type of PASSED_ON) frame.contentDocument?.addEventListener(type, hear);
}
