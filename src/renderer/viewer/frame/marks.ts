import { MOST_MATCHES } from '../rows/pattern';

/** No match runs from one of these into the next. */
const BLOCKS = 'p, div, li, td, th, dt, dd, pre, blockquote, h1, h2, h3, h4, h5, h6';

/** The matches in the text that an element shows. One may run through several of its nodes, as in coloured code. */
export function rangesIn(root: Element, pattern: RegExp): Range[] {
  const pieces: { node: Node; start: number }[] = [];
  let text = '';
  let block: Element | null | undefined;
  const walker = root.ownerDocument.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.nodeName === 'BR') text += '\n';
    if (node.nodeType !== Node.TEXT_NODE || !node.parentElement?.checkVisibility()) continue;
    const itsBlock = node.parentElement.closest(BLOCKS);
    if (itsBlock !== block) text += '\0';
    block = itsBlock;
    pieces.push({ node, start: text.length });
    text += node.nodeValue ?? '';
  }

  let piece = 0;
  /** Offsets are asked for in order, so the pieces are walked once. */
  const pointAt = (offset: number): [Node, number] => {
    while ((pieces[piece + 1]?.start ?? Infinity) <= offset) piece++;
    const { node = root, start = offset } = pieces[piece] ?? {};
    return [node, Math.max(0, Math.min(offset - start, node.nodeValue?.length ?? 0))];
  };
  const ranges: Range[] = [];
  for (const match of text.matchAll(pattern)) {
    const range = root.ownerDocument.createRange();
    range.setStart(...pointAt(match.index));
    range.setEnd(...pointAt(match.index + match[0].length));
    if (ranges.push(range) >= MOST_MATCHES) break;
  }
  return ranges;
}

/** Scrolls whatever holds the range, from the inside out, until it is in view. */
function reveal(range: Range) {
  const page = range.startContainer.ownerDocument?.scrollingElement;
  for (let holder = range.startContainer.parentElement; holder; holder = holder.parentElement) {
    if (holder.closest('[data-scrolls-itself]')) return;
    if (holder !== page && !/auto|scroll/.test(getComputedStyle(holder).overflow)) continue;
    const match = range.getBoundingClientRect();
    const { x, y } = holder === page ? { x: 0, y: 0 } : holder.getBoundingClientRect();
    const toCentre = (from: number, to: number, room: number) => (from < 0 || to > room ? (from + to - room) / 2 : 0);
    holder.scrollBy(
      toCentre(match.left - x, match.right - x, holder.clientWidth),
      toCentre(match.top - y, match.bottom - y, holder.clientHeight),
    );
  }
}

/** Marks the matches in all that is drawn, now and as that changes, and shows the current one. Returns how to stop. */
export function keepMarked(page: Document, pattern: RegExp, current?: { place: number; nth: number }): () => void {
  const { CSS, Highlight } = page.defaultView as typeof window;
  let isFresh = true;
  const mark = () => {
    const matches = new Highlight();
    const chosen = new Highlight();
    for (const place of page.querySelectorAll<HTMLElement>('[data-place]')) {
      const ranges = rangesIn(place, pattern);
      for (const range of ranges) matches.add(range);
      const range = current && place.dataset.place === String(current.place) ? ranges[current.nth] : undefined;
      if (!range) continue;
      chosen.add(range);
      // Once it has been shown, the person may scroll away and back.
      if (isFresh) requestAnimationFrame(() => requestAnimationFrame(() => reveal(range)));
      isFresh &&= !!place.closest('[data-scrolls-itself]');
    }
    CSS.highlights.set('match', matches).set('current-match', chosen);
  };
  mark();
  const changes = new MutationObserver(mark);
  changes.observe(page.body, { childList: true, characterData: true, subtree: true });
  return () => {
    changes.disconnect();
    CSS.highlights.clear();
  };
}
