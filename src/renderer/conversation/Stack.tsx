import { memo, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Member } from '../../core/history/cards';
import type { Means } from '../card/offers';
import { useSelection } from '../state/selection';
import { TransferCard } from './TransferCard';

/** How far outside the view a card is still drawn. */
const NEAR = '500px';
/** So close to the end, the person is following the conversation and not reading back. */
const FOLLOWING_PX = 40;
const GAP_PX = 12;

/** Tells each slot whether it is near the view. One observer serves them all. */
function watchNearness(root: HTMLElement) {
  const listeners = new Map<Element, (isNear: boolean) => void>();
  const observer = new IntersectionObserver(
    (entries) => entries.forEach(({ target, isIntersecting }) => listeners.get(target)?.(isIntersecting)),
    { root, rootMargin: NEAR },
  );
  return (slot: Element, listener: (isNear: boolean) => void) => {
    listeners.set(slot, listener);
    observer.observe(slot);
    return () => {
      listeners.delete(slot);
      observer.unobserve(slot);
    };
  };
}
type Watch = ReturnType<typeof watchNearness>;

/**
 * Keeps one card in view while the cards around it load and grow, until the person scrolls or clicks. After that a new
 * card is brought into view only if they are at the end.
 */
function usePinned(scroller: HTMLElement | null, members: Member[]) {
  const target = useSelection((selection) => selection.target);
  const newest = members.at(-1)?.ref;
  const [firstUnread] = useState(() => members.find(({ unread }) => unread)?.ref);
  const pinned = useRef<string>(undefined);
  const isFollowing = useRef(false);

  useLayoutEffect(() => {
    pinned.current = target ?? firstUnread;
    isFollowing.current = !pinned.current;
  }, [target, firstUnread]);

  useLayoutEffect(() => {
    if (!scroller) return undefined;
    if (isFollowing.current) pinned.current = newest;
    const keepInView = () => {
      const slot = pinned.current && scroller.querySelector<HTMLElement>(`[data-ref="${pinned.current}"]`);
      if (slot) scroller.scrollTop = slot.offsetTop - GAP_PX;
      note();
    };
    const note = () => {
      const isAtEnd = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop < FOLLOWING_PX;
      isFollowing.current = isAtEnd || pinned.current === newest;
    };
    const done = new AbortController();
    const options = { signal: done.signal, passive: true };
    for (const type of ['wheel', 'pointerdown', 'keydown', 'focusin'])
      scroller.addEventListener(type, () => (pinned.current = undefined), options);
    // The wheel over a note's frame is heard of only as a scroll that nothing here has asked for.
    let placed = 0;
    const place = () => {
      keepInView();
      placed = scroller.scrollTop;
    };
    const onScroll = () => {
      if (Math.abs(scroller.scrollTop - placed) > 1) pinned.current = undefined;
      note();
    };
    scroller.addEventListener('scroll', onScroll, options);
    const sizes = new ResizeObserver(place);
    for (const element of [scroller, ...scroller.children]) sizes.observe(element);
    place();
    return () => {
      done.abort();
      sizes.disconnect();
    };
  }, [scroller, newest, target]);
}

/** A conversation's cards, oldest first. Only those near the view are fetched and drawn, however many there are. */
export function Stack({ members, means }: { members: Member[]; means: Means }) {
  const { t } = useTranslation();
  const [scroller, setScroller] = useState<HTMLElement | null>(null);
  const [watch, setWatch] = useState<Watch>();
  const [attach] = useState(() => (element: HTMLElement | null) => {
    setScroller(element);
    setWatch(() => (element ? watchNearness(element) : undefined));
  });
  usePinned(scroller, members);
  const isAlone = members.length === 1;
  return (
    <div ref={attach} className="stacked" role="group" aria-label={t('conversation.cards')} tabIndex={0}>
      <div>
        {members.map(({ ref }) => (
          <Slot key={ref} id={ref} {...{ watch, means, isAlone }} />
        ))}
      </div>
    </div>
  );
}

interface SlotProps {
  id: string;
  watch?: Watch;
  means: Means;
  isAlone: boolean;
}

/** A card's place. It keeps the card's last height while that is not drawn, so that nothing below it moves. */
const Slot = memo(function Slot({ id, watch, means, isAlone }: SlotProps) {
  const slot = useRef<HTMLDivElement>(null);
  const [{ isNear, height }, setPlace] = useState<{ isNear: boolean; height?: number }>({ isNear: false });
  useEffect(() => {
    const element = slot.current;
    if (!element) return undefined;
    return watch?.(element, (near) => {
      const drawn = !near && element.firstChild ? element.offsetHeight : undefined;
      setPlace((before) => (before.isNear === near ? before : { isNear: near, height: drawn ?? before.height }));
    });
  }, [watch]);
  return (
    <div ref={slot} className="slot" data-ref={id} style={{ '--height': height && `${height}px` } as object}>
      {isNear && <TransferCard {...{ id, means, isAlone }} />}
    </div>
  );
});
