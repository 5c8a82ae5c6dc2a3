import pLimit from 'p-limit';

/** Markdown can be written to hang its parser. A worker that takes longer than this over one note is replaced. */
const PARSE_MS = 8000;

/** Anything that could be Markdown: a mark, an address, a list, or a line under a heading. */
const MARKS = /[*_`#>[|\\]|~~|&\w+;|https?:|www\.|\w@\w|^\s*([-+]|\d+[.)])\s|^[-=]+\s*$/m;

export const hasMarks = (note: string) => MARKS.test(note);

let worker: Worker | undefined;
const oneAtATime = pLimit(1);

function askWorker(note: string): Promise<string | undefined> {
  const asked = (worker ??= new Worker('note-worker.js', { type: 'module' }));
  return new Promise((resolve) => {
    const giveUp = () => {
      clearTimeout(timer);
      asked.terminate();
      worker = undefined;
      resolve(undefined);
    };
    const timer = setTimeout(giveUp, PARSE_MS);
    asked.onerror = giveUp;
    asked.onmessage = ({ data }: MessageEvent<string>) => {
      clearTimeout(timer);
      resolve(data);
    };
    asked.postMessage(note);
  });
}

/** The note as HTML, or `undefined` if it can't be parsed, or is no longer wanted when its turn comes. */
export const parseNote = (note: string, signal: AbortSignal) =>
  oneAtATime(() => (signal.aborted ? undefined : askWorker(note)));
