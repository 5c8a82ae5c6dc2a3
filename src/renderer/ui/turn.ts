import pLimit from 'p-limit';
import { useEffect, useState } from 'react';

const oneAtATime = pLimit(1);
const nextFrame = () => new Promise(requestAnimationFrame);

/** Becomes true in a frame that no other caller gets. Many costly things that are due together then make no long task. */
export function useTurn(isDue: boolean): boolean {
  const [hasCome, setHasCome] = useState(false);
  useEffect(() => {
    if (!isDue) return undefined;
    let isWanted = true;
    void oneAtATime(async () => {
      if (isWanted) await nextFrame();
      if (isWanted) setHasCome(true);
    });
    return () => {
      isWanted = false;
      setHasCome(false);
    };
  }, [isDue]);
  return isDue && hasCome;
}
