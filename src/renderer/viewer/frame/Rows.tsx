import { useEffect, useState } from 'react';
import type { Kind } from '../kinds';
import type { Opened } from '../rows/rows-worker';
import { Lines } from './Lines';
import { type Reader, startReader } from './reader';
import { Table } from './Table';
import { useWords } from './window';

interface Props {
  kind: Kind;
  path: string;
  bytes: Blob;
  /** It is shown as text in place of something better. */
  isFallback?: boolean;
}

/** Text, code, a log, JSON, a diff or a table. A worker reads it, so that no size of file holds the frame up. */
export function Rows({ kind, path, bytes, isFallback }: Props) {
  const words = useWords();
  const [file, setFile] = useState<{ reader: Reader; opened: Opened }>();
  useEffect(() => {
    const { reader, end } = startReader();
    void reader.request('open', { kind, path, bytes }).then((opened) => setFile({ reader, opened }));
    return end;
  }, [kind, path, bytes]);

  if (!file) return <progress className="reading" aria-label={words.reading} />;
  const { reader, opened } = file;
  if ('table' in opened) return <Table reader={reader} {...opened.table} />;
  return (
    <>
      {(isFallback ?? opened.isFallback) && <p className="notice muted small">{words.asText}</p>}
      <Lines reader={reader} count={opened.count} passages={opened.passages} />
    </>
  );
}
