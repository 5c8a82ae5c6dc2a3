import { ChevronLeft, ChevronRight, Ellipsis, File } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { TreeRow } from '../../core/history/views';
import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { copyText, draggingOut, fileActions, markRead, open } from '../card/perform';
import { Button } from '../ui/Button';
import { Menu } from '../ui/Menu';
import { Name } from '../ui/Name';
import { Tabs } from '../ui/Tabs';
import { Frame } from './Frame';
import { hasSource, kindOf, nameOf } from './kinds';
import type { Content } from './messages';
import { READ_LIMIT_BYTES, READ_UNASKED_BYTES, readVerified } from './verified';

/** Git looks as far for a zero byte. */
const SNIFFED_BYTES = 8000;

/** A file's bytes, or why it isn't shown. */
type Loaded = { file: TreeRow } & ({ bytes: Blob } | { why: 'changed' | 'binary' });

async function load(id: string, file: TreeRow, signal: AbortSignal): Promise<Loaded> {
  const bytes = await readVerified(id, file, signal);
  if (!bytes) return { file, why: 'changed' };
  if (kindOf(file.path) !== 'text') return { file, bytes };
  const start = new Uint8Array(await bytes.slice(0, SNIFFED_BYTES).arrayBuffer());
  return start.includes(0) ? { file, why: 'binary' } : { file, bytes };
}

interface Props {
  id: string;
  file: TreeRow;
  /** Why no file of this transfer can be shown. */
  absent?: 'sent' | 'quarantined';
  /** Goes to the previous or the next file, where there is one. */
  steps?: Record<'previous' | 'next', (() => void) | undefined>;
  read: (path: string) => Promise<Blob | undefined>;
  onChoose: (path: string) => void;
}

export function FileView({ id, file, absent, steps, read, onChoose }: Props) {
  const { t } = useTranslation();
  const [loaded, setLoaded] = useState<Loaded>();
  const [askedFor, setAskedFor] = useState<TreeRow>();
  const [form, setForm] = useState<'drawn' | 'source'>('drawn');
  const unread = absent ?? whyUnread(file, askedFor === file);
  useEffect(() => {
    if (unread) return undefined;
    const moved = new AbortController();
    void load(id, file, moved.signal).then((result) => moved.signal.aborted || setLoaded(result));
    return () => moved.abort();
  }, [id, file, unread]);

  // The last file stays in the frame, out of sight, until the next is ready, so that the frame needn't start again.
  const content = useMemo((): Content | undefined => {
    if (!loaded || 'why' in loaded) return undefined;
    const { path } = loaded.file;
    return { kind: form === 'source' && hasSource(path) ? 'text' : kindOf(path), path, bytes: loaded.bytes };
  }, [loaded, form]);
  const present = loaded?.file === file ? loaded : undefined;
  const bytes = present && 'bytes' in present ? present.bytes : undefined;
  const why = unread ?? (present && 'why' in present ? present.why : undefined);
  const isText = kindOf(file.path) === 'text' || hasSource(file.path);
  const copy = async (text: Blob) => {
    await copyText(t, await text.text());
    await markRead([id]);
  };
  return (
    <section className="file-view" aria-label={printableLine(file.path)} aria-busy={!why && !bytes}>
      <div className="file-bar row">
        <h3 className="row grow" {...(!absent && draggingOut(id, file.path))}>
          <Name text={printableLine(nameOf(file.path))} />
          <span className="size muted small">{formatBytes(file.size)}</span>
        </h3>
        {bytes && hasSource(file.path) && (
          <Tabs label={t('viewer.form.label')} tabs={['drawn', 'source']} chosen={form} onChoose={setForm}>
            {(each) => t(`viewer.form.${each}`)}
          </Tabs>
        )}
        {bytes && isText && file.size <= READ_UNASKED_BYTES && (
          <Button look="quiet" aria-label={t('viewer.copyText')} onPress={() => copy(bytes)}>
            {t('action.copy')}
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
      {why && (
        <NotShown text={t(`viewer.notShown.${why}`, { limit: formatBytes(READ_LIMIT_BYTES) })} file={file}>
          {why === 'large' && <Button onPress={() => setAskedFor(file)}>{t('viewer.show')}</Button>}
          {!absent && <Button onPress={() => open(t, id, file.path)}>{t('viewer.openOutside')}</Button>}
        </NotShown>
      )}
      {content && !why && <Frame {...{ content, read, onChoose }} />}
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
