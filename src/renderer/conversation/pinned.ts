import { useLayoutEffect, useRef, useState } from 'react';
import type { Member } from '../../core/history/cards';
import { useSelection } from '../state/selection';

/** So close to the end, the person is following the conversation and not reading back. */
const FOLLOWING_PX = 40;
const GAP_PX = 12;

/**
 * Keeps one card in view while the cards around it load and grow, until the person scrolls or clicks. A new card takes
 * its place only if they are at the end.
 */
export function usePinned(scroller: HTMLElement | null, members: Member[]): void {
  const target = useSelection((selection) => selection.target);
  const newest = members.at(-1)?.ref;
  const [firstUnread] = useState(() => members.find(({ unread }) => unread)?.ref);
  const pinned = useRef<string>(undefined);
  const isFollowing = useRef(false);

  useLayoutEffect(() => {
    pinned.current = target ? target.ref : firstUnread;
    isFollowing.current = !pinned.current;
  }, [target, firstUnread]);

  useLayoutEffect(() => {
    if (!scroller) return undefined;
    if (isFollowing.current) pinned.current = newest;
    let placedAt = 0;
    const noteWhere = () => {
      const isAtEnd = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop < FOLLOWING_PX;
      isFollowing.current = isAtEnd || pinned.current === newest;
    };
    const place = () => {
      const slot = pinned.current && scroller.querySelector<HTMLElement>(`[data-ref="${pinned.current}"]`);
      if (slot) scroller.scrollTo({ top: slot.offsetTop - GAP_PX });
      // The browser's own way of holding the view still would fight this one.
      scroller.style.setProperty('overflow-anchor', slot ? 'none' : 'auto');
      placedAt = scroller.scrollTop;
      noteWhere();
    };
    const release = () => {
      pinned.current = undefined;
      place();
    };
    // A card that shrinks at the end scrolls the view too, and that is not the person's doing.
    const onScroll = () => {
      const end = scroller.scrollHeight - scroller.clientHeight;
      if (Math.abs(scroller.scrollTop - Math.min(placedAt, end)) > 1) release();
    };
    const done = new AbortController();
    scroller.addEventListener('scroll', onScroll, { signal: done.signal });
    for (const type of ['pointerdown', 'keydown']) scroller.addEventListener(type, release, { signal: done.signal });
    const sizes = new ResizeObserver(place);
    for (const element of [scroller, ...scroller.children]) sizes.observe(element);
    place();
    return () => {
      done.abort();
      sizes.disconnect();
    };
  }, [scroller, newest, target]);
}
