import { useVirtualizer } from '@tanstack/react-virtual';
import {
  getDocument,
  GlobalWorkerOptions,
  type PageViewport,
  type PDFDocumentProxy,
  type PDFPageProxy,
  TextLayer,
} from 'pdfjs-dist/legacy/build/pdf.mjs';
import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import { printableLine } from '../../../core/text/printable';
import { addMatches, MOST_MATCHES, patternOf } from '../rows/pattern';
import { useFind } from './find';
import { ask, useWords } from './window';
import { useFrameSize, useZoom } from './Zoom';

const PIXELS_PER_POINT = 96 / 72;
const MOST_CANVAS_PIXELS = 16e6;
const MOST_PICTURE_PIXELS = 64e6;
const GAP = 16;
const SIDES = 48;

const here = `${location.origin}/`;
GlobalWorkerOptions.workerSrc = `${here}pdf-worker.js`;

/** A PDF's scripts and forms need parts of pdf.js that are not in this build. */
const OPTIONS = {
  cMapUrl: here,
  standardFontDataUrl: here,
  wasmUrl: here,
  useWorkerFetch: true,
  isEvalSupported: false,
  maxImageSize: MOST_PICTURE_PIXELS,
};

type Opened = { pdf: PDFDocumentProxy; first: PageViewport } | { why: 'badPdf' | 'lockedPdf' };

export function Pdf({ bytes }: { bytes: Blob }) {
  const words = useWords();
  const [opened, setOpened] = useState<Opened>();
  useEffect(() => {
    const task = bytes.arrayBuffer().then((data) => getDocument({ data, ...OPTIONS }));
    task
      .then(({ promise }) => promise)
      .then(async (pdf) => setOpened({ pdf, first: (await pdf.getPage(1)).getViewport({ scale: PIXELS_PER_POINT }) }))
      .catch((error: unknown) =>
        setOpened({ why: (error as Error).name === 'PasswordException' ? 'lockedPdf' : 'badPdf' }),
      );
    return () => void task.then((loading) => loading.destroy());
  }, [bytes]);
  if (!opened) return null;
  return 'why' in opened ? <p className="failure muted">{words[opened.why]}</p> : <Pages {...opened} />;
}

const pageTexts = new WeakMap<PDFPageProxy, string>();

/** The page of each match, counted from 0. */
async function search(pdf: PDFDocumentProxy, words: string): Promise<number[]> {
  const pattern = patternOf(words);
  const places: number[] = [];
  for (let index = 0; index < pdf.numPages && places.length < MOST_MATCHES; index++) {
    const page = await pdf.getPage(index + 1);
    if (!pageTexts.has(page)) {
      const { items } = await page.getTextContent();
      pageTexts.set(page, items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join(''));
    }
    addMatches(places, index, pageTexts.get(page) ?? '', pattern);
  }
  return places;
}

function Pages({ pdf, first }: { pdf: PDFDocumentProxy; first: PageViewport }) {
  const scroller = useRef<HTMLDivElement>(null);
  const { scale, tools } = useZoom(scroller, Math.min(1.25, (useFrameSize().width - SIDES) / first.width));
  const width = first.width * scale;
  const height = first.height * scale;
  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler is not used.
  const pages = useVirtualizer({
    count: pdf.numPages,
    getScrollElement: () => scroller.current,
    estimateSize: () => height + GAP,
  });
  useLayoutEffect(() => pages.measure(), [pages, height]);
  useFind({
    search: (words) => search(pdf, words),
    onMatch: (page) =>
      pages.getVirtualIndexes().includes(page) || scroller.current?.scrollTo({ top: page * (height + GAP) }),
  });
  const items = pages.getVirtualItems();
  const middle = (pages.scrollOffset ?? 0) + (pages.scrollRect?.height ?? 0) / 2;
  return (
    <>
      <div ref={scroller} className="scroller stage pages" tabIndex={0}>
        <div style={{ width, height: pdf.numPages * (height + GAP), paddingTop: items[0]?.start }}>
          {items.map(({ index }) => (
            <Page key={index} {...{ pdf, width, height }} number={index + 1} />
          ))}
        </div>
      </div>
      <div className="tools row">
        <span className="muted">
          {Math.min(pdf.numPages, Math.floor(middle / (height + GAP)) + 1)} / {pdf.numPages}
        </span>
        {tools}
      </div>
    </>
  );
}

/** Every page is fitted into the first one's room, so that none need be read to know where another starts. */
function Page({
  pdf,
  number,
  width,
  height,
}: {
  pdf: PDFDocumentProxy;
  number: number;
  width: number;
  height: number;
}) {
  const room = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const gone = new AbortController();
    pdf
      .getPage(number)
      .then(async (page) => {
        const natural = page.getViewport({ scale: 1 });
        const viewport = page.getViewport({ scale: Math.min(width / natural.width, height / natural.height) });
        const sheet = await draw(page, viewport, gone.signal);
        if (!gone.signal.aborted) room.current?.replaceChildren(sheet);
      })
      // A page that can't be drawn, or was scrolled past, leaves its room empty.
      .catch(() => undefined);
    return () => gone.abort();
  }, [pdf, number, width, height]);
  return <div ref={room} className="page" data-place={number - 1} style={{ height, marginBottom: GAP }} />;
}

function element<K extends keyof HTMLElementTagNameMap>(tag: K, className: string) {
  return Object.assign(document.createElement(tag), { className });
}

/** The page as a picture, under its text, which is there to be selected and read aloud, and its links. */
async function draw(page: PDFPageProxy, viewport: PageViewport, signal: AbortSignal): Promise<HTMLElement> {
  signal.throwIfAborted();
  const sheet = element('div', 'sheet-of-paper');
  const canvas = element('canvas', '');
  const container = element('div', 'text-layer');
  const density = Math.min(devicePixelRatio, Math.sqrt(MOST_CANVAS_PIXELS / (viewport.width * viewport.height)));
  Object.assign(canvas, { width: viewport.width * density, height: viewport.height * density });
  Object.assign(sheet.style, { width: `${viewport.width}px`, height: `${viewport.height}px` });
  sheet.style.setProperty('--total-scale-factor', String(viewport.scale * viewport.userUnit));

  const picture = page.render({ canvas, viewport, transform: [density, 0, 0, density, 0, 0] });
  const text = new TextLayer({ textContentSource: page.streamTextContent(), container, viewport });
  signal.onabort = () => {
    picture.cancel();
    text.cancel();
    page.cleanup();
  };
  const [annotations] = await Promise.all([page.getAnnotations(), picture.promise, text.render()]);
  const links = (annotations as { unsafeUrl?: string; rect: number[] }[]).flatMap(({ unsafeUrl: address, rect }) => {
    if (!address) return [];
    const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = viewport.convertToViewportRectangle(rect) as number[];
    const link = Object.assign(element('button', 'pdf-link'), {
      title: printableLine(address),
      onclick: () => ask({ type: 'link', address }),
    });
    const box = { left: Math.min(x1, x2), top: Math.min(y1, y2), width: Math.abs(x2 - x1), height: Math.abs(y2 - y1) };
    for (const [side, pixels] of Object.entries(box)) link.style.setProperty(side, `${pixels}px`);
    return [link];
  });
  sheet.append(canvas, container, ...links);
  return sheet;
}
