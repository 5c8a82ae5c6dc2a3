import { ChevronLeft, ChevronRight, Copy, Ellipsis, File, TextSearch } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { TreeRow } from '../../core/history/views';
import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { copyText, draggingOut, fileActions, open } from '../card/perform';
import { markRead } from '../card/reading';
import { Button } from '../ui/Button';
import { Menu } from '../ui/Menu';
import { Name } from '../ui/Name';
import { Tabs } from '../ui/Tabs';
import { findIn, Frame } from './Frame';
import { isSearchable, nameOf } from './kinds';
import type { Loaded } from './load-worker';
import type { Content } from './messages';
import { loadFile, READ_LIMIT_BYTES, READ_UNASKED_BYTES } from './verified';

const COPY_LIMIT_BYTES = 32 * 2 ** 20;
/** These go without saying. */
const USUAL_ENCODINGS = ['ascii', 'utf-8'];

interface Props {
  id: string;
  file: TreeRow;
  /** Why no file of this transfer can be shown. */
  absent?: 'quarantined';
  /** Words to find in it from the start. */
  find?: string;
  /** Goes to the previous or the next file, where there is one. */
  steps?: Record<'previous' | 'next', (() => void) | undefined>;
  read: (path: string) => Promise<Blob | undefined>;
  onChoose: (path: string) => void;
}

export function FileView({ id, file, absent, find, steps, read, onChoose }: Props) {
  const { t } = useTranslation();
  const [loaded, setLoaded] = useState<Loaded & { file: TreeRow }>();
  const [askedFor, setAskedFor] = useState<TreeRow>();
  const [form, setForm] = useState<'drawn' | 'source'>('drawn');
  const unread = absent ?? whyUnread(file, askedFor === file);
  useEffect(() => {
    if (unread) return undefined;
    const moved = new AbortController();
    void loadFile(id, file, moved.signal).then((result) => moved.signal.aborted || setLoaded({ ...result, file }));
    return () => moved.abort();
  }, [id, file, unread]);

  // The last file stays in the frame, out of sight, until the next is ready, so that the frame needn't start again.
  const content = useMemo((): Content | undefined => {
    if (!loaded || 'why' in loaded) return undefined;
    const {
      kind,
      bytes,
      text,
      file: { path },
    } = loaded;
    return form === 'source' && text ? { kind: 'text', path, bytes: text } : { kind, path, bytes };
  }, [loaded, form]);
  const present = loaded?.file === file ? loaded : undefined;
  const { kind, text, encoding, isRestored } = present && 'bytes' in present ? present : {};
  const why = unread ?? (present && 'why' in present ? present.why : undefined);
  const facts = [formatBytes(file.size), encoding && !USUAL_ENCODINGS.includes(encoding) && encoding.toUpperCase()];
  const view = useRef<HTMLElement>(null);
  const copy = async (whole: Blob) => {
    await copyText(t, await whole.text());
    await markRead([id]);
  };
  return (
    <section ref={view} className="file-view" aria-label={printableLine(file.path)} aria-busy={!why && !kind}>
      <div className="file-bar row">
        <h3 className="row grow" {...(!absent && draggingOut(id, file.path))}>
          <Name text={printableLine(nameOf(file.path))} />
          <span className="size muted small">{facts.filter(Boolean).join(' · ')}</span>
        </h3>
        {text && kind !== 'text' && (
          <Tabs label={t('viewer.form.label')} tabs={['drawn', 'source']} chosen={form} onChoose={setForm}>
            {(each) => t(`viewer.form.${each}`)}
          </Tabs>
        )}
        {text && text.size <= COPY_LIMIT_BYTES && (
          <Button
            look="quiet icon"
            aria-label={t('viewer.copyText')}
            title={t('viewer.copyText')}
            onPress={() => copy(text)}
          >
            <Copy />
          </Button>
        )}
        {kind && content && isSearchable(content.kind) && (
          <Button
            look="quiet icon"
            aria-label={t('frame.find')}
            title={t('frame.find')}
            onPress={() => findIn(view.current)}
          >
            <TextSearch />
          </Button>
        )}
        {steps && (
          <div className="row steps">
            <Button
              look="quiet icon"
              aria-label={t('viewer.previous')}
              aria-disabled={!steps.previous}
              onPress={steps.previous}
            >
              <ChevronLeft />
            </Button>
            <Button look="quiet icon" aria-label={t('viewer.next')} aria-disabled={!steps.next} onPress={steps.next}>
              <ChevronRight />
            </Button>
          </div>
        )}
        <Menu className="button quiet icon" aria-label={t('viewer.more')} items={fileActions(t, id, file, !absent)}>
          <Ellipsis />
        </Menu>
      </div>
      {file.storedAs && <p className="stored-as muted small">{t('viewer.storedAs', { path: file.storedAs })}</p>}
      {isRestored && <p className="stored-as muted small">{t('viewer.original')}</p>}
      {why && (
        <NotShown text={t(`viewer.notShown.${why}`, { limit: formatBytes(READ_LIMIT_BYTES) })} file={file}>
          {why === 'large' && <Button onPress={() => setAskedFor(file)}>{t('viewer.show')}</Button>}
          {!absent && why !== 'notKept' && (
            <Button onPress={() => open(t, id, file.path)}>{t('viewer.openOutside')}</Button>
          )}
        </NotShown>
      )}
      {content && !why && <Frame {...{ content, find, read, onChoose }} />}
    </section>
  );
}

function whyUnread({ size }: TreeRow, asked: boolean) {
  if (size === 0) return 'empty';
  if (size > READ_LIMIT_BYTES) return 'tooLarge';
  return size > READ_UNASKED_BYTES && !asked ? 'large' : undefined;
}

function NotShown({ text, file, children }: { text: string; file: TreeRow; children: ReactNode }) {
  return (
    <div className="empty stack">
      <File />
      <p>{text}</p>
      <code className="muted">SHA-256 {file.sha256}</code>
      <div className="row">{children}</div>
    </div>
  );
}
