import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';

const PAGE = '<!doctype html><link rel="stylesheet" href="note.css"><body class="markdown">';

/** The window treats these alike wherever they happen, so they are raised again on the frame's element. */
const PASSED_ON = ['keydown', 'click', 'paste', 'dragenter', 'dragover', 'dragleave', 'drop'];

/** Past this many characters of HTML, only the blocks in view are laid out. */
const LONG = 20_000;

interface Props {
  markup: string;
  onHeight: (height: number) => void;
  onLink: (address: string) => void;
}

/** A document in which no script can run and the preload doesn't. The window fills it, measures it and hears its clicks. */
export function NoteFrame({ markup, onHeight, onLink }: Props) {
  const { t } = useTranslation();
  const frame = useRef<HTMLIFrameElement>(null);
  const [loads, setLoads] = useState(0);
  const bodyOf = () => (loads > 0 ? frame.current?.contentDocument?.body : undefined);

  const fill = useEffectEvent(() => {
    const body = bodyOf();
    if (!body) return;
    body.classList.toggle('long', markup.length > LONG);
    body.innerHTML = markup;
  });
  useLayoutEffect(() => fill(), [loads, markup]);

  const hear = useEffectEvent((event: Event) => {
    const { address } = (event.target as Partial<HTMLElement>).closest?.('a')?.dataset ?? {};
    const isPressed = event.type === 'click' || (event as KeyboardEvent).key === 'Enter';
    if (address !== undefined && isPressed) {
      event.preventDefault();
      onLink(address);
      return;
    }
    const again = new (event.constructor as typeof Event)(event.type, event);
    if (frame.current?.dispatchEvent(again) === false) event.preventDefault();
  });
  const watch = useEffectEvent(() => {
    const body = bodyOf();
    if (!body) return undefined;
    const sizes = new ResizeObserver(() => onHeight(Math.ceil(body.getBoundingClientRect().height)));
    sizes.observe(body);
    for (const type of PASSED_ON) body.ownerDocument.addEventListener(type, (event) => hear(event));
    return () => sizes.disconnect();
  });
  useEffect(() => watch(), [loads]);

  return (
    <iframe
      ref={frame}
      title={t('details.note')}
      sandbox="allow-same-origin"
      srcDoc={PAGE}
      onLoad={() => setLoads(loads + 1)}
    />
  );
}
