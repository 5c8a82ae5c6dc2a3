import './viewer.css';
import { useEffect, useRef, useState } from 'react';
import { printable } from '../../core/text/printable';
import { useTurn } from '../ui/turn';
import { LinkBar } from './LinkBar';
import { NoteFrame } from './note/NoteFrame';
import { hasMarks, parseNote } from './note/parser';

/** How far outside the view a note still has its frame. */
const NEAR = '400px';

/** A note, or an agent's answer, as Markdown. It is as tall as its content, and has no ground or padding of its own. */
export function Note({ text }: { text: string }) {
  return hasMarks(text) ? <MarkdownNote text={text} /> : <p className="note-text prose">{printable(text.trim())}</p>;
}

function MarkdownNote({ text }: { text: string }) {
  const room = useRef<HTMLDivElement>(null);
  const [isNear, setIsNear] = useState(false);
  useEffect(() => {
    const margins = { rootMargin: NEAR, scrollMargin: NEAR };
    const sight = new IntersectionObserver((entries) => setIsNear(!!entries.at(-1)?.isIntersecting), margins);
    if (room.current) sight.observe(room.current);
    return () => sight.disconnect();
  }, []);

  // An answer that is still being written keeps its last drawing until the next one is ready.
  const [parsed, setParsed] = useState<{ text: string; markup?: string }>();
  const isDue = isNear && parsed?.text !== text;
  useEffect(() => {
    if (!isDue) return undefined;
    const changed = new AbortController();
    void parseNote(text, changed.signal).then((markup) => {
      if (markup !== undefined || !changed.signal.aborted) setParsed({ text, markup });
    });
    return () => changed.abort();
  }, [isDue, text]);

  const [height, setHeight] = useState<number>();
  const [link, setLink] = useState<string>();
  const hasTurn = useTurn(isNear && parsed?.markup !== undefined);
  const hasFailed = !!parsed && parsed.markup === undefined;
  // Until the frame has a height, the source keeps about the right amount of room for it.
  const showsSource = hasFailed || height === undefined;
  return (
    <div className="note-text">
      <div ref={room} className="note-room" style={showsSource ? undefined : { height }}>
        {showsSource && <p className="prose">{printable(text.trim())}</p>}
        {hasTurn && parsed?.markup !== undefined && (
          <NoteFrame
            markup={parsed.markup}
            onHeight={setHeight}
            onLink={(address) => address.startsWith('#') || setLink(address)}
          />
        )}
      </div>
      {link !== undefined && <LinkBar key={link} address={link} onClose={() => setLink(undefined)} />}
    </div>
  );
}
