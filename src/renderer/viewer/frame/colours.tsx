import { useEffect, useState } from 'react';
import { printable } from '../../../core/text/printable';
import type { Passage, Token } from '../highlight';
import { COLOUR_LIMIT } from '../rows/lines';

/** Runs while anything on show wants colours. Ending it with them frees it from a file that it can't finish. */
let shared: { worker: Worker; users: number } | undefined;

/** The tokens of every line of the passages, once a worker has found them. Text is drawn plain until then. */
export function useColours(passages: Passage[]): Token[][] | undefined {
  const [lines, setLines] = useState<Token[][]>();
  useEffect(() => {
    const length = passages.reduce((sum, { text }) => sum + text.length, 0);
    if (length === 0 || length > COLOUR_LIMIT) return undefined;
    const mine = (shared ??= { worker: new Worker('colour-worker.js', { type: 'module' }), users: 0 });
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }: MessageEvent<Token[][]>) => setLines(data);
    mine.worker.postMessage(passages, [port2]);
    mine.users += 1;
    return () => {
      port1.close();
      if (--mine.users > 0) return;
      mine.worker.terminate();
      shared = undefined;
    };
  }, [passages]);
  return lines;
}

export const coloured = (tokens: Token[]) =>
  tokens.map(([text, className], index) => (
    <span key={index} className={className}>
      {printable(text)}
    </span>
  ));
