import { memo, useDeferredValue, useEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { Member } from '../../core/history/cards';
import type { Means } from '../card/offers';
import { usePinned } from './pinned';
import { TransferCard } from './TransferCard';

/** How far outside the view a card is still drawn. */
const NEAR = '500px';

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
  // Hundreds of slots are then made a few at a time, after the rest of the pane.
  const slots = useDeferredValue(members, []);
  const isAlone = members.length === 1;
  return (
    <div ref={attach} className="stacked" role="group" aria-label={t('conversation.cards')} tabIndex={0}>
      <div>
        {slots.map(({ ref }) => (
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
