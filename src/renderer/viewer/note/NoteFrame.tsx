import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import { listenInside } from '../scriptless';

const PAGE = '<!doctype html><link rel="stylesheet" href="note.css"><body class="markdown">';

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

  const follow = useEffectEvent(onLink);
  const watch = useEffectEvent(() => {
    const body = bodyOf();
    if (!body || !frame.current) return undefined;
    const sizes = new ResizeObserver(() => onHeight(Math.ceil(body.getBoundingClientRect().height)));
    sizes.observe(body);
    listenInside(frame.current, (address) => follow(address));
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
