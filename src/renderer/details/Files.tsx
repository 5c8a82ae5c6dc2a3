import { type KeyboardEvent, useEffect, useMemo, useState } from 'react';
import type { TreeRow } from '../../core/history/views';
import { showTab, useSelection } from '../state/selection';
import { FileView } from '../viewer/FileView';
import { Frame } from '../viewer/Frame';
import { kindOf, nameOf } from '../viewer/kinds';
import { READ_UNASKED_BYTES, readVerified } from '../viewer/verified';
import { FileTree, isFolder } from './FileTree';

/** As many rows as cross from the engine without a pause that could be felt. */
const PAGE = 1000;

export interface Tree {
  id: string;
  rows: TreeRow[];
  files: TreeRow[];
  pictures: string[];
  /** Why the files themselves are not here. */
  absent?: 'quarantined';
}

async function fetchTree(id: string, signal: AbortSignal): Promise<Tree | undefined> {
  const tree: Tree = { id, rows: [], files: [], pictures: [] };
  for (let total = 1; tree.rows.length < total;) {
    const page = await window.waybill.request('tree', { id, offset: tree.rows.length, limit: PAGE });
    if ('problem' in page || signal.aborted) return undefined;
    const files = page.value.rows.filter((row) => !isFolder(row));
    tree.rows.push(...page.value.rows);
    tree.files.push(...files);
    tree.pictures.push(...files.flatMap(({ path }) => (kindOf(path) === 'picture' ? path : [])));
    total = page.value.total;
    if (page.value.area === 'quarantine') tree.absent = 'quarantined';
  }
  return tree;
}

export function useTree(id: string): Tree | undefined {
  const [tree, setTree] = useState<Tree>();
  useEffect(() => {
    const moved = new AbortController();
    void fetchTree(id, moved.signal).then((fetched) => fetched && setTree(fetched));
    return () => moved.abort();
  }, [id]);
  return tree?.id === id ? tree : undefined;
}

/** Where a reader would start: of the files nearest the top, a README, other Markdown, or the first that isn't hidden. */
function startOf(files: TreeRow[]): TreeRow | undefined {
  const depthOf = ({ path }: TreeRow) => path.split('/').length;
  const least = files.reduce((depth, file) => Math.min(depth, depthOf(file)), Infinity);
  const top = files.filter((file) => depthOf(file) === least);
  const named = (pattern: RegExp) => top.find(({ path }) => pattern.test(nameOf(path)));
  return named(/^readme/i) ?? named(/\.md$/i) ?? named(/^[^.]/) ?? top[0];
}

interface Props {
  tree: Tree;
  asGallery: boolean;
  /** The person has clicked or pressed Enter on something to read. */
  onRead: () => unknown;
}

export function Files({ tree, asGallery, onRead }: Props) {
  const { id, rows, files, pictures, absent } = tree;
  const wanted = useSelection((selection) => selection.file);
  const found = useSelection((selection) => selection.find);
  const file = useMemo(() => files.find(({ path }) => path === wanted) ?? startOf(files), [files, wanted]);
  const setFile = ({ path }: TreeRow) => showTab(id, 'files', path);
  const gallery = useMemo(() => ({ kind: 'gallery' as const, paths: pictures }), [pictures]);
  const find = (path: string) => files.find((each) => each.path === path || each.path === path.normalize());
  const read = async (path: string) => {
    const other = find(path);
    return other && other.size <= READ_UNASKED_BYTES ? readVerified(id, other) : undefined;
  };
  const choose = (chosen: TreeRow | undefined) => {
    if (!chosen) return;
    setFile(chosen);
    onRead();
  };
  const onChoose = (path: string) => choose(find(path));
  if (asGallery) return <Frame content={gallery} read={read} onChoose={onChoose} />;

  const index = file ? files.indexOf(file) : -1;
  const previous = files[index - 1];
  const next = files[index + 1];
  const steps = { previous: previous && (() => choose(previous)), next: next && (() => choose(next)) };
  const step = ({ key, defaultPrevented }: KeyboardEvent) => {
    const neighbour = defaultPrevented ? undefined : { ArrowLeft: previous, ArrowRight: next }[key];
    if (neighbour) setFile(neighbour);
  };
  return (
    <div
      className="files"
      data-ref={id}
      data-file={file && !absent ? encodeURIComponent(file.path) : undefined}
      onKeyDown={step}
    >
      {rows.length > 1 || !file ? (
        <FileTree {...{ id, rows }} isHere={!absent} chosen={file} onMove={setFile} onChoose={choose} />
      ) : null}
      {file && (
        <FileView {...{ id, file, absent, read, onChoose }} find={found} steps={files.length > 1 ? steps : undefined} />
      )}
    </div>
  );
}
