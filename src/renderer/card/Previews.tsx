import { File, Files } from 'lucide-react';
import { type DragEvent, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { FileEntry } from '../../core/envelope/manifest';
import type { Transfer } from '../../core/store/transfer';
import { formatBytes } from '../../core/text/format';
import { plainLine } from '../../core/text/plain';
import { act, useAnswer } from '../state/requests';
import { openSheet } from '../state/view';

const TILES = 4;
/** A preview is hashed first, which is too much work to do unasked for a large file. */
const LARGEST_PREVIEW = 32 * 2 ** 20;
/** A tiny file can declare a picture that takes gigabytes to draw. Its size is known before any of it is decoded. */
const MOST_PIXELS = 64e6;

/** Lets an element be dragged out of the window as the file that it stands for. */
export const draggingOut = (id: string, path: string) => ({
  draggable: true,
  onDragStart(event: DragEvent) {
    event.preventDefault();
    void act('dragOut', { id, path });
  },
});

interface Props {
  id: string;
  file: FileEntry;
  /** How many characters of a text to show. */
  length?: number;
}

export function Preview(props: Props) {
  return props.file.size > LARGEST_PREVIEW ? <File /> : <LoadedPreview {...props} />;
}

function LoadedPreview({ id, file: { path }, length }: Props) {
  const { value: preview } = useAnswer('preview', [{ id, path }]);
  const [drawable, setDrawable] = useState<boolean>();
  if (preview?.kind === 'text')
    return <span className="text">{preview.text.slice(0, length) + (preview.cut ? '…' : '')}</span>;
  if (preview?.kind !== 'image' || drawable === false) return <File />;
  const source = `/thumbnail?${new URLSearchParams({ id, path }).toString()}`;
  return (
    <img
      src={source}
      alt=""
      decoding="async"
      draggable={false}
      style={drawable ? undefined : { display: 'none' }}
      onLoad={({ currentTarget: image }) => setDrawable(image.naturalWidth * image.naturalHeight <= MOST_PIXELS)}
      onError={() => setDrawable(false)}
    />
  );
}

export function Previews({ transfer: { ref: id, files, fileCount } }: { transfer: Transfer }) {
  const { t } = useTranslation();
  const shown = files.slice(0, fileCount > TILES ? TILES - 1 : TILES);
  if (shown.length === 0) return null;
  return (
    <div className="tiles">
      {shown.map((file) => (
        <button
          key={file.path}
          type="button"
          title={plainLine(file.path)}
          onClick={() => openSheet({ kind: 'details', id, path: file.path })}
          {...draggingOut(id, file.path)}
        >
          <span className="picture" aria-hidden>
            <Preview id={id} file={file} length={240} />
          </span>
          <span className="one-line">{plainLine(file.path.split('/').at(-1) ?? '')}</span>
          <span className="muted">{formatBytes(file.size)}</span>
        </button>
      ))}
      {fileCount > shown.length && (
        <button type="button" onClick={() => openSheet({ kind: 'details', id })}>
          <span className="picture">
            <Files />
          </span>
          <span className="one-line">{t('card.moreFiles', { count: fileCount - shown.length })}</span>
        </button>
      )}
    </div>
  );
}
