import DOMPurify from 'dompurify';
import pLimit from 'p-limit';
import { useEffect, useMemo, useRef, useState } from 'react';
import { printableLine } from '../../../core/text/printable';
import { pictureTypeOf } from '../kinds';
import { listenInside } from '../scriptless';
import { follow, pathWithin } from './addresses';
import { Findable } from './find';
import { readFile, useWords } from './window';

/**
 * The page without its scripts, and with each address moved to an attribute that the browser does nothing with.
 * The frame's policy would block those addresses too, but not a look-up of their hosts.
 */
function disarm(html: string, path: string) {
  const parsed = new DOMParser().parseFromString(html, 'text/html');
  let lacksSomething = !!parsed.querySelector('script:not([type*=json]), iframe, object, embed, audio, video');
  for (const element of parsed.querySelectorAll('[data-address], [data-file], [data-place]'))
    for (const name of ['data-address', 'data-file', 'data-place']) element.removeAttribute(name);
  for (const link of parsed.querySelectorAll('a, area')) {
    const address = link.getAttribute('href') ?? link.getAttribute('xlink:href');
    for (const name of ['href', 'xlink:href']) link.removeAttribute(name);
    if (address === null) continue;
    const attributes = { 'data-address': address, title: printableLine(address), role: 'link', tabindex: '0' };
    for (const [name, value] of Object.entries(attributes)) link.setAttribute(name, value);
  }
  for (const element of parsed.querySelectorAll('img[src]:not([src^="data:"]), link[rel~=stylesheet i][href]')) {
    const file = pathWithin(path, element.getAttribute('src') ?? element.getAttribute('href') ?? '');
    const standIn = element.localName === 'img' ? element : parsed.createElement('style');
    standIn.removeAttribute('src');
    if (file === undefined) lacksSomething = true;
    else standIn.setAttribute('data-file', file);
    if (element.getAttribute('media')) standIn.setAttribute('media', element.getAttribute('media') ?? '');
    if (standIn !== element) element.replaceWith(standIn);
  }
  const page = DOMPurify.sanitize(parsed.documentElement.outerHTML, {
    WHOLE_DOCUMENT: true,
    RETURN_DOM: true,
    FORBID_TAGS: ['audio', 'video', 'source', 'track'],
    FORBID_ATTR: ['srcset', 'action', 'background'],
  }) as HTMLElement;
  return { page, lacksSomething };
}

const fewAtOnce = pLimit(3);

/** Gives the page its pictures and style sheets, where those came in the same transfer. */
function supplyFiles(page: Document, gone: AbortSignal) {
  for (const element of page.querySelectorAll<HTMLElement>('[data-file]')) {
    void fewAtOnce(async () => {
      const { file = '' } = element.dataset;
      const bytes = gone.aborted ? undefined : await readFile(file);
      if (!bytes || gone.aborted) return;
      if (element.localName === 'style') {
        element.textContent = await bytes.text();
        return;
      }
      const url = URL.createObjectURL(new Blob([bytes], { type: pictureTypeOf(file) }));
      gone.addEventListener('abort', () => URL.revokeObjectURL(url));
      element.setAttribute('src', url);
    });
  }
}

/** A web page with its own styles, in a frame that runs no script and whose policy lets it load nothing. */
export function Html({ path, text }: { path: string; text: string }) {
  const words = useWords();
  const { page, lacksSomething } = useMemo(() => disarm(text, path), [text, path]);
  const body = useRef<HTMLElement>(null);
  const [inner, setInner] = useState<Document>();
  useEffect(() => {
    const gone = new AbortController();
    if (inner) supplyFiles(inner, gone.signal);
    return () => gone.abort();
  }, [inner]);

  const fill = (frame: HTMLIFrameElement) => {
    const blank = frame.contentDocument;
    if (!blank) return;
    page.querySelector('head')?.prepend(...blank.head.children);
    page.querySelector('body')?.setAttribute('data-place', '0');
    // Written out and parsed there, since its `style` attributes were refused under this frame's policy.
    blank.documentElement.innerHTML = page.innerHTML;
    for (const { name, value } of page.attributes) blank.documentElement.setAttribute(name, value);
    listenInside(frame, (address) => follow(path, address, blank));
    body.current = blank.body;
    setInner(blank);
  };
  return (
    <>
      {lacksSomething && <p className="notice muted small">{words.inertPage}</p>}
      <iframe
        className="web-page"
        title={words.webPage}
        src="page.html"
        sandbox="allow-same-origin"
        onLoad={({ currentTarget }) => fill(currentTarget)}
      />
      {inner && <Findable page={body} />}
    </>
  );
}
