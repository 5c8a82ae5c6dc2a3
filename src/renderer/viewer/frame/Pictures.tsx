import { useVirtualizer } from '@tanstack/react-virtual';
import { ImageOff } from 'lucide-react';
import pLimit from 'p-limit';
import { type PointerEvent, useEffect, useRef, useState } from 'react';
import { printableLine } from '../../../core/text/printable';
import { Name } from '../../ui/Name';
import { nameOf, pictureTypeOf } from '../kinds';
import { ask, readFile, useWords } from './window';
import { useFrameSize, useZoom } from './Zoom';

/** A tiny file can declare a picture that takes gigabytes to draw. Its size is known before any of it is decoded. */
const MOST_PIXELS = 64e6;
const SHRUNK_FROM_PIXELS = 1e6;
const MARGIN = 16;
const TILE = 170;

type Loaded = { url: string; width: number; height: number } | { why: 'badPicture' | 'vastPicture' };

function measure(url: string): Promise<Loaded> {
  return new Promise((resolve) => {
    const image = new Image();
    image.onerror = () => resolve({ why: 'badPicture' });
    image.onload = () => {
      const { naturalWidth: width, naturalHeight: height } = image;
      resolve(width * height > MOST_PIXELS ? { why: 'vastPicture' } : { url, width, height });
    };
    image.src = url;
  });
}

/** A gallery of photographs kept at full size would hold 50 MB for each. */
async function thumbnailOf(bytes: Blob, { width, height }: { width: number; height: number }): Promise<Blob> {
  const scale = (2 * TILE) / Math.sqrt(width * height);
  const resizeWidth = Math.ceil(width * scale);
  const resizeHeight = Math.ceil(height * scale);
  const bitmap = await createImageBitmap(bytes, { resizeWidth, resizeHeight, resizeQuality: 'medium' });
  const canvas = new OffscreenCanvas(resizeWidth, resizeHeight);
  canvas.getContext('bitmaprenderer')?.transferFromImageBitmap(bitmap);
  return canvas.convertToBlob({ type: 'image/webp' });
}

const fewAtOnce = pLimit(3);

/** The picture at this path of the transfer. It is asked for unless its `bytes` are at hand. */
export function useLoadedPicture(path: string | undefined, bytes?: Blob, isTile = false): Loaded | undefined {
  const [loaded, setLoaded] = useState<Loaded>();
  useEffect(() => {
    if (path === undefined) return undefined;
    const gone = new AbortController();
    const isWanted = () => !gone.signal.aborted;
    void fewAtOnce(async () => {
      const type = pictureTypeOf(path);
      const found = type && isWanted() ? (bytes ?? (await readFile(path))) : undefined;
      const open = (blob: Blob) => {
        const url = URL.createObjectURL(blob);
        gone.signal.addEventListener('abort', () => URL.revokeObjectURL(url));
        return measure(url);
      };
      if (!isWanted()) return;
      const whole = new Blob(found ? [found] : [], { type });
      let result = await open(whole);
      if (isTile && 'url' in result && result.width * result.height > SHRUNK_FROM_PIXELS) {
        // An SVG can't be shrunk this way, and needn't be.
        const small = await thumbnailOf(whole, result).catch(() => undefined);
        if (small && isWanted()) result = await open(small);
      }
      if (isWanted()) setLoaded(result);
    });
    return () => gone.abort();
  }, [path, bytes, isTile]);
  return loaded;
}

export function Picture({ path, bytes }: { path: string; bytes: Blob }) {
  const words = useWords();
  const picture = useLoadedPicture(path, bytes);
  if (!picture) return null;
  if ('why' in picture) return <p className="failure muted">{words[picture.why]}</p>;
  return <Zoomable {...picture} alt={printableLine(nameOf(path))} />;
}

function Zoomable({ url, width, height, alt }: { url: string; width: number; height: number; alt: string }) {
  const scroller = useRef<HTMLDivElement>(null);
  const frame = useFrameSize();
  const fit = Math.min(1, (frame.width - 2 * MARGIN) / width, (frame.height - 2 * MARGIN) / height);
  const { scale, tools, toggle } = useZoom(scroller, fit);
  const pan = ({ buttons, movementX, movementY }: PointerEvent) =>
    buttons === 1 && scroller.current?.scrollBy(-movementX, -movementY);
  return (
    <>
      <div ref={scroller} className="scroller stage" tabIndex={0}>
        <img
          src={url}
          alt={alt}
          width={width * scale}
          height={height * scale}
          draggable={false}
          onPointerMove={pan}
          onDoubleClick={toggle}
        />
      </div>
      <div className="tools row">
        <span className="muted">
          {width} × {height}
        </span>
        {tools}
      </div>
    </>
  );
}

export function Gallery({ paths }: { paths: string[] }) {
  const scroller = useRef<HTMLDivElement>(null);
  const columns = Math.max(1, Math.floor((useFrameSize().width - MARGIN) / TILE));
  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler is not used.
  const rows = useVirtualizer({
    count: Math.ceil(paths.length / columns),
    getScrollElement: () => scroller.current,
    estimateSize: () => TILE,
  });
  const items = rows.getVirtualItems();
  const shown = paths.slice((items[0]?.index ?? 0) * columns, ((items.at(-1)?.index ?? -1) + 1) * columns);
  const grid = { gridTemplateColumns: `repeat(${columns}, 1fr)`, gridAutoRows: TILE };
  return (
    <div ref={scroller} className="scroller gallery">
      <div style={{ ...grid, height: rows.getTotalSize(), paddingTop: items[0]?.start }}>
        {shown.map((path) => (
          <Tile key={path} path={path} />
        ))}
      </div>
    </div>
  );
}

function Tile({ path }: { path: string }) {
  const picture = useLoadedPicture(path, undefined, true);
  return (
    <button type="button" onClick={() => ask({ type: 'choose', path })}>
      <span className="thumbnail">
        {picture &&
          ('url' in picture ? <img src={picture.url} alt="" decoding="async" draggable={false} /> : <ImageOff />)}
      </span>
      <Name text={printableLine(nameOf(path))} />
    </button>
  );
}
