import { useVirtualizer } from '@tanstack/react-virtual';
import { ChevronRight } from 'lucide-react';
import { type KeyboardEvent, useEffect, useId, useMemo, useRef, useState } from 'react';
import { useTranslation } from 'react-i18next';
import type { TreeRow } from '../../core/history/views';
import { formatBytes } from '../../core/text/format';
import { printableLine } from '../../core/text/printable';
import { draggingOut, fileActions } from '../card/perform';
import { indexAfter } from '../ui/focus';
import { openContextMenu } from '../ui/Menu';
import { Name } from '../ui/Name';
import { nameOf } from '../viewer/kinds';

const ROW_HEIGHT = 26;
const INDENT = 12;
/** A tree of more rows starts folded. */
const UNFOLDED_ROWS = 60;

export const isFolder = ({ path }: TreeRow) => path.endsWith('/');
const parentOf = (path: string) => path.slice(0, -nameOf(path).length);

function unfoldedRows(rows: TreeRow[], isOpen: (folder: string) => boolean): TreeRow[] {
  let folded: string | undefined;
  return rows.filter((row) => {
    if (folded && row.path.startsWith(folded)) return false;
    folded = isFolder(row) && !isOpen(row.path) ? row.path : undefined;
    return true;
  });
}

interface Props {
  id: string;
  rows: TreeRow[];
  /** Whether the files are here to be opened. */
  isHere: boolean;
  chosen?: TreeRow;
  /** A word for each row, in place of its size. */
  tagOf?: (row: TreeRow) => { text: string; tone: string } | undefined;
  /** An arrow key reached a file. */
  onMove: (file: TreeRow) => void;
  /** A click or Enter did. */
  onChoose: (file: TreeRow) => void;
}

export function FileTree({ id, rows, isHere, chosen, tagOf, onMove, onChoose }: Props) {
  const { t } = useTranslation();
  const treeId = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [folds, setFolds] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [cursor, setCursor] = useState<TreeRow>();
  const [followed, setFollowed] = useState<TreeRow>();
  // A file that was chosen elsewhere is brought into view.
  if (chosen && chosen !== followed) {
    const opened = new Map(folds);
    for (let folder = parentOf(chosen.path); folder; folder = parentOf(folder)) opened.set(folder, true);
    setFollowed(chosen);
    setCursor(chosen);
    setFolds(opened);
  }
  const isOpen = useMemo(() => (folder: string) => folds.get(folder) ?? rows.length <= UNFOLDED_ROWS, [folds, rows]);
  const shown = useMemo(() => unfoldedRows(rows, isOpen), [rows, isOpen]);
  const at = cursor ? shown.indexOf(cursor) : -1;

  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler is not used.
  const list = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: 8,
    paddingEnd: 8,
    overscan: 4,
  });
  useEffect(() => {
    if (at >= 0) list.scrollToIndex(at);
  }, [list, at]);

  const fold = ({ path }: TreeRow, open = !isOpen(path)) => setFolds(new Map(folds).set(path, open));
  const press = (row: TreeRow) => {
    setCursor(row);
    if (isFolder(row)) fold(row);
    else onChoose(row);
  };
  const moveTo = (row: TreeRow | undefined) => {
    if (row) setCursor(row);
    if (row && !isFolder(row)) onMove(row);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const index = indexAfter(event.key, at, shown.length, 12);
    const isUnfolded = cursor && isFolder(cursor) && isOpen(cursor.path);
    if (index !== undefined) moveTo(shown[index]);
    else if (!cursor) return;
    else if (event.key === 'Enter' || event.key === ' ') press(cursor);
    else if (event.key === 'ArrowLeft' && isUnfolded) fold(cursor, false);
    else if (event.key === 'ArrowLeft') moveTo(shown.find(({ path }) => path === parentOf(cursor.path)));
    else if (event.key === 'ArrowRight' && isFolder(cursor) && !isUnfolded) fold(cursor, true);
    else if (event.key === 'ArrowRight') moveTo(isUnfolded ? shown[at + 1] : undefined);
    else return;
    event.preventDefault();
  };

  const items = list.getVirtualItems();
  return (
    <div
      ref={scroller}
      className="tree"
      role="tree"
      tabIndex={0}
      aria-label={t('pane.tab.files')}
      aria-activedescendant={items.some(({ index }) => index === at) ? `${treeId}-${at}` : undefined}
      onKeyDown={onKeyDown}
      onContextMenu={(event) =>
        cursor && !isFolder(cursor) && openContextMenu(event, fileActions(t, id, cursor, isHere))
      }
    >
      <div style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index }) => {
          const row = shown[index];
          if (!row) return null;
          const tag = tagOf?.(row);
          const name = printableLine(nameOf(row.path));
          const level = parentOf(row.path).split('/').length;
          return (
            <div
              key={row.path}
              id={`${treeId}-${index}`}
              className="row"
              role="treeitem"
              aria-level={level}
              aria-selected={row === chosen}
              aria-expanded={isFolder(row) ? isOpen(row.path) : undefined}
              data-cursor={row === cursor}
              style={{ height: ROW_HEIGHT, paddingLeft: 4 + Math.min(level - 1, 6) * INDENT }}
              onClick={() => press(row)}
              onPointerDown={({ button }) => button === 2 && moveTo(row)}
              {...(isHere && !isFolder(row) && draggingOut(id, row.path))}
            >
              <ChevronRight />
              <Name text={name} />
              <span className="size muted" data-tone={tag?.tone}>
                {tagOf ? tag?.text : formatBytes(row.size)}
              </span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
