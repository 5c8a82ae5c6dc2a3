import './viewer.css';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { useView } from '../state/view';
import { postable } from '../shell/keys';
import { isSearchable } from './kinds';
import { LinkBar } from './LinkBar';
import { type Content, type FrameMessage, leavesFrame, type Showing, type WindowMessage } from './messages';

/** Markdown can be written to hang its parser. A frame that is slower than this to take a file, or to draw it, is replaced. */
const TAKE_MS = 4000;
const DRAW_MS = 8000;
const DRAG_HANDOVER_MS = 500;

/** Each host gets a process of its own, so moving to the next leaves a hung one behind. */
let stuckFrames = 0;
const presentOrigin = () => `waybill://viewer-${stuckFrames}`;

/** Opens the find bar of the frame inside this element. Answers whether there is one, with words to find. */
export function findIn(element: Element | null | undefined): boolean {
  const frame = element?.querySelector<HTMLIFrameElement>('iframe[data-searchable=true]');
  frame?.focus();
  frame?.contentWindow?.postMessage({ type: 'find' } satisfies WindowMessage, frame.src);
  return !!frame;
}

interface Props {
  /** Drawn again whenever this is another object. */
  content: Content;
  find?: string;
  /** Another file of the same transfer, for a gallery or a picture in Markdown. */
  read?: (path: string) => Promise<Blob | undefined>;
  onChoose?: (path: string) => void;
}

/** Draws a peer's content apart from the window: in another origin, with no bridge and no network. */
export function Frame({ content, find, read, onChoose }: Props) {
  const { t, i18n } = useTranslation();
  const frame = useRef<HTMLIFrameElement>(null);
  const hangTimer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const hung = useRef<Content>(undefined);
  const ready = useRef(false);
  const [origin, setOrigin] = useState(presentOrigin);
  const [link, setLink] = useState<{ address: string; in: Content }>();
  const [dragging, setDragging] = useState(false);
  const dropping = useView((view) => view.dropping);

  const show = useEffectEvent(() => {
    const showing: Showing = {
      type: 'show',
      content,
      find,
      asText: hung.current === content,
      language: i18n.language,
      words: t('frame', { returnObjects: true }),
    };
    frame.current?.contentWindow?.postMessage(showing, origin);
  });
  const replaceAfter = useEffectEvent((ms: number, culprit?: Content) => {
    clearTimeout(hangTimer.current);
    // Showing it as text is the last resort, so that is given all the time it needs.
    if (culprit && culprit === hung.current) return;
    hangTimer.current = setTimeout(() => {
      [hung.current, ready.current] = [culprit, false];
      stuckFrames += 1;
      setOrigin(presentOrigin());
    }, ms);
  });
  useEffect(() => {
    if (ready.current) show();
    replaceAfter(TAKE_MS);
    return () => clearTimeout(hangTimer.current);
  }, [content, find, i18n.language]);

  const hear = useEffectEvent(({ source, data: message, ports }: MessageEvent<FrameMessage>) => {
    if (!source || source !== frame.current?.contentWindow) return;
    switch (message.type) {
      case 'ready':
        ready.current = true;
        show();
        break;
      case 'taken':
        replaceAfter(DRAW_MS, content);
        break;
      case 'drawn':
        clearTimeout(hangTimer.current);
        break;
      case 'read':
        void Promise.resolve(read?.(message.path)).then((bytes) => ports[0]?.postMessage(bytes));
        break;
      case 'choose':
        onChoose?.(message.path);
        break;
      case 'link':
        setLink({ address: message.address, in: content });
        break;
      case 'key':
        if (leavesFrame(message.key))
          frame.current.dispatchEvent(new KeyboardEvent('keydown', { ...postable(message.key), bubbles: true }));
        break;
      case 'dragging':
        // A drop belongs to the window, which hears of one only while the frame is out of the way.
        setDragging(true);
        setTimeout(() => setDragging(false), DRAG_HANDOVER_MS);
        break;
    }
  });
  useEffect(() => {
    const listener = (event: MessageEvent<FrameMessage>) => hear(event);
    window.addEventListener('message', listener);
    return () => window.removeEventListener('message', listener);
  }, []);

  return (
    <div className="frame">
      <iframe
        key={origin}
        ref={frame}
        title={t('viewer.title')}
        src={`${origin}/viewer.html`}
        sandbox="allow-scripts allow-same-origin"
        data-searchable={isSearchable(content.kind)}
        style={dragging || dropping ? { pointerEvents: 'none' } : undefined}
      />
      {link?.in === content && <LinkBar key={link.address} address={link.address} onClose={() => setLink(undefined)} />}
    </div>
  );
}
