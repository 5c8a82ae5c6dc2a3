import { Minus, Plus } from 'lucide-react';
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { Button } from '../../ui/Button';
import { useWords } from './window';

const STEP = 1.25;
const SMALLEST = 0.02;
const LARGEST = 16;
const KEYS: Partial<Record<string, number>> = { '+': STEP, '=': STEP, '-': 1 / STEP };

/** The frame's size, which its content fills. */
export function useFrameSize() {
  const measure = () => ({ width: window.innerWidth, height: window.innerHeight });
  const [size, setSize] = useState(measure);
  useEffect(() => {
    const onResize = () => setSize(measure());
    window.addEventListener('resize', onResize);
    return () => window.removeEventListener('resize', onResize);
  }, []);
  return size;
}

/** A scale that is `fit` until the person zooms, by the buttons, + and -, or Ctrl and the wheel. */
export function useZoom(scroller: RefObject<HTMLElement | null>, fit: number) {
  const words = useWords();
  const [chosen, choose] = useState<number>();
  const scale = chosen ?? fit;
  const centre = useRef<{ x: number; y: number }>(undefined);

  const zoomTo = (next?: number) => {
    const view = scroller.current;
    if (!view) return;
    const x = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
    centre.current = { x, y: (view.scrollTop + view.clientHeight / 2) / view.scrollHeight };
    choose(next && Math.min(LARGEST, Math.max(SMALLEST, next)));
  };
  // What was in the middle stays there.
  useLayoutEffect(() => {
    const view = scroller.current;
    const at = centre.current;
    if (at && view)
      view.scrollTo(at.x * view.scrollWidth - view.clientWidth / 2, at.y * view.scrollHeight - view.clientHeight / 2);
  }, [scroller, chosen]);

  const zoomBy = useEffectEvent((factor: number) => zoomTo(scale * factor));
  useEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal, passive: false };
    const onWheel = (event: WheelEvent) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      zoomBy(Math.exp(-event.deltaY / 400));
    };
    window.addEventListener('wheel', onWheel, options);
    // With Ctrl these keys zoom the whole window, and in the find bar they are text.
    const onKey = ({ key, ctrlKey, metaKey, target }: KeyboardEvent) => {
      if (KEYS[key] && !ctrlKey && !metaKey && !(target instanceof HTMLInputElement)) zoomBy(KEYS[key]);
    };
    window.addEventListener('keydown', onKey, options);
    return () => listening.abort();
  }, []);

  const tools = (
    <>
      <Button look="quiet icon" aria-label={words.zoomOut} onPress={() => zoomTo(scale / STEP)}>
        <Minus />
      </Button>
      <output>{Math.round(scale * 100)}%</output>
      <Button look="quiet icon" aria-label={words.zoomIn} onPress={() => zoomTo(scale * STEP)}>
        <Plus />
      </Button>
      <Button look="quiet" onPress={() => zoomTo(chosen ? undefined : 1)}>
        {chosen ? words.fit : words.fullSize}
      </Button>
    </>
  );
  return { scale, tools, toggle: () => zoomTo(chosen ? undefined : 1) };
}
